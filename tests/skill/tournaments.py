"""A small made-up tournament, written as Tabroom writes one."""

import io
import zipfile

from django.conf import settings

from annotation.common.files.sources import Source
from skill.debates.models import Speaker
from skill.importing.actions.imports import import_debates
from skill.importing.actions.options import DebateOptions

HEAD = "Aff,Neg,Judge,Win,Aff\t\tPoints,Neg\t\tPoints\n"
ENTRIES = """Institution,Entry,Code,Record
North,Ames & Bell,North AB,
South,Cole & Dunn,South CD,
East,Eng & Fox,East EF,
West,Bell & Gray,West BG,
"""
OPEN = {
    "finals.csv": "Aff,Neg,Judges,Votes,Win\n"
    "North AB,East EF,Jo Po\t\tKay Q\t\tLu R,Aff\t\tNeg\t\tNeg,2-1\t\tNEG\n",
    "Round 10.csv": HEAD + "East EF,North AB,Kay Q,Neg,,\nWest BG,South CD,Lu R,Aff,,\n",
    "Round 2.csv": HEAD
    + "North AB,South CD,Jo Po,Aff,ZBell\t\t29.1\t\tYAmes\t\t28,XCole\t\t27\t\tWDunn\t\t27.5\n"
    + "East EF,West BG,Kay Q,Aff,,\n",
    "entries.csv": ENTRIES,
}
ROUNDS = {name: text for name, text in OPEN.items() if name != "entries.csv"}
# The same files, codes and rounds, with other people, pairings and judges.
CUP = {
    "Round 2.csv": HEAD + "North AB,West BG,Mo S,Neg,,\nEast EF,South CD,Ned T,Aff,,\n",
    "finals.csv": HEAD + "West BG,East EF,Mo S,Aff,,\n",
    "entries.csv": ENTRIES.replace("Ames & Bell", "Ames & Boyd"),
}


def folder(name, files):
    path = settings.ARGUMARK_HOME / "season" / name
    path.mkdir(parents=True, exist_ok=True)
    for old in path.glob("*.*"):
        old.unlink()
    for file, text in files.items():
        (path / file).write_text(text, encoding="utf-8")
    return path


def zipped(folders):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, files in folders.items():
            for name, text in files.items():
                archive.writestr(path + name, text)
    return packed.getvalue()


def bring(project, *paths, **options):
    return import_debates(project, list(map(Source.of, paths)), DebateOptions(**options))


def rounds(project):
    rows = project.debates.order_by("moment", "position").values_list("tournament__name", "round")
    return list(dict.fromkeys(f"{name}: {each}" for name, each in rows))


def speakers(project, **where):
    rows = Speaker.objects.filter(side__debate__project=project, **where)
    rows = rows.order_by("side__debate__position", "side__position", "position")
    return list(rows.values_list("person__name", "person__institution", "points"))
