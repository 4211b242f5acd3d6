"""Who has done how much, what is left, and when it will be finished at the present pace."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, OuterRef, Sum
from django.utils import timezone

from annotation.ledger import Counts, Ledger
from annotation.models import Member, Project, Role, State
from annotation.queries.item_counts import count_of, items_in
from annotation.queries.projects import active_types
from annotation.queries.queues import WORK_QUEUES

PACE_DAYS = 7
# Beyond this a projection means nothing, and a date could overflow.
MOST_DAYS = 3650
ByPersonAndQueue = Counter[tuple[int, str]]


@dataclass(frozen=True)
class Progress:
    """Counted in answers: an item that two people label is two."""

    done: int
    left: int
    # None where nothing has been timed, or nobody has worked lately.
    seconds_left: float | None
    finish: date | None

    @property
    def total(self) -> int:
        return self.done + self.left


@dataclass(frozen=True)
class QueueProgress:
    queue: str
    progress: Progress


@dataclass(frozen=True)
class PersonProgress:
    member: Member
    progress: Progress
    queues: list[QueueProgress]
    # Open items that only this person can take, and that can be handed on.
    owned: int
    last_worked: date | None

    @property
    def can_work(self) -> bool:
        return self.member.can_work


@dataclass(frozen=True)
class TeamProgress:
    progress: Progress
    queues: list[QueueProgress]
    people: list[PersonProgress]
    # Answers that nobody on the team can give: too few people, or their owner cannot work.
    stranded: int


def team_progress(project: Project, ledger: Ledger) -> TeamProgress:
    """A person's queues are projected one after the other, in the order of WORK_QUEUES."""
    type_ids = {each.pk for each in active_types(project)}
    members = list(project.members.select_related("user"))
    done, ahead = (_by_person(table, type_ids) for table in (ledger.done, ledger.ahead))
    owned, shared = _open_work(project, type_ids)
    left, unshared = owned.copy(), Counter[str]()
    workers = [member.pk for member in members if member.can_work]
    for queue, (items, answers) in shared.items():
        given = sum(n for key, n in ahead.items() if key[1] == queue)
        room = {person: max(items - ahead[person, queue], 0) for person in workers}
        shares = _share_out(max(answers - given, 0), room)
        left.update({(person, queue): n for person, n in shares.items()})
        unshared[queue] = max(answers - given, 0) - sum(shares.values())
    pace = _Pace(ledger, type_ids)
    people = [_person(member, done, left, owned, pace) for member in members]
    people = [p for p in people if p.progress.total or p.member.has_role(Role.ANNOTATOR)]
    queues = []
    for queue in WORK_QUEUES:
        parts = [q.progress for person in people for q in person.queues if q.queue == queue]
        whole = _together([*parts, Progress(0, unshared[queue], None, None)])
        if whole.total:
            queues.append(QueueProgress(queue, whole))
    stranded = unshared.total() + sum(each.owned for each in people if not each.can_work)
    return TeamProgress(_together([each.progress for each in queues]), queues, people, stranded)


class _Pace:
    """Seconds per answer, and how much work a day each person has done lately."""

    def __init__(self, ledger: Ledger, type_ids: set[int]) -> None:
        self.today = timezone.now().date()
        self.timed = _by_person(ledger.timed, type_ids)
        self.milliseconds = _by_person(ledger.milliseconds, type_ids)
        self.everyone: dict[str, float | None] = {
            queue: self._mean([key for key in self.timed if key[1] == queue])
            for queue in WORK_QUEUES
        }
        self.overall = self._mean(list(self.timed))
        self.days: dict[int, Counter[tuple[str, int]]] = {}
        for (person, queue, day), answers in ledger.days.items():
            self.days.setdefault(person, Counter())[queue, day] = answers

    def seconds(self, person: int, queue: str) -> float | None:
        return self._mean([(person, queue)]) or self.everyone.get(queue) or self.overall

    def effort(self, person: int, queue: str, answers: int) -> float:
        """In seconds, or in answers where none has been timed."""
        return answers * (self.seconds(person, queue) or 1)

    def finish(self, person: int, effort: float) -> date | None:
        today, days = self.today.toordinal(), self.days.get(person, Counter())
        recent = {key: n for key, n in days.items() if 0 <= today - key[1] < PACE_DAYS}
        if not recent:
            return None
        span = min(PACE_DAYS, today - min(day for _, day in days) + 1)
        daily = sum(self.effort(person, queue, n) for (queue, _), n in recent.items()) / span
        needed = math.ceil(effort / daily)
        return self.today + timedelta(days=needed) if needed <= MOST_DAYS else None

    def last_worked(self, person: int) -> date | None:
        days = self.days.get(person)
        return date.fromordinal(max(day for _, day in days)) if days else None

    def _mean(self, keys: list[tuple[int, str]]) -> float | None:
        answers = sum(self.timed[key] for key in keys)
        return sum(self.milliseconds[key] for key in keys) / 1000 / answers if answers else None


def _person(
    member: Member,
    done: ByPersonAndQueue,
    left: ByPersonAndQueue,
    owned: ByPersonAndQueue,
    pace: _Pace,
) -> PersonProgress:
    person, effort, queues = member.pk, 0.0, []
    for queue in WORK_QUEUES:
        answers, seconds = left[person, queue], pace.seconds(person, queue)
        effort += pace.effort(person, queue, answers)
        finish = pace.finish(person, effort) if answers and member.can_work else None
        progress = Progress(done[person, queue], answers, seconds and seconds * answers, finish)
        if progress.total:
            queues.append(QueueProgress(queue, progress))
    whole = _together([each.progress for each in queues])
    own = sum(owned[person, queue] for queue in WORK_QUEUES)
    return PersonProgress(member, whole, queues, own, pace.last_worked(person))


def _together(parts: list[Progress]) -> Progress:
    """The whole has no projection while any unfinished part has none."""
    unfinished = [part for part in parts if part.left]
    seconds = [part.seconds_left for part in unfinished if part.seconds_left is not None]
    dates = [part.finish for part in unfinished if part.finish is not None]
    return Progress(
        done=sum(part.done for part in parts),
        left=sum(part.left for part in parts),
        seconds_left=sum(seconds) if seconds and len(seconds) == len(unfinished) else None,
        finish=max(dates) if dates and len(dates) == len(unfinished) else None,
    )


def _open_work(
    project: Project, type_ids: set[int]
) -> tuple[ByPersonAndQueue, dict[str, tuple[int, int]]]:
    """Owned items by owner and queue; and by queue, shared items and the answers they want."""
    owned: ByPersonAndQueue = Counter()
    shared: dict[str, tuple[int, int]] = {}
    for queue in WORK_QUEUES:
        items = items_in(project, queues=[queue], states=[State.OPEN])
        items = items.filter(type__in=type_ids, label=None)
        counts = project.members.values_list("id", count_of(items.filter(owner=OuterRef("pk"))))
        owned.update({(person, queue): count for person, count in counts})
        totals = items.filter(owner=None).aggregate(n=Count("*"), wanted=Sum("wanted", default=0))
        shared[queue] = (totals["n"], totals["wanted"])
    return owned, shared


def _share_out(answers: int, room: dict[int, int]) -> dict[int, int]:
    """Evenly, except that nobody answers an item twice."""
    shares = {}
    for position, person in enumerate(sorted(room, key=room.__getitem__)):
        shares[person] = min(room[person], answers // (len(room) - position))
        answers -= shares[person]
    return shares


def _by_person(table: Counts, type_ids: set[int]) -> ByPersonAndQueue:
    counts: ByPersonAndQueue = Counter()
    for (type_id, person, queue), count in table.items():
        if type_id in type_ids:
            counts[person, queue] += count
    return counts
