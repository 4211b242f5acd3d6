"""Giving items to annotators on a lease, and taking them back."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cached_property

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.common.files.json_objects import Json
from annotation.common.prepared import prepared
from annotation.labelling.checks.mixing import Screen, with_checks
from annotation.labelling.checks.models import KnownAnswer
from annotation.labelling.models import Assignment, Item, Queue
from annotation.labelling.queries.free_items import free_propositions, free_siblings
from annotation.labelling.scores.queries import proposed_spans
from annotation.projects.models import Member, Project
from annotation.questions.models import PropositionType
from annotation.questions.spec import Spec

HELD, RELEASED = Assignment.Status.HELD, Assignment.Status.RELEASED

# One person takes at most this fraction of the shared work that is found, so that loading items
# ahead never leaves a colleague with nothing.
SHARED_WORK_DIVISOR = 3


@contextmanager
def locked_workload(member: Member) -> Iterator["Workload"]:
    """One transaction under the project's lock, which all changes to a workload need."""
    with transaction.atomic():
        member.project.lock()
        yield Workload(member)


def claim(
    member: Member, queue: Queue, types: Sequence[PropositionType], count: int = 1
) -> list[Assignment]:
    """All that the member holds in this queue for these types, in the order of work.

    Tops them up to `count` propositions once half are gone, and renews their leases. Each
    assignment comes with its item, proposition and type loaded.
    """
    type_ids = {each.pk for each in types if not each.is_retired}
    if member.is_paused or not type_ids:
        return []
    with locked_workload(member) as workload:
        workload.top_up(queue, type_ids, count)
        workload.renew(queue, type_ids)
        return workload.own([each.pk for each in workload.held(queue, type_ids)])


def release(assignments: QuerySet[Assignment]) -> None:
    """End those of the leases that are held. The caller holds the project's lock."""
    held = assignments.filter(status=HELD)
    places = held.filter(is_check=False)
    items_by_count = defaultdict(list)
    for item_id, leases in Counter(places.values_list("item_id", flat=True)).items():
        items_by_count[leases].append(item_id)
    held.update(status=RELEASED)
    for leases, item_ids in items_by_count.items():
        Item.objects.filter(pk__in=item_ids).update(
            held=F("held") - leases, unassigned=F("unassigned") + leases
        )


def revoke(member: Member) -> None:
    """Take back all unanswered work, also what is still on their screen after its lease ended.

    The caller holds the project's lock.
    """
    release(member.assignments.all())
    member.assignments.filter(status=RELEASED, revoked_at=None).update(revoked_at=timezone.now())


def release_expired(project: Project) -> None:
    """The caller holds the project's lock."""
    now = timezone.now()
    if _first_ended(project.pk, now):
        release(Assignment.objects.filter(_ended(project.pk, now)))


def show_proposal(member: Member, item: Item) -> list[Json]:
    """The machine's spans, for someone who has said yes. That they saw any is recorded."""
    if spans := proposed_spans(item):
        member.assignments.filter(item=item).update(saw_proposal=True)
    return spans


def lease_end(project: Project) -> datetime:
    return timezone.now() + timedelta(minutes=project.lease_minutes)


class Workload:
    """One person's assignments, each read once in a transaction that holds the project's lock.

    Saving an answer and loading the next items share one workload, and so share their queries.
    """

    def __init__(self, member: Member) -> None:
        self.member = member
        self._known: dict[int, Assignment] = {}
        self._loaded: tuple[Queue, set[int]] | None = None

    @cached_property
    def types(self) -> dict[int, PropositionType]:
        types = _types_of(self.member.project_id)
        for each in types:
            each.project = self.member.project
        return {each.pk: each for each in types}

    @cached_property
    def specs(self) -> dict[str, Spec]:
        return {each.key: each.spec for each in self.types.values()}

    def types_in_use(self, keys: Collection[str]) -> set[int]:
        return {each.pk for each in self.types.values() if each.key in keys and not each.is_retired}

    def load_leases(self, queue: Queue, type_ids: set[int]) -> None:
        """Ended leases are released here, except on the work that this person has come back to."""
        if self._loaded == (queue, type_ids):
            return
        member, now = self.member, timezone.now()
        found = _wanted_or_ended(member.pk, queue, type_ids, member.project_id, now)
        if not all(self._holds(each, queue, type_ids) for each in found):
            wanted = _wanted(member.pk, queue, type_ids)
            release(_leases().filter(_ended(member.project_id, now)).exclude(wanted))
            found = list(_leases().filter(wanted))
        self._known, self._loaded = {each.pk: each for each in found}, (queue, type_ids)

    def own(self, assignment_ids: Collection[int]) -> list[Assignment]:
        """These assignments, held or not, with their items' propositions and types."""
        if self._not_own(assignment_ids):
            raise Refusal("That item was not handed to you, or its question has been deleted.")
        assignments = [self._known[each] for each in assignment_ids]
        for assignment in assignments:
            assignment.item.type = self.types[assignment.item.type_id]
        return assignments

    def still_asked(self, assignment_ids: Collection[int]) -> list[int]:
        """Without those of a deleted question, which must not cost the rest of a screen.

        If none is left, all are given back, for `own` to refuse.
        """
        if not (unknown := self._not_own(assignment_ids)):
            return list(assignment_ids)
        others = Assignment.objects.filter(pk__in=unknown).values_list("pk", flat=True)
        deleted = unknown - set(others)
        return [each for each in assignment_ids if each not in deleted] or list(assignment_ids)

    def _not_own(self, assignment_ids: Collection[int]) -> set[int]:
        if unknown := set(assignment_ids) - set(self._known):
            found = _with_texts().filter(pk__in=unknown)
            self._know(each for each in found if each.member_id == self.member.pk)
        return unknown - set(self._known)

    def held(self, queue: Queue, type_ids: set[int]) -> list[Assignment]:
        """In the order of work, with the items of one proposition side by side."""
        self.load_leases(queue, type_ids)
        held = [each for each in self._known.values() if self._holds(each, queue, type_ids)]
        since: dict[int, datetime] = {}
        for each in held:
            since[each.item.rank] = min(each.handed_at, since.get(each.item.rank, each.handed_at))
        return sorted(held, key=lambda it: (since[it.item.rank], it.item.rank, it.item.type_id))

    def skip(self, assignment_ids: Collection[int]) -> None:
        """Give items back. They return to this person after the rest of their queue."""
        release(Assignment.objects.filter(pk__in=[each.pk for each in self.own(assignment_ids)]))
        self._known, self._loaded = {}, None

    def renew(self, queue: Queue, type_ids: set[int]) -> None:
        project, held = self.member.project, self.held(queue, type_ids)
        until = lease_end(project)
        half_used = until - timedelta(minutes=project.lease_minutes / 2)
        if any(each.lease_until < half_used for each in held):
            Assignment.objects.filter(pk__in=[each.pk for each in held]).update(lease_until=until)
            for each in held:
                each.lease_until = until

    def top_up(self, queue: Queue, type_ids: set[int], count: int) -> bool:
        """Hold `count` propositions again once half are gone. Says if it took any."""
        holding = len({each.item.rank for each in self.held(queue, type_ids)})
        if holding > count // 2:
            return False
        return self.take(queue, type_ids, count - holding, at_least=0 if holding else 1)

    def take(self, queue: Queue, type_ids: set[int], count: int, at_least: int) -> bool:
        """Lease up to `count` more propositions. Past `at_least`, only a fair share."""
        member = self.member
        key = f"{queue}:{min(type_ids) if len(type_ids) == 1 else 'all'}"
        after = member.last_ranks.get(key, -1)
        limit = count if at_least >= count else count * SHARED_WORK_DIVISOR
        found = free_propositions(member, queue, type_ids, after, limit)
        if not found and after >= 0:
            found = free_propositions(member, queue, type_ids, -1, limit)
        fair = max(len(found) // SHARED_WORK_DIVISOR, at_least)
        screens: list[Screen] = []
        for position, items in enumerate(found[:count]):
            if position >= fair and any(item.owner_id is None for item in items):
                break
            screens.append(items)
        screens, checks = self._with_checks(queue, type_ids, screens)
        taken = [item for screen in screens for item in screen if item.pk not in checks]
        if taken and not taken[-1].is_ahead:  # type: ignore[attr-defined]
            member.last_ranks[key] = taken[-1].rank
            member.save(update_fields=["last_ranks"])
        if screens:
            self._lease([item for screen in screens for item in screen], queue, checks)
        return bool(screens)

    def _with_checks(
        self, queue: Queue, type_ids: set[int], screens: list[Screen]
    ) -> tuple[list[Screen], set[int]]:
        """Review pages mix in their own, as they are laid out."""
        known = [pk for pk in type_ids if self.types[pk].has_known]  # type: ignore[attr-defined]
        if queue == Queue.REVIEW or not known:
            return screens, set()
        return with_checks(self.member, screens, known)

    def take_siblings(self, queue: Queue, type_ids: set[int]) -> None:
        """Add the other open types of what was taken for one type, so that it is read once."""
        ids = {it.item.proposition_id for it in self.held(queue, type_ids) if not it.is_check}
        if ids and (siblings := free_siblings(self.member, queue, type_ids, ids)):
            self._lease(siblings, queue)

    def take_again(self, assignments: Sequence[Assignment]) -> None:
        """Lease those of these items that are still free for this person."""
        for each in [] if self.member.is_paused else assignments:
            queue, item = Queue(each.queue), each.item
            if each.is_check and each.status == RELEASED:
                self._lease([item], queue, {item.pk})
            elif free := free_siblings(self.member, queue, {item.type_id}, [item.proposition_id]):
                self._lease(free, queue)

    def _lease(self, items: Sequence[Item], queue: Queue, checks: Collection[int] = ()) -> None:
        real = [item for item in items if item.pk not in checks]
        Item.objects.filter(pk__in=[item.pk for item in real]).update(
            held=F("held") + 1, unassigned=F("unassigned") - 1
        )
        for item in real:
            item.held, item.unassigned = item.held + 1, item.unassigned - 1
        project = self.member.project
        now, until = timezone.now(), lease_end(project)
        shared = {"project_id": project.pk, "member": self.member, "lease_until": until}
        # Work goes by time and then by rank, and its rank would put a check first or last.
        step = timedelta(microseconds=bool(checks))
        assignments = Assignment.objects.bulk_create(
            [
                Assignment(
                    item=item,
                    queue=queue,
                    routing_id=None if item.pk in checks else item.routing_id,
                    is_check=item.pk in checks,
                    handed_at=now + position * step,
                    **shared,
                )
                for position, item in enumerate(items)
            ],
            update_conflicts=True,
            unique_fields=["item", "member"],
            update_fields=[
                *("queue", "routing", "status", "is_check"),
                *("handed_at", "lease_until", "revoked_at"),
            ],
        )
        for assignment in assignments:
            assignment.draft = getattr(assignment.item, "draft", None)
        self._know(assignments)

    def _holds(self, assignment: Assignment, queue: Queue, type_ids: set[int]) -> bool:
        is_theirs = assignment.status == HELD and assignment.member_id == self.member.pk
        return is_theirs and assignment.queue == queue and assignment.item.type_id in type_ids

    def _know(self, assignments: Iterable[Assignment]) -> None:
        self._known.update((each.pk, each) for each in assignments)


def _with_texts() -> QuerySet[Assignment]:
    return Assignment.objects.select_related("item__proposition")


def _leases() -> QuerySet[Assignment]:
    # `+ 0` keeps the database on the indexes of leases.
    return _with_texts().alias(type_id=F("item__type_id") + 0)


def _wanted(member_id: int, queue: Queue, type_ids: set[int]) -> Q:
    return Q(status=HELD, member=member_id, queue=queue, type_id__in=type_ids)


def _ended(project_id: int, now: datetime) -> Q:
    return Q(status=HELD, project=project_id, lease_until__lte=now)


@prepared
def _first_ended(project_id: int, now: datetime) -> QuerySet[Assignment, tuple[int]]:
    return Assignment.objects.filter(_ended(project_id, now)).values_list("id")[:1]


@prepared
def _wanted_or_ended(
    member_id: int, queue: Queue, type_ids: set[int], project_id: int, now: datetime
) -> QuerySet[Assignment]:
    return _leases().filter(_wanted(member_id, queue, type_ids) | _ended(project_id, now))


@prepared
def _types_of(project_id: int) -> QuerySet[PropositionType]:
    has_known = Exists(KnownAnswer.objects.filter(type=OuterRef("pk")))
    return PropositionType.objects.filter(project=project_id).annotate(has_known=has_known)
