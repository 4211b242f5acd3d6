"""The hours of the three ways to finish a study, question by question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotation.analyses.queries.samples import QuestionSample, samples_of
from annotation.labelling.audits import stats
from annotation.labelling.queries.heldout import Heldout, heldout_by_type
from annotation.labelling.scores.models import TypeResult
from annotation.labelling.scores.queries import current_routings, latest_run
from annotation.projects.models import Project
from mlworker.effort import HOUR, Pace
from mlworker.queries.finishing import FinishOutlook, finish_outlook
from mlworker.queries.paces import current_paces
from mlworker.queries.reports import learnt_results, type_report
from mlworker.queries.sample_plans import QuestionPlan, plan_sample

# Of each share in the whole corpus.
USUAL_HALF_WIDTH = 0.03


@dataclass(frozen=True)
class Ways:
    """In seconds of annotators' work. Review and audit are of heldout, and leave out stage 1."""

    sample: QuestionSample
    outlook: FinishOutlook
    review: float
    # None where nothing can be said yet. Where an audit would not pay, it is `review`.
    audit: float | None
    plan: QuestionPlan
    is_own_pace: bool
    # No model has learnt the question, so `review` is for annotating every item.
    is_unaided: bool

    @property
    def estimate(self) -> float:
        return self.plan.seconds + self.plan.seconds_owed


def ways_to_finish(project: Project) -> list[Ways]:
    samples, paces, heldout = samples_of(project), current_paces(project), heldout_by_type(project)
    routings, learnt = current_routings(project), learnt_results(latest_run(project))
    ways = []
    plans = plan_sample(samples, paces, half_width=USUAL_HALF_WIDTH)
    for sample, plan in zip(samples, plans, strict=True):
        question = sample.type
        (pace, is_own), left = paces[question.pk], heldout[question.pk]
        routing, result = routings.get(question.pk), learnt.get(question.key)
        outlook = finish_outlook(left, routing, pace)
        audit: float | None
        if routing and (routing.run or not result):
            review, audit = _as_handed_out(outlook, left, pace)
        elif result and question.spec.default:
            review, audit = _as_proposed(sample, result, left, pace)
        else:
            review = left.unanswered * pace.annotate
            audit = None if question.spec.default else review
        is_unaided = bool(question.spec.default) and not (result or (routing and routing.run))
        ways.append(Ways(sample, outlook, review, audit, plan, is_own, is_unaided))
    return ways


def total_seconds(ways: Sequence[Ways]) -> dict[str, float | None]:
    """A question that cannot be audited yet is reviewed."""
    audits = [each.review if each.audit is None else each.audit for each in ways]
    is_known = any(each.audit is not None and each.sample.type.spec.default for each in ways)
    return {
        "review": sum(each.review for each in ways),
        "audit": sum(audits) if is_known else None,
        "estimate": sum(each.estimate for each in ways),
    }


def _as_handed_out(outlook: FinishOutlook, left: Heldout, pace: Pace) -> tuple[float, float]:
    """What was imported since is taken to divide between the queues as the rest did."""
    offer, waiting, unseen = outlook.offer, left.waiting, left.held_back + left.machine_labels
    covered = (left.review.total + unseen) / max(left.total - left.imported - waiting, 1)
    review = (left.annotate.open + waiting * (1 - covered)) * pace.annotate
    review += (left.review.open + unseen + waiting * covered) * pace.review
    saved = (outlook.review_hours - offer.hours) * HOUR if offer else unseen * pace.review
    return review, review - saved


def _as_proposed(
    sample: QuestionSample, result: TypeResult, left: Heldout, pace: Pace
) -> tuple[float, float | None]:
    """At the k that the latest run proposes."""
    project, spec = sample.type.project, sample.type.spec
    report, scores, size = type_report(result, project), sample.scores, left.unanswered
    if scores is None or not size or not len(scores := scores[sample.labels < 0]):
        review = size * pace.seconds(report.coverage, project.audit_share)
        return review, None if size and report.k else review
    positive = scores if scores.ndim == 1 else 1 - scores[:, spec.ranks[spec.default]]
    # Stage 1's unlabelled propositions are among these, and are like heldout's.
    positive = positive[np.linspace(0, len(positive) - 1, size).astype(int)].astype(float)
    covered = positive[positive < report.k]
    review = size * pace.seconds(len(covered) / size, project.audit_share)
    found, evidence = positive.sum() - covered.sum(), stats.Evidence([], len(covered))
    plan = stats.plan(evidence, covered, 0, found, project.recall_target)
    if plan is None:
        return review, review
    return review, min(review, (size - len(covered)) * pace.annotate + plan.cost * pace.review)
