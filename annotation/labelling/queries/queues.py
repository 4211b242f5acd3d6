"""How much work an annotator has in each queue."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Count, F, IntegerField, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotation.labelling.models import Assignment, Item, Queue
from annotation.labelling.queries.free_items import has_marked, is_taken_by
from annotation.projects.models import Member
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types

# Those whose items are read one at a time, with no preset.
ANNOTATE_QUEUES = (Queue.TRAINING, Queue.EVAL, Queue.ANNOTATE)
WORK_QUEUES = (*ANNOTATE_QUEUES, Queue.REVIEW)


@dataclass(frozen=True)
class TypeCount:
    type: PropositionType
    left: int


@dataclass(frozen=True)
class QueueCount:
    queue: Queue
    # Items that the person holds or may take; colleagues may take the shared ones first.
    left: int
    done: int
    types: list[TypeCount]


def asked_in(queue: Queue, types: Iterable[PropositionType]) -> list[PropositionType]:
    """Review presets each row to the default option, so a question needs one to be there."""
    return [each for each in types if queue != Queue.REVIEW or each.spec.default]


def queue_counts(member: Member) -> list[QueueCount]:
    types = active_types(member.project)
    left = items_left(member, WORK_QUEUES, types)
    answered = member.assignments.filter(status=Assignment.Status.DONE)
    done = dict(answered.values_list("queue").annotate(Count("id")))
    counts = []
    for queue in WORK_QUEUES:
        by_type = [TypeCount(each, left[queue, each.pk]) for each in asked_in(queue, types)]
        total = sum(each.left for each in by_type)
        counts.append(QueueCount(queue, total, done.get(queue, 0), by_type))
    return counts


def items_left(
    member: Member, queues: Sequence[Queue], types: Sequence[PropositionType]
) -> Counter[tuple[str, int]]:
    """By queue and type id. Each count reads an index alone, or only a few rows."""
    free = Item.stored.filter(unassigned__gt=0, type__in=types, queue__in=queues)
    left = _tally(free.filter(owner=None)) + _tally(free.filter(owner=member))
    # An item that needs one more answer is not left for someone who has already taken it.
    partly_taken = member.project.items.filter(unassigned__gt=0, unassigned__lt=F("wanted"))
    is_for_them = Q(owner=None) | Q(owner=member)
    taken = partly_taken.filter(is_for_them, is_taken_by(member))
    # Nor is one whose proposition they have marked. `+ 0` keeps the search on those few.
    marked = Item.objects.filter(has_marked(member)).alias(
        free=F("unassigned") + 0,
        person=Coalesce("owner_id", member.pk, output_field=IntegerField()),
    )
    columns = ("queue", "type_id", "id")
    passed = marked.filter(free__gt=0, person=member.pk).values_list(*columns)
    left -= Counter(row[:2] for row in passed.union(taken.values_list(*columns)))
    left += _abandoned(member)
    held = member.assignments.filter(status=Assignment.Status.HELD, queue__in=queues)
    return left + Counter(held.filter(item__type__in=types).values_list("queue", "item__type"))


def held_by_others(member: Member, queue: Queue, types: Sequence[PropositionType]) -> int:
    """Items that come to this person if a colleague's lease ends without an answer."""
    leases = _colleagues_leases(member).filter(lease_until__gt=timezone.now())
    items = leases.values_list("item_id", "queue", "item__type_id")
    type_ids = {each.pk for each in types}
    return len({item for item, its_queue, of in items if its_queue == queue and of in type_ids})


def _abandoned(member: Member) -> Counter[tuple[str, int]]:
    """Items that only ended leases keep from this person. Asking for work releases those."""
    ended = _colleagues_leases(member).filter(lease_until__lte=timezone.now())
    items = Counter(ended.values_list("queue", "item__type_id", "item_id", "item__unassigned"))
    return Counter(
        (queue, type_id)
        for (queue, type_id, _, unassigned), leases in items.items()
        if unassigned <= 0 < unassigned + leases
    )


def _colleagues_leases(member: Member) -> QuerySet[Assignment]:
    """Those on items that this person could answer."""
    return Assignment.objects.filter(
        Q(item__owner=None) | Q(item__owner=member),
        ~is_taken_by(member, item="item_id"),
        ~has_marked(member, "item__proposition"),
        project=member.project_id,
        status=Assignment.Status.HELD,
        is_check=False,
    )


def _tally(items: QuerySet[Item]) -> Counter[tuple[str, int]]:
    rows = items.values_list("type_id", "queue").annotate(count=Count("*"))
    return Counter({(queue, type_id): count for type_id, queue, count in rows})
