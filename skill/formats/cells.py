"""What a row says of a debate, as text by field: the form in which rows are compared and kept.

A field that the row does not have is absent. One that it leaves blank is empty.
"""

import datetime as dt
import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from sys import intern

from skill.formats.records import DebateRecord, Outcome, Scores, Turn, Vote, merge_opening
from skill.formats.sides import JudgeRecord, SideRecord, SpeakerRecord

Cells = dict[str, str]

NAMES = ("instigator", "contender")
RESULT = ("winner", "forfeit", "scores", "points", "ballot")
ROOM = ("sides", "judges")
STORED = (
    *NAMES,
    *RESULT,
    *ROOM,
    "date",
    "event",
    "round",
    "category",
    "topic",
    "text",
    "synthetic",
)
# Before the header of a column that is not stored, but helps to know its row again.
OTHER = "+"
YES = "yes"


def cells_of(record: DebateRecord, text: str = "") -> Cells:
    """Every stored field. `text` is the transcript's digest."""
    return {
        "instigator": intern(record.instigator),
        "contender": intern(record.contender),
        "winner": record.stated.value if record.stated else "",
        "forfeit": YES * record.is_forfeit,
        "scores": _written(record.scores),
        "points": _written(record.points),
        "ballot": "not seven-point" * record.lacks_ballot,
        "date": intern(" ".join(str(part) for part in (record.date, record.time) if part)),
        "event": intern(record.event),
        "round": intern(record.round),
        # The first two names have cells of their own.
        "sides": _listed([s._replace(name=s.name * (n > 1)) for n, s in enumerate(record.sides)]),
        "judges": _listed(record.judges),
        "category": intern(record.category),
        "topic": intern(record.topic),
        "text": text,
        "synthetic": YES * record.is_synthetic,
    }


def row_cells(record: DebateRecord, columns: Collection[str], others: Mapping[str, str]) -> Cells:
    """What is filled in, and the blanks in these columns."""
    cells = cells_of(record, text_digest(merge_opening(record.turns), record.votes))
    cells |= {"id": record.id, "panel": YES * record.is_panel}
    kept = {field: cell for field, cell in cells.items() if cell or field in columns}
    for header, cell in others.items():
        cell = " ".join(cell.split()).casefold()
        is_short = len(cell) <= 12 and cell.isprintable()
        kept[header] = intern(cell if is_short else _digest(cell)[:12])
    return kept


def record_of(cells: Cells) -> DebateRecord:
    """Without its turns and votes."""
    day, _, time = cells.get("date", "").partition(" ")
    return DebateRecord(
        instigator=cells["instigator"],
        contender=cells["contender"],
        stated=Outcome(cells["winner"]) if cells.get("winner") else None,
        scores=_read(cells.get("scores")),
        points=_read(cells.get("points")),
        is_forfeit=bool(cells.get("forfeit")),
        lacks_ballot=bool(cells.get("ballot")),
        date=dt.date.fromisoformat(day) if day else None,
        time=dt.time.fromisoformat(time) if time else None,
        event=cells.get("event", ""),
        round=cells.get("round", ""),
        sides=_sides(cells),
        judges=tuple(JudgeRecord(*judge) for judge in json.loads(cells.get("judges") or "[]")),
        category=cells.get("category", ""),
        topic=cells.get("topic", ""),
        is_synthetic=bool(cells.get("synthetic")),
    )


def _listed(records: Sequence[object]) -> str:
    return json.dumps(records, ensure_ascii=False, separators=(",", ":")) if records else ""


def _sides(cells: Cells) -> tuple[SideRecord, ...]:
    if not cells.get("sides"):
        return ()
    sides = (
        SideRecord(
            name or cells[NAMES[position]],
            tuple(SpeakerRecord(*speaker) for speaker in speakers),
            rank,
            advances,
            tuple(map(tuple, loose)),
        )
        for position, (name, speakers, rank, advances, loose) in enumerate(
            json.loads(cells["sides"])
        )
    )
    return tuple(side for side in sides if side.name)


def text_digest(counted_turns: Sequence[Turn], votes: Sequence[Vote]) -> str:
    """Of the merged turns, which are all that version 0.1.0 stored."""
    return _digest(json.dumps([counted_turns, votes])) if counted_turns or votes else ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _written(scores: Scores | None) -> str:
    if scores is None:
        return ""
    return intern(" to ".join([repr(score + 0.0).removesuffix(".0") for score in scores]))


def _read(cell: str | None) -> Scores | None:
    first, _, second = (cell or "").partition(" to ")
    return (float(first), float(second)) if cell else None
