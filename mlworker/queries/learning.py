"""When stage 1 can end, and when training again would pay."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from annotation.corpus.models import Split
from annotation.labelling.models import State
from annotation.labelling.queries.heldout import Heldout
from annotation.labelling.scores.models import ModelRun, TypeResult
from annotation.labelling.scores.queries import finished_runs, results_of
from annotation.projects.models import Project
from mlworker.effort import Outlook, Pace, next_round, smooth_coverage
from mlworker.queries.examples import LabelCount
from mlworker.queries.reports import change_since, pace_of, type_report

# Training again is offered once the labels have grown by this factor, while the work that is left
# is at least this share of the labels.
RETRAIN_GROWTH = 2
FIRST_LABELS = 50  # after a run that had none
WORK_LEFT_SHARE = 0.25
MOST_POINTS = 12


@dataclass(frozen=True)
class CurvePoint:
    run: int
    propositions: int
    auc: dict[str, float | None]
    # What one heldout proposition would cost in stage 3, over all types.
    seconds: float


@dataclass(frozen=True)
class LearningCurve:
    model: str
    points: list[CurvePoint]
    # Training propositions that no round has taken.
    waiting: int
    # None until there are two points.
    outlook: Outlook | None

    @property
    def can_end(self) -> bool:
        return self.outlook is not None and not self.outlook.pays


@dataclass(frozen=True)
class RetrainingOffer:
    # In propositions, as the mean over the types.
    labelled: int
    learnt_from: int
    unanswered: int


def learning_curve(project: Project) -> LearningCurve | None:
    """A point for each size of dev at which the newest model was trained."""
    runs = list(finished_runs(project).filter(borrowed_from=None, heldout_examples=0))
    runs = [run for run in runs if run.is_trained and run.examples]
    runs = [run for run in runs if bool(run.stand_ins) == bool(runs[0].stand_ins)]
    # A run under another default, or with a column that is hidden now, learnt another task.
    runs = [run for run in runs if not any(map(change_since, results_of(run)))]
    if not runs:
        return None
    by_size = {run.examples: run for run in reversed(runs) if run.model == runs[0].model}
    # One pace for all points, so that the curve shows the model's gain and not the people's.
    paces = {result.type_id: pace_of(result) for result in results_of(runs[0])}
    points = [_point(by_size[size], paces) for size in sorted(by_size)[-MOST_POINTS:]]
    training = project.items.filter(split=Split.TRAINING, state=State.WAITING, type__in=paces)
    waiting = training.count() // max(len(paces), 1)
    outlook = None
    if len(points) > 1:
        outlook = next_round(
            [point.propositions for point in points],
            [point.seconds for point in points],
            best=_best_seconds(runs[0], paces),
            blind=project.overlap * sum(pace.annotate for pace in paces.values()),
            heldout=waiting + project.propositions.filter(split=Split.HELDOUT).count(),
        )
    return LearningCurve(runs[0].model, points, waiting, outlook)


def retraining_offer(
    run: ModelRun, labels: Sequence[LabelCount], heldout: Iterable[Heldout]
) -> RetrainingOffer | None:
    """`run` is the project's latest."""
    labelled = round(fmean(each.items for each in labels))
    unanswered = round(fmean(each.unanswered for each in heldout))
    growth = 1 if run.borrowed_from_id else RETRAIN_GROWTH
    if (
        labelled < (growth * run.examples or FIRST_LABELS)
        or unanswered < WORK_LEFT_SHARE * labelled
    ):
        return None
    return RetrainingOffer(labelled, run.examples, unanswered)


def _point(run: ModelRun, paces: dict[int, Pace]) -> CurvePoint:
    results = {result.type_id: result for result in results_of(run)}
    project = run.project
    seconds = sum(
        pace.seconds(_coverage(results.get(type_id), project.recall_target), project.audit_share)
        for type_id, pace in paces.items()
    )
    auc = {result.type.name: result.auc for result in results.values()}
    return CurvePoint(run.pk, run.examples, auc, seconds)


def _best_seconds(run: ModelRun, paces: dict[int, Pace]) -> float:
    """Under a model that covers every negative."""
    return sum(
        paces[each.type_id].seconds(
            1 - each.positives / max(each.items, 1), run.project.audit_share
        )
        for each in results_of(run)
    )


def _coverage(result: TypeResult | None, target: float) -> float:
    if result is not None and result.starter_tallies:
        return type_report(result, result.run.project).coverage
    if result is None or result.auc is None or not result.spec.default:
        return 0.0
    return smooth_coverage(result.auc, result.positives / result.items, target)
