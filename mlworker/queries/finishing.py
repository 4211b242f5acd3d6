"""What finishing a question by audit would take and give, beside reviewing it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Case, Q, QuerySet, When

from annotation.common import seen
from annotation.common.prepared import prepared
from annotation.labelling.audits import queries, stats
from annotation.labelling.audits.models import AuditStep
from annotation.labelling.audits.queries import AuditStanding
from annotation.labelling.models import RANK_RANGE, Item, Queue, State
from annotation.labelling.queries.heldout import Heldout, heldout_by_type
from annotation.labelling.scores.models import Routing
from annotation.labelling.scores.queries import current_routings
from annotation.projects.models import Member, Project
from annotation.questions.models import PropositionType
from mlworker.effort import HOUR, Pace
from mlworker.queries.paces import current_paces

NO_DEFAULT = "It has no default answer, so nothing is covered."
NO_K = "Train the machine and apply k first."
NOTHING_LEFT = "No covered item is left that nobody has started."
TOO_SMALL = "An audit would take longer than reviewing the covered items."
# An offer reads a queue's scores in full up to the first size, and else about the second.
MOST_READ, SAMPLE = 3000, 1500
COLUMNS = ("probability", Case(When(queries.AUDITABLE, then=1), default=0))


@dataclass(frozen=True)
class AuditOffer:
    """One way to audit. The figures are expectations, and only the audit's own limit is sure."""

    is_blind: bool
    # Covered items that score this or more are reviewed all the same.
    k: float
    reviews: int
    draws: int
    machine_labels: int
    # All of the question's open work in heldout, without the adjudicator's.
    hours: float
    draw_cost: float
    guarantee: str


@dataclass(frozen=True)
class FinishOutlook:
    """How a question with a default answer is to be finished."""

    key: str
    name: str
    # "review" or "audit".
    finish: str
    # All of the question's open work in heldout, if every covered item is reviewed.
    review_hours: float
    # With the sample on review pages, and annotated blind. None where that would save nothing.
    offer: AuditOffer | None
    blind_offer: AuditOffer | None
    # Blank if there is an offer, or an audit.
    why_not: str
    standing: AuditStanding | None
    # Why its last audit ended, if one did.
    ended: str
    seen: str


def finish_outlooks(
    project: Project, heldout: dict[int, Heldout] | None = None
) -> list[FinishOutlook]:
    routings, paces = current_routings(project), current_paces(project)
    return [
        finish_outlook(each, routings.get(pk), paces[pk].pace)
        for pk, each in (heldout or heldout_by_type(project)).items()
    ]


def finish_outlook(left: Heldout, routing: Routing | None, pace: Pace) -> FinishOutlook:
    question = left.type
    step = queries.latest_step(question)
    standing = queries.read_audit(question).standing if question.is_audited else None
    to_annotate, to_review = left.annotate.open, left.review.open
    unseen = standing.held_back + standing.machine_labels if standing else 0
    seconds = to_annotate * pace.annotate + (to_review + unseen) * pace.review
    offers: list[AuditOffer | None] = [None, None]
    if not question.spec.default:
        why_not = NO_DEFAULT
    elif standing:
        why_not = ""
    elif routing is None or routing.run is None:
        why_not = NO_K
    else:
        covered, _ = _open_scores(question, Queue.REVIEW, to_review)
        fixed, expected = _open_scores(question, Queue.ANNOTATE, to_annotate)
        if covered.size or fixed.size:
            offers = _offers(question, covered, fixed, expected, pace, seconds)
            why_not = "" if any(offers) else TOO_SMALL
        else:
            why_not = NOTHING_LEFT
    return FinishOutlook(
        key=question.key,
        name=question.name,
        finish="audit" if standing else "review",
        review_hours=seconds / HOUR,
        offer=offers[0],
        blind_offer=offers[1],
        why_not=why_not,
        standing=standing,
        ended=step.reason if step else "",
        seen=seen.fingerprint(finish_state(question)),
    )


def finish_state(question: PropositionType) -> seen.State:
    turns = question.audit_steps.filter(kind__in=[AuditStep.Kind.CHOSEN, AuditStep.Kind.ENDED])
    return {
        "how the question is finished": [turns.count()],
        "the recall target": f"{question.project.recall_target * 100:g}%",
    }


def guarantee(target: float, is_blind: bool = False) -> str:
    return (
        f"With 95% confidence, heldout keeps at least {target * 100:g}% of the positives that "
        f"{queries.standard_of(is_blind)} would find."
    )


def _open_scores(question: PropositionType, queue: Queue, size: int) -> tuple[stats.Floats, float]:
    """Of a queue's `size` open items: the auditable ones' scores, and the sum of all scores.

    A long queue is judged by its far end, which is a random sample since the order of work is.
    """
    found: list[Any] = []
    if size > MOST_READ:
        end = int(RANK_RANGE * (1 - SAMPLE / size))
        for is_owned in (False, True):
            found += _far_end(question.project_id, question.pk, queue, end, is_owned=is_owned)
    if len(found) > SAMPLE / 2:
        rows = np.array(found, float)
        copies = np.diff(np.arange(len(found) + 1) * size // len(found))
    else:
        found = list(queries.routed(question, State.OPEN, queue=queue).values_list(*COLUMNS))
        rows = np.array(found, float).reshape(-1, 2)
        copies = np.ones(len(rows), int)
    scores, is_auditable = rows[:, 0], rows[:, 1] == 1
    return scores[is_auditable].repeat(copies[is_auditable]), float(np.nansum(scores * copies))


@prepared
def _far_end(
    project_id: int, type_id: int, queue: Queue, rank: int, *, is_owned: bool
) -> QuerySet[Item, tuple[Any, ...]]:
    free = Item.objects.filter(type=type_id, queue=queue, unassigned__gt=0, rank__gte=rank)
    # Naming the owners keeps each search on the index of free items.
    people = Member.objects.filter(project=project_id).values("pk")
    return free.filter(Q(owner__in=people) if is_owned else Q(owner=None)).values_list(*COLUMNS)


def _offers(
    question: PropositionType,
    covered: stats.Floats,
    fixed: stats.Floats,
    expected: float,
    pace: Pace,
    seconds: float,
) -> list[AuditOffer | None]:
    """`fixed` is the audit's fixed share, which would leave the annotate queue, and `expected`
    the positives among all of that queue's open items."""
    scores = np.concatenate([covered, fixed])
    size, target = len(scores), question.project.recall_target
    expected += queries.positives_to_come(question, [State.DISPUTED]) - fixed.sum()
    found = queries.positives_found(question) + expected
    in_full = len(fixed)
    other_work = seconds - in_full * pace.annotate - (size - in_full) * pace.review

    def offer(is_blind: bool) -> AuditOffer | None:
        cost = pace.annotate / pace.review if is_blind else 1.0
        plan = stats.plan(stats.Evidence([], size), scores, 0, found, target, cost)
        return plan and AuditOffer(
            is_blind=is_blind,
            k=plan.k,
            reviews=plan.reviews,
            draws=plan.draws,
            machine_labels=size - plan.reviews - plan.draws,
            hours=(other_work + plan.cost * pace.review) / HOUR,
            draw_cost=cost,
            guarantee=guarantee(target, is_blind),
        )

    return [offer(False), offer(True)]
