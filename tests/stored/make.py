"""Keep this version's data folder, backup and export, for every later version to be tested on.

Run `python -m tests.stored.make` at each release. Never remake a released version's files.
"""

import gzip
import json
import random
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.live_site import LiveSite

LOAD_SAMPLE = """
from annotation.jobs.runner import run_to_end
from annotation.sample.actions import start_sample

run_to_end(start_sample(User.objects.create_user("admin", is_superuser=True)))
Job.objects.update(worker="")
"""
TOURNAMENT = {
    "entries.csv": "Institution,Entry,Code\nNorth,Ames & Bell,North AB\nEast,Eng & Fox,East EF\n",
    "Round 1.csv": "Aff,Neg,Judge,Win,Aff Points,Neg Points\n"
    "North AB,East EF,Jo Po,Aff,ZBell\t29\tYAmes\t28,XEng\t27\tWFox\t27.5\n",
    "finals.csv": "Aff,Neg,Judges,Votes,Win\n"
    "East EF,North AB,Jo Po\tKay Q\tLu R,Aff\tNeg\tNeg,2-1\tNEG\n",
}
# What a later version must print alike. Skill is left out, since its model may improve.
KEPT = {
    "export crowd --vote-shares": ("id", "labels", "provenance"),
    "forecasts league --model elo": (
        "id",
        "event",
        "round",
        "instigator",
        "contender",
        "p_instigator",
    ),
}


def printed(site, command):
    rows = map(json.loads, site.run(*command.split()).stdout.splitlines())
    return [[row[key] for key in KEPT[command]] for row in rows]


def add_crowd_and_league(site):
    """Both are made up, and the crowd is simulated."""
    chance = random.Random(0)
    rows = [
        f"{n},Text {n},simulated-{worker},{'pro' if (n % 2) != (chance.random() < 0.2) else 'con'}"
        for n in range(40)
        for worker in range(5)
    ]
    (site.folder / "crowd.csv").write_text("\n".join(["id,text,annotator,stance", *rows]))
    site.run("add-question", "crowd", "stance", "--kind=choice", "--option=pro", "--option=con")
    site.run("import", "crowd", "crowd.csv")
    site.run("aggregate", "crowd", "--method", "dawid-skene")
    (site.folder / "Open").mkdir()
    for name, text in TOURNAMENT.items():
        (site.folder / "Open" / name).write_text(text)
    site.run("import-debates", "league", "Open")


def visitors(site, call):
    """What a function of `visitors.py` returns in that site, as JSON."""
    root = str(Path(__file__).parents[2])
    return site.python(
        f"import json, sys; sys.path.append({root!r}); from tests.stored import visitors\n"
        f"print(json.dumps(visitors.{call}))"
    )


def keep(site, folder):
    site.run("backup", folder / "backup.zip")
    site.python("from django.db import connection; connection.cursor().execute('VACUUM')")
    for lock in site.home.glob("*.lock"):
        lock.unlink()
    shutil.make_archive(folder / "home", "zip", site.home)


def main():
    folder = Path(__file__).parent / version("argumark")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        # With a key in the environment, none is written to the folder.
        site = LiveSite(scratch, ARGUMARK_SECRET_KEY="not kept")
        site.python(LOAD_SAMPLE)
        exported = site.run("export", "sample").stdout
        (folder / "export.jsonl.gz").write_bytes(gzip.compress(exported.encode(), mtime=0))
        add_crowd_and_league(site)
        kept = json.dumps({command: printed(site, command) for command in KEPT})
        (folder / "printed.json.gz").write_bytes(gzip.compress(kept.encode(), mtime=0))
        (folder / "addresses.json").write_text(visitors(site, "add()") + "\n")
        keep(site, folder)
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
