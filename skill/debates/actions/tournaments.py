"""Keeping each debate in the tournament that its event names. Callers hold the league's lock."""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Max, Min, Q, Value
from django.db.models.functions import Coalesce

from annotation.projects.models import Project
from skill.debates.actions.ordering import settle_order
from skill.debates.actions.storing import update_debates
from skill.debates.models import ORDER_OF_PLAY, Tournament
from skill.formats.records import name_key

# After so long, the same name is the next edition.
LONGEST_BREAK = dt.timedelta(days=120)


@dataclass
class _Edition:
    tournament: Tournament
    dates: set[dt.date] = field(default_factory=set)

    def can_have(self, date: dt.date | None) -> bool:
        if not date or not self.dates:
            return True
        return min(self.dates) - date <= LONGEST_BREAK >= date - max(self.dates)


def settle_tournaments(project: Project) -> None:
    """After debates were added, changed or deleted."""
    unsettled = project.debates.exclude(event=Coalesce("tournament__name", Value("")))
    unsettled = unsettled.order_by(*ORDER_OF_PLAY)
    rows = unsettled.values_list("pk", "event", "date", "tournament", "tournament__name")
    strays = [row[:4] for row in rows if name_key(row[1]) != name_key(row[4] or "")]
    if strays:
        _seat(project, strays)
    has_emptied = project.tournaments.filter(debates=None).delete()[0]
    arranged = project.tournaments.filter(Q(is_placed=True) | ~Q(starts=None))
    if has_emptied or any(former for *_, former in strays) or arranged.exists():
        settle_order(project)


def _seat(project: Project, strays: Sequence[tuple[int, str, dt.date | None, int | None]]) -> None:
    tournaments = project.tournaments.annotate(
        first=Min("debates__date"), last=Max("debates__date")
    ).order_by("position")
    editions, left = defaultdict(list), {former for *_, former in strays}
    names = {name_key(tournament.name) for tournament in tournaments}
    for tournament in tournaments:
        if tournament.pk in left:
            _follow_renaming(tournament, names)
        dates = {day for day in (tournament.first, tournament.last, tournament.starts) if day}
        editions[name_key(tournament.name)].append(_Edition(tournament, dates))
    position = max((tournament.position for tournament in tournaments), default=0)

    def seat(event: str, date: dt.date | None) -> int:
        nonlocal position
        known = editions[name_key(event)]
        edition = next((each for each in reversed(known) if each.can_have(date)), None)
        if edition is None:
            position += 1
            edition = _Edition(project.tournaments.create(name=event, position=position))
            known.append(edition)
        edition.dates.update([date] if date else [])
        return edition.tournament.pk

    update_debates(
        [
            (pk, {"tournament_id": seat(event, date) if event else None})
            for pk, event, date, _ in strays
        ]
    )


def _follow_renaming(tournament: Tournament, taken: set[str]) -> None:
    """If all its debates have one new event, it keeps its dates and its place."""
    event, *others = tournament.debates.values_list("event", flat=True).distinct()
    if event and not others and name_key(event) not in taken:
        tournament.name = event
        tournament.save(update_fields=["name"])
