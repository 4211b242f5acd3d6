"""Handing items to annotators on a lease, and taking them back."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from annotation.models import Assignment, Item, Member, Project, PropositionType, Queue

HELD, RELEASED = Assignment.Status.HELD, Assignment.Status.RELEASED

# One person takes at most this fraction of the shared work in sight, so that loading items
# ahead never leaves a colleague with nothing.
SHARED_WORK_DIVISOR = 3


@transaction.atomic(savepoint=False)
def claim(
    member: Member, queue: Queue, types: Sequence[PropositionType], count: int = 1
) -> list[Assignment]:
    """All that the member holds in this queue for these types, in the order of work.

    Tops them up to `count` propositions once half are gone, and renews their leases. Each
    assignment comes with its item and proposition loaded.
    """
    project = member.project
    project.lock()
    if member.is_paused:
        return []
    type_ids = {each.pk for each in types if not each.is_retired}
    leases = _live_leases(project, member)
    held = [each for each in leases if each.queue == queue and each.item.type_id in type_ids]
    _renew(project, held)
    in_hand = len({each.item.rank for each in held})
    if type_ids and in_hand <= count // 2:
        held += _take(member, queue, type_ids, count - in_hand, needs_one=not held)
    return held


@transaction.atomic
def skip(assignment: Assignment) -> None:
    """Give an item back. It returns to this person after the rest of their queue."""
    assignment.project.lock()
    release(Assignment.objects.filter(pk=assignment.pk))


def release(assignments: QuerySet[Assignment]) -> None:
    """End those of the leases that are held. The caller holds the project's lock."""
    held = assignments.filter(status=HELD)
    items_by_count = defaultdict(list)
    for item_id, leases in Counter(held.values_list("item_id", flat=True)).items():
        items_by_count[leases].append(item_id)
    held.update(status=RELEASED)
    for leases, item_ids in items_by_count.items():
        Item.objects.filter(pk__in=item_ids).update(
            held=F("held") - leases, seats=F("seats") + leases
        )


def release_expired(project: Project) -> None:
    """The caller holds the project's lock."""
    release(Assignment.objects.filter(project=project, lease_until__lte=timezone.now()))


def lease_end(project: Project) -> datetime:
    return timezone.now() + timedelta(minutes=project.lease_minutes)


def _live_leases(project: Project, member: Member) -> list[Assignment]:
    leases = Assignment.objects.filter(status=HELD)
    if leases.filter(project=project, lease_until__lte=timezone.now()).exists():
        release_expired(project)
    mine = leases.filter(member=member).select_related("item__proposition")
    return list(mine.order_by("handed_at", "item__rank", "item__type_id"))


def _renew(project: Project, held: Sequence[Assignment]) -> None:
    until = lease_end(project)
    half_used = until - timedelta(minutes=project.lease_minutes / 2)
    if any(each.lease_until < half_used for each in held):
        Assignment.objects.filter(pk__in=[each.pk for each in held]).update(lease_until=until)


def _take(
    member: Member, queue: Queue, type_ids: set[int], count: int, needs_one: bool
) -> list[Assignment]:
    place = f"{queue}:{min(type_ids) if len(type_ids) == 1 else 'all'}"
    sight = count * SHARED_WORK_DIVISOR
    found = _free_propositions(member, queue, type_ids, member.places.get(place, -1), sight)
    if not found:
        found = _free_propositions(member, queue, type_ids, -1, sight)
    fair = max(len(found) // SHARED_WORK_DIVISOR, int(needs_one))
    taken: list[Item] = []
    for position, items in enumerate(found[:count]):
        if position >= fair and any(item.owner_id is None for item in items):
            break
        taken += items
    if not taken:
        return []
    member.places[place] = taken[-1].rank
    member.save(update_fields=["places"])
    return _lease(member, taken)


def _free_propositions(
    member: Member, queue: Queue, type_ids: set[int], after: int, limit: int
) -> list[list[Item]]:
    """Free items by proposition. Starting after the person's place keeps the search short."""
    theirs = Assignment.objects.filter(item=OuterRef("pk"), member=member).exclude(status=RELEASED)
    free = Item.objects.filter(~Exists(theirs), seats__gt=0, queue=queue, rank__gt=after)
    if len(type_ids) == 1:
        free = free.filter(type_id=min(type_ids))
    else:
        # `+ 0` keeps the database on the index that is ordered by rank across types.
        free = free.alias(any_type=F("type_id") + 0).filter(
            project=member.project, any_type__in=type_ids
        )
    free = free.select_related("proposition").order_by("rank")
    owners = [None] if queue in (Queue.TRAINING, Queue.EVAL) else [None, member]
    items = [item for owner in owners for item in free.filter(owner=owner)[: limit * len(type_ids)]]
    items.sort(key=lambda item: (item.rank, item.type_id))
    return [list(same) for _, same in groupby(items, key=lambda item: item.rank)][:limit]


def _lease(member: Member, items: Sequence[Item]) -> list[Assignment]:
    Item.objects.filter(pk__in=[item.pk for item in items]).update(
        held=F("held") + 1, seats=F("seats") - 1
    )
    now, until = timezone.now(), lease_end(member.project)
    assignments = [
        Assignment(
            project=member.project,
            item=item,
            member=member,
            queue=item.queue,
            routing_id=item.routing_id,
            handed_at=now,
            lease_until=until,
        )
        for item in items
    ]
    return Assignment.objects.bulk_create(
        assignments,
        update_conflicts=True,
        unique_fields=["item", "member"],
        update_fields=["queue", "routing", "status", "handed_at", "lease_until"],
    )
