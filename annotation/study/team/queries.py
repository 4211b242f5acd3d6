"""Who has done how much, what is left, and when it will be finished at the present pace."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, F, IntegerField, Max, OuterRef, Sum
from django.db.models.functions import Least
from django.utils import timezone

from annotation.common import seen
from annotation.corpus.formats.study_rows import NO_TIME
from annotation.labelling.models import Assignment, Item, State
from annotation.labelling.queries.item_counts import count_of, items_in
from annotation.labelling.queries.queues import ANNOTATE_QUEUES, WORK_QUEUES
from annotation.labelling.scores.models import Routing
from annotation.projects.models import Member, Project, Role
from annotation.projects.queries import annotators, has_open_link, heldout_team
from annotation.quality.counts import Counts, RunningCounts
from annotation.questions.queries import active_types

PACE_DAYS = 7
# A projection covers at most this many times the work that it is based on.
MOST_EXTRAPOLATION = 10
# These are enough for any projection: timed answers, and work on several of the last days.
ENOUGH_TIMED, ENOUGH_DAYS, ENOUGH_SECONDS = 30, 3, 30 * 60
# The seconds per answer while too few have been timed.
ASSUMED_SECONDS = 5
# Beyond this a projection means nothing, and a date could overflow.
MOST_DAYS = 3650
ByPersonAndQueue = Counter[tuple[int, str]]


@dataclass(frozen=True)
class WorkProgress:
    """Counted in answers: an item that two people label is two."""

    done: int
    left: int
    # None where too little has been timed, or done lately.
    seconds_left: float | None
    finish: date | None

    @property
    def total(self) -> int:
        return self.done + self.left


@dataclass(frozen=True)
class QueueProgress:
    queue: str
    progress: WorkProgress


@dataclass(frozen=True)
class PersonProgress:
    member: Member
    progress: WorkProgress
    queues: list[QueueProgress]
    # Open items that only this person can take, and that can be handed on.
    owned: int
    last_worked: date | None

    @property
    def can_work(self) -> bool:
        return self.member.can_work


@dataclass(frozen=True)
class TeamProgress:
    progress: WorkProgress
    queues: list[QueueProgress]
    people: list[PersonProgress]
    # Answers that nobody on the team can give: too few people, or their owner cannot work.
    stranded: int
    # The fingerprint of `team_state`.
    seen: str


def team_state(project: Project) -> seen.State:
    """The `seen` state for moving work. It holds no count, which would change with every answer."""
    project.refresh_from_db(fields=["work_moves"])
    routing = Routing.objects.filter(type__project=project).aggregate(last=Max("id"))["last"]
    return {
        "who can work": ", ".join(each.name for each in annotators(project)) or "nobody",
        "how the work is divided": [project.work_moves, routing],
    }


def team_progress(project: Project, running: RunningCounts) -> TeamProgress:
    """A person's queues are projected one after the other, in the order of WORK_QUEUES."""
    type_ids = {each.pk for each in active_types(project)}
    members = list(project.members.select_related("user"))
    done = _by_person(running.done, type_ids)
    owned, shared = _open_work(project, type_ids)
    given, ahead = _answers_on_open_items(project, type_ids)
    left, unshared = owned.copy(), Counter[str]()
    team = [member.pk for member in heldout_team(project)]
    # An admin who has never answered is counted on only for what the others cannot give.
    leads = [member.pk for member in members if member.can_work and member.pk not in team]
    # While a study link is open, the shared work is expected of its participants.
    is_open = has_open_link(project)
    for queue, (items, answers) in shared.items():
        unshared[queue] = max(answers - given[queue], 0)
        for group in () if is_open and queue in ANNOTATE_QUEUES else (team, leads):
            room = {person: max(items - ahead[person, queue], 0) for person in group}
            shares = _share_out(unshared[queue], room)
            left.update({(person, queue): n for person, n in shares.items()})
            unshared[queue] -= sum(shares.values())
    pace = _Pace(running, type_ids, left)
    people = [_person(member, done, left, owned, pace) for member in members]
    people = [p for p in people if p.progress.total or p.member.has_role(Role.ANNOTATOR)]
    queues = []
    for queue in WORK_QUEUES:
        parts = [q.progress for person in people for q in person.queues if q.queue == queue]
        whole = _together([*parts, WorkProgress(0, unshared[queue], None, None)])
        if whole.total:
            queues.append(QueueProgress(queue, whole))
    stranded = 0 if is_open else unshared.total()
    stranded += sum(each.owned for each in people if not each.can_work)
    whole = _together([each.progress for each in queues])
    # Participants count in the totals, and have a list of their own.
    people = [each for each in people if not each.member.is_participant]
    return TeamProgress(whole, queues, people, stranded, seen.fingerprint(team_state(project)))


class _Pace:
    """Seconds per answer, and how much work a day each person has done lately."""

    def __init__(self, running: RunningCounts, type_ids: set[int], left: ByPersonAndQueue) -> None:
        self.today, self.left = timezone.now().date(), left
        self.timed = _by_person(running.timed, type_ids)
        self.milliseconds = _by_person(running.milliseconds, type_ids)
        self.everyone: dict[str, tuple[int, int]] = {
            queue: self._timing([queue]) for queue in WORK_QUEUES
        }
        # Review is faster than the rest, so its pace stands in for no other queue's.
        self.annotating = self._timing(ANNOTATE_QUEUES)
        self.days: dict[int, Counter[tuple[str, int]]] = {}
        for (person, queue, day), answers in running.days.items():
            self.days.setdefault(person, Counter())[queue, day] = answers

    def seconds(self, person: int, queue: str) -> float | None:
        """The person's own mean or, where that rests on too little, the team's."""
        enough = min(ENOUGH_TIMED, self.left[person, queue] / MOST_EXTRAPOLATION)
        own = (self.timed[person, queue], self.milliseconds[person, queue])
        for answers, milliseconds in (own, self.everyone.get(queue, own), self.annotating):
            if answers and answers >= enough:
                return milliseconds / 1000 / answers
        return None

    def effort(self, person: int, queue: str, answers: int) -> float:
        return answers * (self.seconds(person, queue) or ASSUMED_SECONDS)

    def finish(self, person: int, effort: float) -> date | None:
        today, days = self.today.toordinal(), self.days.get(person, Counter())
        recent = {key: n for key, n in days.items() if 0 <= today - key[1] < PACE_DAYS}
        worked = sum(self.effort(person, queue, n) for (queue, _), n in recent.items())
        is_steady = len({day for _, day in recent}) >= ENOUGH_DAYS and worked >= ENOUGH_SECONDS
        if not is_steady and effort > worked * MOST_EXTRAPOLATION:
            return None
        span = min(PACE_DAYS, today - min(day for _, day in days) + 1)
        needed = math.ceil(effort / worked * span)
        return self.today + timedelta(days=needed) if needed <= MOST_DAYS else None

    def last_worked(self, person: int) -> date | None:
        days = self.days.get(person)
        last = date.fromordinal(max(day for _, day in days)) if days else None
        # A pseudonymous file gives no times.
        return last if last and last.year != NO_TIME.year else None

    def _timing(self, queues: Sequence[str]) -> tuple[int, int]:
        keys = [key for key in self.timed if key[1] in queues]
        return sum(self.timed[key] for key in keys), sum(self.milliseconds[key] for key in keys)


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
        progress = WorkProgress(done[person, queue], answers, seconds and seconds * answers, finish)
        if progress.total:
            queues.append(QueueProgress(queue, progress))
    whole = _together([each.progress for each in queues])
    own = sum(owned[person, queue] for queue in WORK_QUEUES)
    return PersonProgress(member, whole, queues, own, pace.last_worked(person))


def _together(parts: list[WorkProgress]) -> WorkProgress:
    """The whole has no projection while any unfinished part has none."""
    unfinished = [part for part in parts if part.left]
    seconds = [part.seconds_left for part in unfinished if part.seconds_left is not None]
    dates = [part.finish for part in unfinished if part.finish is not None]
    return WorkProgress(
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


def _answers_on_open_items(
    project: Project, type_ids: set[int]
) -> tuple[Counter[str], ByPersonAndQueue]:
    """Those whose item waits for a colleague's: all by queue, and the team's by person too."""
    # Such an item is partly assigned, or is held. Each case has its own index.
    partly_taken = project.items.filter(unassigned__gt=0, unassigned__lt=F("wanted")).values("pk")
    held = Assignment.objects.filter(project=project, status=Assignment.Status.HELD)
    items = Item.objects.filter(pk__in=partly_taken.union(held.values("item"), all=True)).filter(
        state=State.OPEN, owner=None, answered__gt=0, type__in=type_ids
    )
    done = Assignment.objects.filter(item__in=items, status=Assignment.Status.DONE)
    by_person = done.values_list("member", "item__queue").annotate(Count("id"))
    # An item in doubt has all that it wanted, and still takes one more.
    given = Sum(Least("answered", F("wanted") - 1, output_field=IntegerField()))
    return (
        Counter(dict(items.values_list("queue").annotate(given=given))),
        Counter({(person, queue): count for person, queue, count in by_person}),
    )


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
