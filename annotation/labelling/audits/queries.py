"""Where a question's audit stands. Nothing is stored: the limit follows the labels as they are."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Q, QuerySet, Sum

from annotation.corpus.models import Split
from annotation.labelling.audits import stats
from annotation.labelling.audits.models import AuditStep
from annotation.labelling.models import LEFT_OUT, Item, Queue, State
from annotation.labelling.queries.heldout import ROUTED
from annotation.labelling.queries.item_counts import items_in
from annotation.projects.models import Project
from annotation.questions.models import PropositionType

Kind = AuditStep.Kind
# Of heldout's open items: those that are covered, that nobody has started, and that only one
# person would see.
AUDITABLE = (Q(queue=Queue.REVIEW) | Q(is_audit=True)) & Q(
    wanted=1, answered=0, held=0, audit_place=None, probability__isnull=False
)


@dataclass(frozen=True)
class AuditStanding:
    """A question that is finished by audit. `limit` and `recall` hold with 95% confidence."""

    key: str
    name: str
    is_blind: bool
    target: float
    # Items that score below this are sampled, and the other covered ones are reviewed.
    k: float
    # The finished stretch of the random order, its positives, and what was handed out besides.
    audited: int
    audited_positives: int
    unfinished: int
    # Items that nobody has seen: those that wait for the audit, and those with the default answer.
    held_back: int
    machine_labels: int
    # Heldout's positives that people have found, in the audit too.
    found: int
    # The most positives among the items that nobody has seen. None if nothing can be said.
    limit: int | None

    @property
    def recall(self) -> float | None:
        """The least share of heldout's positives that are found."""
        if self.limit is None:
            return None
        return self.found / (self.found + self.limit) if self.limit else 1.0

    @property
    def is_met(self) -> bool:
        return self.limit is not None and self.limit <= stats.may_miss(self.found, self.target)

    @property
    def standard(self) -> str:
        return standard_of(self.is_blind)


def standard_of(is_blind: bool) -> str:
    """What the limit is measured against: the way in which the sample is read."""
    return f"{'annotating' if is_blind else 'reviewing'} the unseen items too"


class Reading(NamedTuple):
    standing: AuditStanding
    evidence: stats.Evidence
    seen_score: float
    # Labels that were given out of turn show more positives than the limit allows.
    is_refuted: bool


def latest_step(question: PropositionType) -> AuditStep | None:
    return question.audit_steps.order_by("id").last()


def steps_of(question: PropositionType) -> list[AuditStep]:
    """Those of its latest audit, oldest first."""
    chosen = question.audit_steps.filter(kind=Kind.CHOSEN).order_by("id").last()
    return list(question.audit_steps.filter(pk__gte=chosen.pk if chosen else 0).order_by("id"))


def audited_items(question: PropositionType) -> QuerySet[Item]:
    """With those that are left out, which must be in step if they are put back."""
    return Item.stored.filter(type=question, audit_place__isnull=False)


def for_people(step: AuditStep) -> Q:
    return Q(audit_place__lt=step.drawn) | Q(probability__gte=step.k)


def routed(question: PropositionType, *states: str, queue: str = "") -> QuerySet[Item]:
    queues = [queue] if queue else ROUTED
    items = items_in(question.project, splits=[Split.HELDOUT], queues=queues, states=states)
    return items.filter(type=question)


def held_back(question: PropositionType) -> QuerySet[Item]:
    return routed(question, State.WAITING, queue=Queue.REVIEW)


def machine_labelled(question: PropositionType) -> QuerySet[Item]:
    """No other final item lacks a `label`, so an index alone finds them."""
    return routed(question, State.FINAL, queue=Queue.REVIEW).filter(label=None)


def auditable(question: PropositionType) -> QuerySet[Item]:
    return routed(question, State.OPEN).filter(AUDITABLE)


def scores_of(items: QuerySet[Item]) -> stats.Floats:
    return np.fromiter(items.values_list("probability", flat=True), float)


def positives_found(question: PropositionType) -> int:
    final = routed(question, State.FINAL, State.DISPUTED).filter(label__in=[True])
    return final.filter(guideline_version__gte=question.holds_from_version).count()


def positives_to_come(
    question: PropositionType, states: Sequence[str] = (State.OPEN, State.DISPUTED)
) -> float:
    """What the machine expects of the annotate queue."""
    waiting = routed(question, *states, queue=Queue.ANNOTATE).filter(label=None)
    return float(waiting.aggregate(sum=Sum("probability", default=0.0))["sum"])


def is_outdated(question: PropositionType, step: AuditStep) -> bool:
    return step.guideline_version < question.holds_from_version


def audit_standings(project: Project) -> list[AuditStanding]:
    questions = project.types.filter(is_audited=True, is_retired=False)
    return [read_audit(each).standing for each in questions]


def read_audit(question: PropositionType) -> Reading:
    steps = steps_of(question)
    last = steps[-1]
    items = Item.objects.filter(type=question, audit_place__isnull=False)
    # Two searches, so that each stays on an index.
    columns = ("audit_place", "probability", "label", "id")
    rows = sorted(
        items.filter(audit_place__lt=last.drawn)
        .values_list(*columns)
        .union(items.filter(probability__gte=last.k).values_list(*columns)),
        key=lambda row: (row[0], row[3]),
    )
    waiting, by_machine = held_back(question).count(), machine_labelled(question).count()
    size = audited_items(question).exclude(state=LEFT_OUT).count()
    stretches = _finished_stretches(steps, rows)
    seen = sum(each.reviewed + len(each.draws) for each in stretches)
    evidence = stats.Evidence(stretches, size - seen)
    limit = evidence.limit()
    known = routed(question, State.FINAL, State.DISPUTED).filter(label__in=[True])
    is_refuted = known.filter(audit_place__isnull=False).count() - evidence.positives > limit
    is_void = is_refuted or last.kind in (Kind.CHOSEN, Kind.ENDED) or is_outdated(question, last)
    # What is handed out has not been seen yet either.
    unfinished = sum(row[2] is None for row in rows)
    standing = AuditStanding(
        key=question.key,
        name=question.name,
        is_blind=last.is_blind,
        target=Project.objects.values_list("recall_target", flat=True).get(pk=question.project_id),
        k=last.k,
        audited=evidence.draws,
        audited_positives=evidence.drawn_positives,
        unfinished=unfinished,
        held_back=waiting,
        machine_labels=by_machine,
        found=positives_found(question),
        limit=None if is_void else min(limit, waiting + by_machine + unfinished),
    )
    return Reading(standing, evidence, sum(row[1] for row in rows), is_refuted)


def _finished_stretches(steps: list[AuditStep], rows: list[Any]) -> list[stats.Stretch]:
    """Up to the first item with no final label. Disputes wait, and are often positives."""
    ends = [each.drawn for each in steps]
    reviewed: list[list[bool | None]] = [[] for _ in steps]
    draws: list[list[bool | None]] = [[] for _ in steps]
    for place, probability, label, _ in rows:
        drawn_at = bisect_right(ends, place)
        lowered_at = next((n for n, it in enumerate(steps) if probability >= it.k), len(steps))
        (reviewed[lowered_at] if lowered_at <= drawn_at else draws[drawn_at]).append(label)
    stretches = []
    for read, drawn in zip(reviewed, draws, strict=True):
        if None in read:
            break
        finished = [bool(each) for each in takewhile(lambda it: it is not None, drawn)]
        stretches.append(stats.Stretch(len(read), read.count(True), finished))
        if len(finished) < len(drawn):
            break
    return stretches
