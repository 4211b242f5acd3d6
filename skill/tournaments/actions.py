"""Dating and reordering tournaments."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db import transaction

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.projects.models import Member, Project
from skill.debates.actions.ordering import settle_order
from skill.debates.models import Tournament
from skill.league.actions.changes import lock_league, note_change
from skill.tournaments.queries.order import ListedTournament, order_state, tournaments_in_order


@transaction.atomic
def arrange_tournaments(
    project: Project,
    changes: Mapping[int, Mapping[str, Any]],
    by: Member | None = None,
    seen: str = "",
) -> None:
    """By its id, any of a tournament's `starts`, `ends` and `place`."""
    league = lock_league(project)
    before = tournaments_in_order(project)
    pairs = [(each, replace(each, **changes.get(each.id, {}))) for each in before]
    if all(old == new for old, new in pairs):
        return
    check_seen(seen, order_state(before))
    for old, new in pairs:
        if (old.starts, old.ends) != (new.starts, new.ends):
            _date(project, new)
    settle_order(project)
    if moved := [new for old, new in pairs if old.place != new.place]:
        _move(project, sorted(moved, key=lambda each: each.place))
    note_change(league, by)


def _date(project: Project, wanted: ListedTournament) -> None:
    if wanted.is_dated_by_debates:
        raise Refusal(
            f"The debates of “{wanted.name}” have dates of their own. "
            "Correct those in its file, and import it again."
        )
    if wanted.ends and wanted.ends < (wanted.starts or dt.date.max):
        raise Refusal(f"“{wanted.name}” needs a first day that is not after its last day.")
    project.tournaments.filter(pk=wanted.id).update(starts=wanted.starts, ends=wanted.ends)


def _move(project: Project, moved: list[ListedTournament]) -> None:
    """The others keep their order around these."""
    listed = tournaments_in_order(project)
    if len({each.place for each in moved}) < len(moved):
        raise Refusal("Two tournaments were given the same place.")
    if not 1 <= moved[0].place <= moved[-1].place <= len(listed):
        raise Refusal(f"A place is a number from 1 to {len(listed):,}.")
    moving = {each.id for each in moved}
    order = [each for each in listed if each.id not in moving]
    for each in moved:
        order.insert(each.place - 1, each)
    rows = [Tournament(pk=each.id, position=n, is_placed=True) for n, each in enumerate(order, 1)]
    Tournament.objects.bulk_update(rows, ["position", "is_placed"], batch_size=200)
    settle_order(project)
    for wanted, found in zip(order, tournaments_in_order(project), strict=True):
        if wanted.id != found.id:
            raise Refusal(
                f"“{wanted.name}” cannot come before “{found.name}”, which has an earlier date. "
                "Change their dates instead."
            )
