"""A row of a results table that has four teams, speakers or judges, as a debate."""

import re
from collections.abc import Mapping
from typing import Any

from annotation.common.files.dates import DateReader
from annotation.common.files.headers import header_key
from skill.formats.cells import NAMES
from skill.formats.records import BadDebate, DebateRecord, name_key
from skill.formats.results import BLANKS, BYE, UNDECIDED, as_text, read_number, read_result
from skill.formats.room_columns import ORDINALS, POSITIONS, ROOM_WORDS, is_room
from skill.formats.sides import JudgeRecord, SideRecord, SpeakerRecord

JOINS = re.compile(r"[&;+/|\n]| and ")
# A comma between digits is a decimal comma.
MARK_JOINS = re.compile(r"[&;+/|\s]+|,\s+")
# Tabbycat's signs for a chair and a trainee.
JUDGE_SIGNS = re.compile(r"[Ⓒⓒ©Ⓣⓣ]|\((?:c|chair|t|trainee)\)", re.IGNORECASE)
PLACES = {word: place for place, words in enumerate(ORDINALS, 1) for word in words}
THROUGH = {"advancing", "advances", "advanced", "adv", "through", "yes", "true", "win", "won", "w"}
OUT = {"eliminated", "elim", "out", "no", "false", "loss", "lost", "l"}
RANKS, TEAM_POINTS = [1, 2, 3, 4], [0, 1, 2, 3]


def read_row(values: Mapping[str, Any], dates: DateReader) -> DebateRecord:
    """`values` are keyed by field, as `columns_of` and `room_columns` name them."""
    cells = {f: _cell(value, f) for f, value in values.items() if " " in f or f == "advancing"}
    if not cells:
        return read_result(values, dates)
    given = [as_text(values.get(field), field) for field in NAMES]
    if is_room(cells):
        sides = [_side(cells, side, cells.get(f"{side} name", "")) for side in range(4)]
        sides = _room(sides, cells)
        values = {**values, "winner": "", "instigator_score": "", "contender_score": ""}
    else:
        sides = [_side(cells, side, name) for side, name in enumerate(given)]
    record = read_result({**values, NAMES[0]: sides[0].name, NAMES[1]: sides[1].name}, dates)
    if not record.contender:
        sides = [side for side in sides if side.name and not BYE.fullmatch(name_key(side.name))]
    if len(sides) > 2 or any(side.speakers or side.loose_points for side in sides):
        record.sides = tuple(sides)
    judges = [name for f, cell in cells.items() if f.startswith("judge ") for name in _judges(cell)]
    record.judges = tuple(map(JudgeRecord, dict.fromkeys(judges)))
    return record.tidy(is_bye=not record.contender)


def _cell(value: Any, field: str) -> str:
    if isinstance(value, list):
        return " & ".join(as_text(each, field) for each in value)
    return "" if (text := as_text(value, field)).lower() in BLANKS - {"na"} else text


def _split(cell: str) -> list[str]:
    """Beside another separator, a comma is part of a name: “Lee, Ada & Cruz, Ben”."""
    parts = JOINS.split(cell)
    if len(parts) == 1 or not all("," in part for part in parts):
        parts = [name for part in parts for name in part.split(",")]
    return [name for part in parts if (name := part.strip())]


def _judges(cell: str) -> list[str]:
    cell = JUDGE_SIGNS.sub("", cell).strip()
    names = _split(cell)
    is_surname_first = len(names) == 2 and not JOINS.search(cell) and " " not in names[0]
    return [cell] if is_surname_first else names


def _side(cells: Mapping[str, str], side: int, name: str) -> SideRecord:
    joined = _split(cells.get(f"{side} speakers", ""))
    listed = [mark for mark in MARK_JOINS.split(cells.get(f"{side} marks", "")) if mark]
    institution = cells.get(f"{side} institution", "")
    people, loose = [], []
    for number in range(1, max(len(joined), len(listed), 9) + 1):
        person = cells.get(f"{side} speaker {number}") or "".join(joined[number - 1 : number])
        mark = cells.get(f"{side} mark {number}") or "".join(listed[number - 1 : number])
        points = read_number(mark) if mark and mark.lower() not in BLANKS else None
        if person:
            people.append(SpeakerRecord(person, institution, points))
        elif points is not None:
            loose.append(("", points))
    if listed and people and len(listed) != len(people):
        raise BadDebate(
            f"“{cells[f'{side} marks'][:60]}” are not the points of {len(people)} speakers. "
            "Give one number for each, joined by &."
        )
    names = dict.fromkeys(person.name for person in people)
    if len(names) < len(people):  # someone gave two speeches
        people = [_once(each, people) for each in names]
    return SideRecord(name or " & ".join(names), tuple(people), loose_points=tuple(loose))


def _once(name: str, people: list[SpeakerRecord]) -> SpeakerRecord:
    marks = [each.points for each in people if each.name == name and each.points is not None]
    return SpeakerRecord(name, people[0].institution, sum(marks) / len(marks) if marks else None)


def _room(sides: list[SideRecord], cells: Mapping[str, str]) -> list[SideRecord]:
    for side, short in zip(sides, POSITIONS, strict=True):
        if not side.name or BYE.fullmatch(name_key(side.name)):
            raise BadDebate(f"{short} is missing, and a room needs four teams.")
    for kind in ("rank", "result", "points"):
        given = [cells.get(f"{side} {kind}", "").lower() for side in range(4)]
        if THROUGH.intersection(given) and set(given) <= THROUGH | OUT | {""}:
            return _advancing(sides, {n for n, cell in enumerate(given) if cell in THROUGH})
        if not set(given) <= UNDECIDED:
            ranks = _ranks(given, kind)
            return [side._replace(rank=rank) for side, rank in zip(sides, ranks, strict=True)]
    if any(placed := [cells.get(f"place {place}", "") for place in RANKS]):
        order = [_meant(sides, cell) for cell in placed]
        if len(set(order)) < 4:
            raise BadDebate("one team has two places.")
        return [side._replace(rank=order.index(n) + 1) for n, side in enumerate(sides)]
    if (through := cells.get("advancing", "")).lower() in UNDECIDED:
        return sides
    # A team's own name may hold a separator.
    named = {n for n, side in enumerate(sides) if _is_listed(side.name, through)}
    for number in named:
        through = name_key(through).replace(name_key(sides[number].name), "", 1)
    return _advancing(sides, named | {_meant(sides, cell) for cell in _split(f"; {through} ;")})


def _is_listed(name: str, cell: str) -> bool:
    edge = rf"\s*(?:^|$|,|{JOINS.pattern})\s*"
    return bool(re.search(edge + re.escape(name_key(name)) + edge, name_key(cell[:1000])))


def _advancing(sides: list[SideRecord], through: set[int]) -> list[SideRecord]:
    if not 0 < len(through) < 4:
        raise BadDebate("some of the four teams must advance, and not all.")
    return [side._replace(advances=number in through) for number, side in enumerate(sides)]


def _meant(sides: list[SideRecord], cell: str) -> int:
    names = [name_key(side.name) for side in sides]
    if name_key(cell) in names:
        return names.index(name_key(cell))
    for number, words in enumerate(ROOM_WORDS):
        if header_key(cell[:40]) in words:
            return number
    raise BadDebate(f"“{cell[:200]}” is neither a team in the room nor one of OG, OO, CG and CO.")


def _ranks(given: list[str], kind: str) -> list[int]:
    shown = ", ".join(cell[:12] or "nothing" for cell in given)
    words = [PLACES.get(cell.removesuffix(" place"), -1) for cell in given]
    found = [re.fullmatch(r"(\d)(?:[.,]0*)?", cell) for cell in given]
    numbers = [int(each[1]) if each else word for each, word in zip(found, words, strict=True)]
    if sorted(numbers) == RANKS and (kind != "points" or words == numbers):
        return numbers
    if sorted(numbers) == TEAM_POINTS and kind != "rank" and all(found):
        return [4 - points for points in numbers]
    if sorted(numbers) in (RANKS, TEAM_POINTS):
        raise BadDebate(
            f"{shown} could be ranks or team points. Write ranks 1 to 4 under “OG rank” and so "
            "on, or team points 3 to 0 under “OG points”."
        )
    raise BadDebate(f"{shown} are neither the ranks 1 to 4 nor the team points 3 to 0, once each.")
