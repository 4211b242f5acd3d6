"""What a debate of a tournament is known by, whatever its folder and its file are called."""

from collections.abc import Hashable

from skill.formats.cells import NAMES, OTHER, Cells
from skill.formats.records import name_key
from skill.formats.tabroom.rounds import JUDGES


def pairing_of(row: Cells) -> frozenset[str]:
    return frozenset(name_key(row[side]) for side in NAMES if row[side])


def judges_of(row: Cells) -> str:
    return next(filter(None, (row.get(OTHER + header) for header in JUDGES)), "")


def mark_of(row: Cells) -> Hashable:
    return pairing_of(row), judges_of(row) or name_key(row.get(row.get("winner", ""), ""))
