"""What a k would do to the queues."""

from collections import Counter
from dataclasses import dataclass, replace

from django.db.models import Case, Count, F, FilteredRelation, Q, Value, When

from annotation.labelling.models import Queue, State
from annotation.labelling.queries.heldout import SPLITS, Heldout, heldout_by_type
from annotation.labelling.queries.item_counts import items_in
from annotation.labelling.scores.models import ModelRun, TypeResult
from annotation.labelling.scores.queries import results_of
from mlworker.effort import hours_saved
from mlworker.queries.random_draws import is_annotated_in_full, is_unstarted
from mlworker.queries.reports import KChoice, TypeReport, pace_of, type_report

UNSCORED = "unscored"


@dataclass(frozen=True)
class QueueSizes:
    """What would be left in each queue, were the choice applied now."""

    annotate: int
    review: int
    hours_saved: float
    # Of those, how many would change from one queue to the other.
    moving: int


def queue_sizes(result: TypeResult, choice: KChoice, heldout: Heldout) -> QueueSizes | None:
    """Counted item by item, with the routing's own draws. None while any item lacks a score."""
    project = result.run.project
    left = items_in(project, splits=SPLITS, states=[State.WAITING, State.OPEN])
    scored = left.filter(type=result.type_id).alias(
        score=FilteredRelation("predictions", condition=Q(predictions__run=result.run_id))
    )
    in_full = is_annotated_in_full(project, result.type, project.audit_share)
    is_covered = Q(**{f"score__{choice.ensemble}__lt": choice.k})
    # Another machine's run has no score for what it did not answer.
    is_whole = not result.run.is_trained and result.run.scored_at is not None
    outcome = Case(
        When(~is_unstarted(), then=F("queue")),
        When(score__isnull=True, then=Value(Queue.ANNOTATE if is_whole else UNSCORED)),
        When(is_covered & ~in_full, then=Value(Queue.REVIEW)),
        default=Value(Queue.ANNOTATE),
    )
    after, moving = Counter[str](), 0
    for old, new, count in scored.values_list("queue", outcome).annotate(Count("id")):
        after[new] += count
        moving += count if old and old != new else 0
    # A proposition that was imported since has no item yet.
    if after[UNSCORED] or after.total() < heldout.unanswered:
        return None
    saved = hours_saved(after[Queue.REVIEW], pace_of(result))
    return QueueSizes(after[Queue.ANNOTATE], after[Queue.REVIEW], saved, moving)


def with_hours_saved(run: ModelRun) -> list[TypeReport]:
    """The run's reports, with the hours that each proposed k would save on what is left."""
    heldout, reports = heldout_by_type(run.project), []
    for result in results_of(run):
        report = type_report(result, run.project)
        choice = KChoice(report.key, report.k, report.ensemble)
        sizes = queue_sizes(result, choice, heldout[result.type_id]) if report.is_learnt else None
        reports.append(replace(report, hours_saved=sizes.hours_saved if sizes else None))
    return reports
