"""Finding the items that one person may take next. Each search stays on an index."""

from collections.abc import Collection
from datetime import datetime
from itertools import groupby
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotation.common.prepared import prepared
from annotation.labelling.models import SAMPLED, Assignment, Item, Queue
from annotation.labelling.queries.marks import marked_by
from annotation.projects.models import Member

BLIND_QUEUES = (Queue.TRAINING, Queue.EVAL)


def is_taken_by(member: Member, item: str = "pk") -> Exists:
    """An item that was their check, and has been opened since, may need their real answer."""
    theirs = Assignment.objects.filter(item=OuterRef(item), member=member.pk, is_check=False)
    return Exists(theirs.filter(~Q(status=Assignment.Status.RELEASED)))


def has_marked(member: Member, proposition: str = "proposition_id") -> Q:
    return Q((f"{proposition}__in", marked_by(member).values("proposition")))


def free_propositions(
    member: Member, queue: Queue, type_ids: set[int], after: int, limit: int
) -> list[list[Item]]:
    """Free items by proposition. Starting after the person's last item keeps the search short.

    The sample's come first, wherever the person left off, and have `is_ahead` set.
    """
    items: list[Any] = _free_items(
        *(member.pk, member.project_id, type_ids, after, timezone.now()),
        queue=queue,
        rows=limit * len(type_ids),
        is_one_type=len(type_ids) == 1,
    )
    items.sort(key=lambda item: (not item.is_ahead, item.rank, item.type_id))
    together = groupby(items, key=lambda item: (item.is_ahead, item.rank))
    return [list(same) for _, same in together][:limit]


@prepared
def _free_items(
    member_id: int,
    project_id: int,
    type_ids: set[int],
    after: int,
    now: datetime,
    *,
    queue: Queue,
    rows: int,
    is_one_type: bool,
) -> QuerySet[Item]:
    member = Member(pk=member_id, project_id=project_id)
    free = Item.stored.filter(~is_taken_by(member), unassigned__gt=0, queue=queue)
    free = free.exclude(has_marked(member))
    # What they skipped waits behind the rest until its lease would have ended.
    skipped = Assignment.objects.filter(member=member_id, item=OuterRef("pk"), lease_until__gt=now)
    is_ahead = SAMPLED & ~Q(Exists(skipped))
    sampled = free.alias(its_type=F("type_id") + 0).filter(
        is_ahead, project=member.project_id, its_type__in=type_ids
    )
    free = free.filter(rank__gt=after)
    if is_one_type:
        free = free.filter(type_id__in=type_ids)
    else:
        # `+ 0` keeps the database on the index that is ordered by rank across types.
        free = free.alias(any_type=F("type_id") + 0).filter(
            project=member.project_id, any_type__in=type_ids
        )
    searches = [_first(free.filter(owner=None), rows), sampled.order_by("rank").values("pk")[:rows]]
    if queue not in BLIND_QUEUES:
        searches.append(_first(free.filter(owner=member.pk), rows))
    # A union, because PostgreSQL reads the whole table for an OR of two subqueries.
    first, *others = (Item.objects.filter(pk__in=each).values("pk") for each in searches)
    found = Item.objects.filter(pk__in=first.union(*others, all=True))
    return _to_lease(member, found).annotate(is_ahead=is_ahead)


def queues_with_sample(member: Member, type_ids: Collection[int]) -> set[str]:
    """Those in which the person has some of the sample to answer."""
    free = Item.stored.filter(
        SAMPLED, ~is_taken_by(member), project=member.project_id, unassigned__gt=0
    ).exclude(has_marked(member))
    held = member.assignments.filter(
        status=Assignment.Status.HELD, is_check=False, item__sample_chance__isnull=False
    )
    found = free.values_list("queue", "type").union(held.values_list("queue", "item__type"))
    return {queue for queue, type_id in found if type_id in type_ids}


def free_siblings(
    member: Member, queue: Queue, type_ids: set[int], proposition_ids: Collection[int]
) -> list[Item]:
    items = Item.objects.filter(~is_taken_by(member), proposition__in=proposition_ids)
    return [
        item
        for item in _to_lease(member, items.exclude(has_marked(member)))
        if item.unassigned > 0
        and item.queue == queue
        and item.type_id in type_ids
        and item.owner_id in (None, member.pk)
    ]


def _to_lease(member: Member, items: QuerySet[Item]) -> QuerySet[Item]:
    """Each with its proposition, and the `draft` from an earlier lease of this person's."""
    theirs = Assignment.objects.filter(item=OuterRef("pk"), member=member.pk)
    return items.select_related("proposition").annotate(draft=Subquery(theirs.values("draft")))


def _first(items: QuerySet[Item], count: int) -> QuerySet[Item, Any]:
    # There is one owner, but PostgreSQL takes its order from the index only if NULL is named too.
    return items.order_by("owner_id", "rank").values("pk")[:count]
