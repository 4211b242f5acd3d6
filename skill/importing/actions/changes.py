"""What a row changes in its debate, given what its file said before and what the site has now."""

from collections.abc import Iterable
from typing import NamedTuple

from annotation.common.files.plan import Change
from skill.formats.cells import NAMES, RESULT, ROOM, STORED, Cells, cells_of, record_of
from skill.formats.matching import Who
from skill.formats.records import name_key
from skill.formats.sides import SideRecord
from skill.importing.queries.known import Known

# What belongs to a side, and so means something else once the sides are swapped.
BY_SIDE = (*NAMES, "winner", "scores", "points", "text", *ROOM)
HOW_TO_APPLY = "To take the file’s, choose Replace."


class Difference(NamedTuple):
    # The cells to store.
    cells: Cells
    # Why that needs the user's word.
    doubt: str = ""


def is_same(field: str, one: str, other: str | None, who: Who) -> bool:
    if other is None or one == other:
        return one == other
    if field in NAMES:
        return who(one) == who(other) and bool(one) == bool(other)
    return field == "category" and name_key(one) == name_key(other)


def edited(row: Cells, before: Cells, who: Who) -> Cells:
    """The cells that the file has changed. A blank in a new column changes nothing."""
    cells = {
        field: row[field]
        for field in STORED
        if field in row and not is_same(field, row[field], before.get(field, ""), who)
    }
    if before.get("panel") and row.get("winner") and "scores" not in row:
        cells["scores"] = ""  # they came with the winner, and go with it
    return cells


def difference(debate: Known, row: Cells, before: Cells, who: Who) -> Difference:
    now, cells = debate.now, edited(row, before, who)
    sides = [who(now[side]) for side in NAMES]
    is_swapped = [who(row[side]) for side in reversed(NAMES)] == sides
    if is_swapped and cells.keys() & BY_SIDE:
        cells |= {field: row[field] for field in BY_SIDE if field in row}
    cells = {
        field: cell for field, cell in cells.items() if not is_same(field, cell, now[field], who)
    }

    def is_as_said(field: str) -> bool:
        said = (before.get(field, ""), debate.said.get(field, ""))
        if debate.digest:
            return not now[field]
        if field in NAMES:  # by its name, not its debater: a renaming is a change too
            return name_key(now[field]) in map(name_key, said)
        return any(is_same(field, now[field], cell, who) for cell in said)

    if is_swapped and cells.keys() & BY_SIDE:
        unsaid = [field for field in BY_SIDE if field not in row and now[field]]
        if unsaid or sides != [who(debate.said.get(side, "")) for side in NAMES]:
            return Difference(cells | _turned(now, unsaid), "the sides are the other way round.")
    if both := [f for f in cells if not is_as_said(f) and not (is_swapped and f in NAMES)]:
        return Difference(cells, f"the file and the site differ in the {', '.join(both)}.")
    had_result, has_result = map(_has_result, (now, now | cells))
    if had_result and not has_result and (now | cells)["contender"]:
        return Difference(cells, "it has no result, but the stored debate has one.")
    return Difference(cells)


def _has_result(cells: Cells) -> bool:
    sides = record_of(cells).sides if cells.get("sides") else ()
    return any(map(cells.get, RESULT)) or any(side.rank or side.advances for side in sides)


def _turned(now: Cells, fields: Iterable[str]) -> Cells:
    """These cells as they read with the sides swapped. A text cannot be turned."""
    winners = dict(zip(NAMES, reversed(NAMES), strict=True))
    record = record_of(now)
    record.sides = record.sides[1::-1] + record.sides[2:]
    record.judges = tuple(
        j._replace(vote={0: 1, 1: 0}.get(j.vote, j.vote)) if j.vote is not None else j
        for j in record.judges
    )
    room = cells_of(record)
    return {
        field: room[field]
        if field in ROOM
        else winners.get(now[field]) or " to ".join(reversed(now[field].split(" to ")))
        for field in fields
    }


def misfit(now: Cells, cells: Cells, row: Cells) -> str:
    """The turns stay with their sides, so a row without them cannot move the debaters."""
    new = now | cells
    is_swapped = [name_key(new[side]) for side in NAMES] == [name_key(now[s]) for s in NAMES[::-1]]
    if now["text"] and not row.get("text") and (is_swapped or not new["contender"]):
        return f"the stored debate has a text, in which “{now['instigator']}” is the instigator."
    return ""


def shown(old: Cells, cells: Cells) -> tuple[Change, ...]:
    new = old | cells
    return tuple(
        Change(field, _cell(old, field, "the stored text"), _cell(new, field, "the file’s text"))
        for field in STORED
        if field in cells and old[field] != new[field]
    )


def _cell(cells: Cells, field: str, text: str) -> str:
    cell = cells[field]
    if field == "winner" and cell in NAMES:
        return cells[cell]
    if field == "sides":
        return " v ".join(map(_side, record_of(cells).sides))
    if field == "judges":
        record = record_of(cells)
        votes = {n: f" (for {side.name})" for n, side in enumerate(record.every_side)}
        return ", ".join(name + votes.get(-1 if v is None else v, "") for name, v in record.judges)
    return text if field == "text" and cell else cell


def _side(side: SideRecord) -> str:
    people = [*((name, points) for name, _, points in side.speakers), *side.loose_points]
    names = " & ".join(name if p is None else f"{name} {p:g}".strip() for name, p in people)
    place = f"rank {side.rank}" if side.rank else "advances" if side.advances else ""
    facts = filter(None, (side.speakers[0].institution if side.speakers else "", place))
    return ", ".join([names if side.speakers else f"{side.name} {names}".strip(), *facts])
