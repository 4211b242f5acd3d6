"""What finishing a question by audit would take and give, beside reviewing it."""

from dataclasses import dataclass

from annotation.common import seen
from annotation.labelling.audits import queries, stats
from annotation.labelling.audits.models import AuditStep
from annotation.labelling.audits.queries import AuditStanding
from annotation.labelling.models import Queue, State
from annotation.labelling.scores.models import Routing
from annotation.labelling.scores.queries import current_routings
from annotation.projects.models import Project
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types
from mlworker.effort import HOUR, Pace
from mlworker.queries.paces import current_paces

NO_DEFAULT = "It has no default answer, so nothing is covered."
NO_K = "Train the machine and apply k first."
NOTHING_LEFT = "No covered item is left that nobody has started."
TOO_SMALL = "An audit would take longer than reviewing the covered items."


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


def finish_outlooks(project: Project) -> list[FinishOutlook]:
    routings, paces = current_routings(project), current_paces(project)
    return [
        finish_outlook(each, routings.get(each.pk), paces[each.pk].pace)
        for each in active_types(project)
    ]


def finish_outlook(question: PropositionType, routing: Routing | None, pace: Pace) -> FinishOutlook:
    step = queries.latest_step(question)
    standing = queries.read_audit(question).standing if question.is_audited else None
    to_annotate, to_review = (
        queries.routed(question, State.OPEN, queue=queue).count()
        for queue in (Queue.ANNOTATE, Queue.REVIEW)
    )
    unseen = standing.held_back + standing.machine_labels if standing else 0
    seconds = to_annotate * pace.annotate + (to_review + unseen) * pace.review
    offers: list[AuditOffer | None] = [None, None]
    if not question.spec.default:
        why_not = NO_DEFAULT
    elif standing:
        why_not = ""
    elif routing is None or routing.run is None:
        why_not = NO_K
    elif not (scores := queries.scores_of(queries.auditable(question))).size:
        why_not = NOTHING_LEFT
    else:
        offers = _offers(question, scores, pace, seconds)
        why_not = "" if any(offers) else TOO_SMALL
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


def _offers(
    question: PropositionType, scores: stats.Floats, pace: Pace, seconds: float
) -> list[AuditOffer | None]:
    size, target = len(scores), question.project.recall_target
    # The fixed share leaves the annotate queue, and is among `scores`.
    fixed = queries.scores_of(queries.auditable(question).filter(queue=Queue.ANNOTATE))
    found = queries.positives_found(question) + queries.positives_to_come(question) - fixed.sum()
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
