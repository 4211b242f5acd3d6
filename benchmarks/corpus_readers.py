"""Load our exports with the tools that they are for, and compare what those tools then hold.

    python -m venv /tmp/readers && /tmp/readers/bin/pip install datasets convokit label-studio
    python -m benchmarks.corpus_readers PROJECT --python /tmp/readers/bin/python \\
        --label-studio /tmp/readers/bin/label-studio

It reads PROJECT in ARGUMARK_HOME. Label Studio runs on loopback, with its telemetry off.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.site.label_studio import LabelStudio
from tests.live_site import ARGUMARK

Rows = dict[str, dict[str, Any]]

# Each runs in the other environment, and prints the rows that its library holds.
LOADERS = {
    "huggingface": """
import datasets
for split in datasets.load_dataset(sys.argv[1]).values():
    for row in split:
        row["extra"] = {name: cell for name, cell in row.get("extra", {}).items() if cell}
        row["spans"] = [{k: v for k, v in s.items() if v is not None} for s in row["spans"]]
        rows.append(row)
""",
    "convokit": """
import convokit
for each in convokit.Corpus(filename=sys.argv[1]).iter_utterances():
    speaker = "" if each.speaker.id == "[no speaker]" else each.speaker.id
    rows.append({"id": each.id, "text": each.text, "speaker": speaker, **each.meta})
""",
}
LOADER = "import json, sys\nrows = []\n{}\njson.dump(rows, open(sys.argv[2], 'w'), default=str)"


def argumark(*arguments: object, **environment: str) -> bytes:
    command = [*ARGUMARK, *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | environment)


def exported(project: str, **environment: str) -> Rows:
    lines = argumark("export", project, **environment).splitlines()
    return {row["id"]: row for row in map(json.loads, lines)}


def through_library(project: str, name: str, python: Path, folder: Path) -> Rows:
    argumark("export", project, "--format", name, "--output", folder / name)
    offline = {"HOME": str(folder), "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    script = LOADER.format(LOADERS[name])
    command = [python, "-c", script, folder / name, folder / "rows.json"]
    subprocess.run(command, env=offline, cwd=folder, check=True)
    return {row["id"]: row for row in json.loads((folder / "rows.json").read_text())}


def through_label_studio(project: str, program: Path, folder: Path) -> Rows:
    """Into a new Label Studio project, out by its own export, and into a new project of ours."""
    tasks = argumark("export", project, "--format", "label-studio")
    interface = argumark("export", project, "--format", "label-studio-config").decode()
    studio = LabelStudio(program, folder / "studio")
    with studio.running(studio.folder / "empty"):
        made = studio.user.post("/api/projects/", json={"title": "Ours", "label_config": interface})
        address = f"/api/projects/{made.raise_for_status().json()['id']}"
        reply = studio.user.post(f"{address}/import", files={"file": ("tasks.json", tasks)})
        counts = reply.raise_for_status().json()
        reply = studio.user.get(f"{address}/export?exportType=JSON&download_all_tasks=true")
        (folder / "back.json").write_bytes(reply.raise_for_status().content)
    print(
        f"Label Studio {studio.version} took {counts['task_count']:,} tasks "
        f"and {counts['annotation_count']:,} annotations."
    )
    elsewhere = {"ARGUMARK_HOME": str(folder / "home"), "DATABASE_URL": ""}
    argumark("import", "back", folder / "back.json", **elsewhere)
    return exported("back", **elsewhere)


def compare(name: str, ours: Rows, theirs: Rows, fields: list[str]) -> bool:
    differing = [
        (key, field)
        for key in sorted(ours.keys() | theirs.keys())
        for field in fields
        if ours.get(key, {}).get(field) != theirs.get(key, {}).get(field)
    ]
    print(f"{name}: {len(theirs):,} rows, {len(differing):,} fields that differ {differing[:5]}")
    return bool(ours) and not differing


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("project")
    parser.add_argument("--python", type=Path, help="of an environment with both libraries")
    parser.add_argument("--label-studio", type=Path, help="its program")
    given = parser.parse_args()
    if not (given.python or given.label_studio):
        parser.error("give --python, --label-studio or both")
    ours, are_equal = exported(given.project), []
    fields = list(next(iter(ours.values())))
    with tempfile.TemporaryDirectory() as scratch:
        for name in LOADERS if given.python else ():
            theirs = through_library(given.project, name, given.python.absolute(), Path(scratch))
            are_equal.append(compare(name, ours, theirs, fields))
        if given.label_studio:
            theirs = through_label_studio(given.project, given.label_studio, Path(scratch))
            kept = [field for field in fields if field not in ("provenance", "split")]
            are_equal.append(compare("label-studio", ours, theirs, kept))
    raise SystemExit(not all(are_equal))


if __name__ == "__main__":
    main()
