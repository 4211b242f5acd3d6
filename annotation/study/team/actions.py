"""Pausing a person, and moving work between people."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import product
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.labelling.actions.leases import revoke
from annotation.labelling.adjudication.actions import release_disputes
from annotation.labelling.models import Item, State
from annotation.labelling.queries.heldout import ROUTED
from annotation.labelling.queries.item_counts import items_in
from annotation.projects.models import Member, Project, Role
from annotation.projects.queries import annotators, heldout_team
from annotation.study.team.queries import team_state

CHUNK = 5000


@transaction.atomic
def set_paused(member: Member, is_paused: bool) -> None:
    """A paused person is assigned nothing, and their leases end. Their share waits."""
    member.project.lock()
    member.refresh_from_db(fields=["set_aside_at"])
    if member.set_aside_at and not is_paused:
        raise Refusal(f"The answers of {member.name} are set aside. Put them back under Quality.")
    changed = Member.objects.filter(pk=member.pk).exclude(is_paused=is_paused)
    changed.update(is_paused=is_paused, paused_at=timezone.now() if is_paused else None)
    member.refresh_from_db(fields=["is_paused", "paused_at"])
    if is_paused:
        revoke(member)


def free_work_of_lost_roles(member: Member, **signal: Any) -> None:
    if not member.has_role(Role.ADJUDICATOR):
        release_disputes(member)
    if not member.has_role(Role.ANNOTATOR):
        revoke(member)
        # Finished items too: a new guideline can put them back in their queue.
        member.project.items.filter(owner=member).update(owner=None)
        member.refresh_from_db(fields=["set_aside_at"])
        if not member.set_aside_at:
            set_paused(member, False)  # or they would come back paused


def hand_on(member: Member, to: Sequence[Member] = (), *, seen: str = "") -> int:
    """Divide a person's open items among these colleagues, or all. Returns how many moved."""
    project = member.project
    others = [each for each in annotators(project) if each != member]
    if unable := [each.name for each in to if each not in others]:
        raise Refusal(f"{unable[0]} cannot take this work. Choose another active annotator.")
    if not others:
        raise Refusal("Nobody can take this work. Invite another annotator, or resume one.")
    _begin_moving(project, seen)
    usual = [each for each in heldout_team(project) if each != member]
    moved = _divide(project, Q(owner=member), to or usual or others)
    with transaction.atomic():
        project.lock()
        revoke(member)
    return moved


def share_evenly(project: Project, *, seen: str = "") -> int:
    """Divide all unstarted one-person items afresh, as when someone joins. Returns how many."""
    team = heldout_team(project)
    if not team:
        raise Refusal("Nobody can take this work. Invite an annotator, or resume one.")
    _begin_moving(project, seen)
    return _divide(project, Q(wanted=1, held=0, sample_chance=None), team)


@transaction.atomic
def _begin_moving(project: Project, seen: str) -> None:
    project.lock()
    check_seen(seen, team_state(project))
    Project.objects.filter(pk=project.pk).update(work_moves=F("work_moves") + 1)


def _divide(project: Project, movable: Q, team: Sequence[Member]) -> int:
    """In short transactions, so that people go on saving answers. Safe to run again.

    A retired type's items move too, for when it is restored, but are not counted.
    """
    moved = 0
    for queue, is_retired in product(ROUTED, (False, True)):
        types = list(project.types.filter(is_retired=is_retired))
        items = items_in(project, queues=[queue], states=[State.OPEN])
        runs = _runs(items.filter(movable, type__in=types), len(team))
        for member, ids in zip(team, runs, strict=True):
            count = sum(_give(member, batch, movable) for batch in batches(ids, CHUNK))
            moved += 0 if is_retired else count
    return moved


@transaction.atomic
def _give(member: Member, ids: Sequence[int], movable: Q) -> int:
    member.project.lock()
    member.refresh_from_db(fields=["roles"])
    # Whoever was removed meanwhile gets nothing: as their other work, it is anyone's.
    owner = member if member.has_role(Role.ANNOTATOR) else None
    return Item.objects.filter(movable, pk__in=ids, state=State.OPEN).update(owner=owner)


def _runs(items: QuerySet[Item], count: int) -> list[list[int]]:
    """Ids in equal runs of rank, which keeps a proposition's items together.

    Routing's random draws would be uneven here: what is left is no longer a random sample.
    """
    rows = sorted(items.values_list("rank", "id"))
    cuts = [rows[len(rows) * number // count][0] for number in range(1, count)] if rows else []
    runs: list[list[int]] = [[] for _ in range(count)]
    for rank, item_id in rows:
        runs[bisect_right(cuts, rank)].append(item_id)
    return runs
