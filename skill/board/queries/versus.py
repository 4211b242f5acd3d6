"""Head to head on the board, among those whom it shows."""

from typing import NamedTuple

from skill.board.queries.shown import Line, Shown
from skill.debates.models import Debater
from skill.league.models import League
from skill.ratings.queries.teams import chance_of, line_up

MOST_ON_A_SIDE = 3
LONGEST_LIST = 80


class Chances(NamedTuple):
    """Of the first side, as the instigator and as the contender."""

    opening: float
    answering: float

    @property
    def first(self) -> float:
        return (self.opening + self.answering) / 2

    @property
    def second(self) -> float:
        return 1 - self.first


def sides_asked(shown: Shown, *lists: str) -> list[list[Line]]:
    """From ids between commas. One that is hidden is passed over just as one that is unknown."""
    sides: list[list[Line]] = []
    for ids in lists:
        asked = dict.fromkeys(int(it) for it in ids[:LONGEST_LIST].split(",") if it.isdecimal())
        lines = (shown.people[pk] for pk in asked if pk in shown.people)
        free = [line for line in lines if not any(line in side for side in sides)]
        sides.append(free[:MOST_ON_A_SIDE])
    return sides


def chances(league: League, first: list[Line], second: list[Line]) -> Chances | None:
    if not first or len(first) != len(second):
        return None
    people = Debater.objects.in_bulk([line.people[0].id for line in first + second])
    one, other = (
        line_up(league, [people[line.people[0].id] for line in side]) for side in (first, second)
    )
    return Chances(chance_of(league, one, other), 1 - chance_of(league, other, one))
