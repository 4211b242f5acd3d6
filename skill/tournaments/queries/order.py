"""A league's tournaments, in the order of play."""

import datetime as dt
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Max, Min, OuterRef, Subquery

from annotation.common.seen import State
from annotation.projects.models import Project
from skill.debates.models import ORDER_OF_PLAY, Debate


@dataclass(frozen=True)
class ListedTournament:
    id: int
    name: str
    # From 1, in the order of their first debates.
    place: int
    starts: dt.date | None
    ends: dt.date | None
    # Every debate has a date of its own, so the tournament's are theirs.
    is_dated_by_debates: bool
    debates: int


def tournaments_in_order(project: Project) -> list[ListedTournament]:
    first = Debate.objects.filter(tournament=OuterRef("pk")).order_by(*ORDER_OF_PLAY)
    rows = project.tournaments.annotate(row=Subquery(first.values("position")[:1]))
    totals = project.debates.exclude(tournament=None).order_by().values_list("tournament")
    totals = totals.annotate(Min("moment"), Count("pk"), Count("date"), Min("date"), Max("date"))
    by_id: dict[int, tuple[Any, ...]] = {row[0]: row[1:] for row in totals}
    listed = []
    played = sorted((t for t in rows if t.pk in by_id), key=lambda t: (by_id[t.pk][0], t.row or 0))
    for place, each in enumerate(played, 1):
        _, debates, dated, earliest, latest = by_id[each.pk]
        starts, ends = (earliest, latest) if dated == debates else (each.starts, each.ends)
        listed.append(
            ListedTournament(each.pk, each.name, place, starts, ends, dated == debates, debates)
        )
    return listed


def order_state(listed: list[ListedTournament]) -> State:
    return {
        "which tournaments there are, or their order": [each.id for each in listed],
        "a tournament’s dates": sorted([each.id, each.starts, each.ends] for each in listed),
    }
