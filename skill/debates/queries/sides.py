"""Each debate's sides and their people."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from django.db.models import QuerySet

from skill.debates.models import Debate, Judge, Speaker
from skill.formats.sides import JudgeRecord, SideRecord, SpeakerRecord

Debates = QuerySet[Debate] | Collection[int]
BY_SIDE = ("side__debate_id", "side__position", "position")
PLACES = {1: "1st", 2: "2nd", 3: "3rd", 4: "4th"}


class LineUp(NamedTuple):
    # As the file writes it.
    name: str
    # The ids of its debaters, and the speaker points of each.
    people: tuple[int, ...]
    points: tuple[float | None, ...]
    rank: int | None = None
    advances: bool | None = None

    @property
    def place(self) -> str:
        """Its result in a ranked room."""
        return PLACES.get(self.rank or 0) or ("Advanced" if self.advances else "Went out")


def line_ups(debates: Debates) -> dict[int, list[LineUp]]:
    """By id. A debate that is absent is just its instigator against its contender."""
    columns = ["side__name", "side__rank", "side__advances", "person_id", "points"]
    rows = _speakers(debates).values_list(*BY_SIDE[:2], *columns).iterator(5_000)
    found = defaultdict(list)
    for (pk, _, name, rank, advances), own in groupby(rows, lambda row: row[:5]):
        people, points = zip(*(row[5:] for row in own), strict=True)
        found[pk].append(LineUp(name, people, points, rank, advances))
    return dict(found)


def ranks_of(sides: Sequence[LineUp]) -> tuple[int, ...]:
    """Sides without a rank come after the others, and those who advance before those who do not."""
    if given := [side.rank for side in sides if side.rank]:
        return tuple(side.rank or max(given) + 1 for side in sides)
    return tuple(1 if side.advances else 2 for side in sides)


def side_records(debates: Debates) -> dict[int, tuple[SideRecord, ...]]:
    """As their files gave them, whoever has been merged, split or renamed since."""
    columns = [f"side__{name}" for name in ("name", "rank", "advances", "loose_points")]
    rows = _speakers(debates).values_list(*BY_SIDE[:2], *columns, *SpeakerRecord._fields)
    found: dict[int, tuple[SideRecord, ...]] = defaultdict(tuple)
    for (pk, _, name, rank, advances, loose), own in groupby(rows, lambda row: row[:6]):
        speakers = tuple(SpeakerRecord(*row[6:]) for row in own if row[6])
        found[pk] += (SideRecord(name, speakers, rank, advances, tuple(map(tuple, loose))),)
    return dict(found)


def judge_records(debates: Debates) -> dict[int, tuple[JudgeRecord, ...]]:
    rows = Judge.objects.filter(debate__in=debates).order_by("debate_id", "position")
    found: dict[int, tuple[JudgeRecord, ...]] = defaultdict(tuple)
    for pk, name, vote in rows.values_list("debate_id", "name", "vote").iterator(5_000):
        found[pk] += (JudgeRecord(name, vote),)
    return dict(found)


def _speakers(debates: Debates) -> QuerySet[Speaker]:
    return Speaker.objects.filter(side__debate__in=debates).order_by(*BY_SIDE)
