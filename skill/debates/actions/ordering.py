"""The order of play. Callers hold the league's lock."""

import datetime as dt
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import Max

from annotation.projects.models import Project
from skill.debates.actions.storing import update_debates


class _Row(NamedTuple):
    id: int
    position: int
    moment: int
    date: dt.date | None
    time: dt.time | None
    tournament: int


def moment_of(date: dt.date | None, time: dt.time | None) -> int | None:
    if date is None:
        return None
    start = dt.datetime.combine(date, time or dt.time())
    return (start - dt.datetime.min) // dt.timedelta(seconds=1)


def next_place(project: Project, date: dt.date | None) -> dict[str, int]:
    """The columns of a debate that is entered after all the others."""
    last = project.debates.aggregate(moment=Max("moment"), position=Max("position"))
    moment = moment_of(date, None) or last["moment"] or 0
    return {"moment": moment, "position": (last["position"] or 0) + 1}


def settle_order(project: Project, debate_ids: Sequence[int] = ()) -> None:
    """After dates have changed. These debates share out their places among them, in this order.

    A position is only a row's place in the files. What an admin says of tournaments goes into the
    moments, so that no version of a file undoes it.
    """
    columns = project.debates.order_by("position").values_list(*_Row._fields)
    stored = {row[0]: _Row(*row) for row in columns}
    moving = [pk for pk in debate_ids if pk in stored]
    is_moving, next_moving = set(moving), iter(moving)
    rows = [
        stored[next(next_moving)]._replace(position=row.position) if pk in is_moving else row
        for pk, row in stored.items()
    ]
    starts = dict(project.tournaments.values_list("pk", "starts"))
    latest, dated = 0, []
    for row in _with_tournaments_placed(project, rows):
        moment = moment_of(row.date or starts.get(row.tournament), row.time) or latest
        latest = max(latest, moment)
        dated.append((moment, row))
    last, changed = (0, 0), []
    for moment, row in sorted(dated, key=lambda each: each[0]):
        # A tournament that was moved behind later rows comes a second after them.
        last = max(moment, last[0] + (row.position < last[1])), row.position
        if last != (stored[row.id].moment, stored[row.id].position):
            changed.append((row.id, {"position": row.position, "moment": last[0]}))
    update_debates(changed)


def _with_tournaments_placed(project: Project, rows: list[_Row]) -> Iterator[_Row]:
    """Each placed tournament comes whole. They share out the places of their first debates."""
    placed = project.tournaments.filter(is_placed=True).order_by("position", "pk")
    own: dict[int | None, list[_Row]] = {pk: [] for pk in placed.values_list("pk", flat=True)}
    for row in rows:
        own.get(row.tournament, []).append(row)
    waiting = filter(None, own.values())
    for row in rows:
        if row.tournament not in own:
            yield row
        elif row is own[row.tournament][0]:
            yield from next(waiting)
