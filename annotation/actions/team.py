"""Pausing a person, and moving work between people."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import BigIntegerField, Case, QuerySet, When

from annotation.actions.assignments import release
from annotation.errors import Refusal
from annotation.models import Item, Member, Project, Queue, State
from annotation.queries.item_counts import items_in
from annotation.queries.projects import annotators

OWNED_QUEUES = (Queue.ANNOTATE, Queue.REVIEW)


@transaction.atomic
def set_paused(member: Member, is_paused: bool) -> None:
    """A paused person is handed nothing and gives back what they hold. Their share waits."""
    member.project.lock()
    member.is_paused = is_paused
    member.save(update_fields=["is_paused"])
    if is_paused:
        release(member.assignments.all())


@transaction.atomic
def hand_on(member: Member, to: Sequence[Member] = ()) -> int:
    """Divide a person's open items among these colleagues, or all. Returns how many moved."""
    project = member.project
    project.lock()
    others = [each for each in annotators(project) if each != member]
    if unable := [each.name for each in to if each not in others]:
        raise Refusal(f"{unable[0]} cannot take this work. Choose another active annotator.")
    if not others:
        raise Refusal("Nobody can take this work. Invite another annotator, or resume one.")
    release(member.assignments.all())
    owned = items_in(project, states=[State.OPEN]).filter(owner=member)
    return _divide(owned, to or others)


@transaction.atomic
def share_evenly(project: Project) -> int:
    """Divide all unstarted one-person items afresh, as when someone joins. Returns how many."""
    project.lock()
    team = annotators(project)
    if not team:
        raise Refusal("Nobody can take this work. Invite an annotator, or resume one.")
    unstarted = items_in(project, states=[State.OPEN]).filter(wanted=1, held=0)
    return _divide(unstarted, team)


def _divide(items: QuerySet[Item], team: Sequence[Member]) -> int:
    """Cut each queue into equal runs of rank, which keeps a proposition's items together.

    Drawing lots as routing does would not do: what is left is no longer a random sample.
    """
    moved = 0
    for queue in OWNED_QUEUES:
        in_queue = items.filter(queue=queue)
        if ranks := sorted(in_queue.values_list("rank", flat=True)):
            runs = (
                When(rank__lt=ranks[len(ranks) * number // len(team)], then=member.pk)
                for number, member in enumerate(team[:-1], start=1)
            )
            owner = Case(*runs, default=team[-1].pk, output_field=BigIntegerField())
            moved += in_queue.update(owner=owner)
    return moved
