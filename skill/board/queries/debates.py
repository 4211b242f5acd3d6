"""A person's debates, as far as a board shows them."""

import datetime
from collections.abc import Iterator
from typing import NamedTuple

from skill.board.queries.shown import Person, Shown
from skill.debates.models import LATEST_FIRST, Debater
from skill.debates.queries.debates import debates_of
from skill.debates.queries.outcomes import seen_by, views_of
from skill.formats.records import RESULTS, Outcome
from skill.league.models import League

MOST_DEBATES = 50


class ShownDebate(NamedTuple):
    date: datetime.date | None
    event: str
    round: str
    # None is someone with too few debates to be on the board.
    partners: list[Person | None]
    opponents: list[list[Person | None]]
    result: str


def shown_debates(league: League, shown: Shown, person_id: int) -> Iterator[ShownDebate]:
    """Only those with a result, since a pairing says where someone is going to be.

    One with a hidden person is left out whole: its round would lead to them in the tournament's
    own results.
    """
    decided = debates_of(person_id).filter(**{f"{league.rule}__in": [*RESULTS, Outcome.RANKED]})
    latest = decided.select_related("tournament").order_by(*LATEST_FIRST)[:MOST_DEBATES]

    def named(people: list[Debater]) -> list[Person | None]:
        lines = (shown.people.get(person.pk) for person in people)
        return [line.people[0] if line else None for line in lines]

    for row in seen_by({person_id}, views_of(league, latest)):
        debate = row.view.debate
        if not any(each.pk in shown.hidden for side in row.view.sides for each in side.people):
            yield ShownDebate(
                debate.date,
                debate.tournament.name if debate.tournament else debate.event,
                debate.round,
                named(row.partners),
                [named(side.people) for side in row.others],
                row.own.result,
            )
