"""A person's debates, as far as a board shows them."""

import datetime
from collections.abc import Iterator
from typing import NamedTuple

from django.contrib.humanize.templatetags.humanize import ordinal
from django.db.models import Q

from skill.board.queries.shown import Person, Shown
from skill.debates.queries.sides import LineUp, line_ups
from skill.formats.records import RESULTS, Outcome
from skill.models import LATEST_FIRST, Debate, League, Speaker

MOST_DEBATES = 50
WORDS = {1.0: "Won", 0.0: "Lost", 0.5: "Tied"}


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
    spoken = Speaker.objects.filter(person=person_id).values_list("side__debate", flat=True)
    own = Debate.objects.filter(
        Q(instigator=person_id) | Q(contender=person_id) | Q(pk__in=list(spoken)),
        **{f"{league.rule}__in": [*RESULTS, Outcome.RANKED]},
    )
    debates = list(own.select_related("tournament").order_by(*LATEST_FIRST)[:MOST_DEBATES])
    sides_of = line_ups([debate.pk for debate in debates])

    def named(side: LineUp) -> list[Person | None]:
        lines = (shown.people.get(pk) for pk in side.people if pk != person_id)
        return [line.people[0] if line else None for line in lines]

    for debate in debates:
        plain = filter(None, (debate.instigator_id, debate.contender_id))
        sides = sides_of.get(debate.pk) or [LineUp("", (pk,), ()) for pk in plain]
        place = next((n for n, side in enumerate(sides) if person_id in side.people), None)
        if place is not None and all(shown.hidden.isdisjoint(side.people) for side in sides):
            yield ShownDebate(
                debate.date,
                debate.tournament.name if debate.tournament else debate.event,
                debate.round,
                named(sides[place]),
                [named(side) for n, side in enumerate(sides) if n != place],
                _result(debate.result(league.rule), sides, place),
            )


def _result(result: float | None, sides: list[LineUp], place: int) -> str:
    if result is not None:
        return WORDS[1 - result if place else result]
    if rank := sides[place].rank:
        return f"{ordinal(rank)} of {len(sides)}"
    return "Advanced" if sides[place].advances else "Did not advance"
