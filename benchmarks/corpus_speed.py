"""CPU seconds and peak memory of each command that moves a corpus, on a new SQLite data folder.

    python -m benchmarks.corpus_speed propositions.csv [--rows N] [--formats jsonl csv ...]

The file has the published corpus's columns, and is repeated under new ids. Each figure is of a
whole command, Python's start included. `benchmarks.site` compares these jobs with Label Studio.
"""

import argparse
import csv
import os
import subprocess
import tempfile
from itertools import cycle, islice
from pathlib import Path

from tests.live_site import ARGUMARK


def write_repeated(source: Path, target: Path, size: int) -> None:
    with source.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"propid": n} for n, row in enumerate(islice(cycle(rows), size)))


def measure(title: str, home: Path, *arguments: object) -> None:
    environment = os.environ | {"ARGUMARK_HOME": str(home), "DATABASE_URL": ""}
    command = [*ARGUMARK, *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{title} failed.")
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"| {title} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--formats", nargs="*", default=["jsonl"])
    parser.add_argument("--again", action="store_true", help="also import the file a second time")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, corpus = Path(scratch, "home"), Path(scratch, "corpus.csv")
        print("| command | CPU s | peak MB |\n|---|---|---|")
        write_repeated(given.corpus, corpus, 1)
        measure("prepare the database", home, "import", "first", corpus)
        measure("import of one row", home, "import", "second", corpus)
        write_repeated(given.corpus, corpus, given.rows)
        measure("import", home, "import", "large", corpus)
        for name in given.formats:
            measure(f"export, {name}", home, "export", "large", "--format", name)
        if given.again:
            measure("the same import again", home, "import", "large", corpus)


if __name__ == "__main__":
    main()
