"""The machine's runs, what each made of each type, and the k that is in force."""

from dataclasses import dataclass

from django.db.models import F, Max, Q, QuerySet

from annotation.errors import Refusal
from annotation.models import (
    Dispute,
    Ensemble,
    ModelRun,
    Prediction,
    Project,
    PropositionType,
    Routing,
    Split,
    TypeResult,
)
from annotation.outcome import MACHINE_SAYS_YES_FROM
from annotation.stats import thresholds
from annotation.stats.effort import Pace, hours_saved, paper_pace
from annotation.stats.thresholds import Tally


@dataclass(frozen=True)
class TypeReport:
    """A run's out-of-fold figures for one type, and the k proposed at the project's target."""

    key: str
    name: str
    is_learnt: bool
    items: int
    positives: int
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None
    k: float
    ensemble: str
    coverage: float
    expected_recall: float
    recall_low: float
    # On the heldout items that the run scored; none if it has not.
    hours_saved: float | None
    # About how many more labels would allow a k above 0, and a lower limit at the target.
    labels_to_cover: int
    labels_to_confirm: int


def finished_runs(project: Project) -> QuerySet[ModelRun]:
    """Newest first."""
    return project.runs.exclude(finished_at=None).order_by("-id")


def latest_run(project: Project) -> ModelRun | None:
    """The newest run that can still score."""
    return finished_runs(project).filter(pruned_at=None).first()


def trained_run(project: Project) -> ModelRun:
    run = latest_run(project)
    if run is None:
        raise Refusal(f"“{project.name}” has no trained model yet. Train one first.")
    return run


def results_of(run: ModelRun) -> list[TypeResult]:
    return list(run.results.filter(type__is_retired=False).select_related("type"))


def type_reports(run: ModelRun) -> list[TypeReport]:
    return [type_report(result, run.project) for result in results_of(run)]


def type_report(result: TypeResult, project: Project) -> TypeReport:
    tallies = {ensemble: dev_tally(result, ensemble) for ensemble in Ensemble.values}
    proposal = thresholds.propose(tallies, project.recall_target)
    point, saved = proposal.point, None
    if below := result.heldout_below.get(proposal.ensemble):
        reviewed = below[thresholds.step_of(point.k)] * reviewed_share(project)
        saved = hours_saved(reviewed, pace_of(result))
    to_cover, to_confirm = (
        thresholds.labels_for(wanted, result.positives, result.items)
        for wanted in thresholds.positives_wanted(project.recall_target)
    )
    return TypeReport(
        key=result.type.key,
        name=result.type.name,
        is_learnt=result.is_learnt,
        items=result.items,
        positives=result.positives,
        precision=result.precision,
        recall=result.recall,
        f1=result.f1,
        auc=result.auc,
        k=point.k,
        ensemble=proposal.ensemble,
        coverage=point.coverage,
        expected_recall=point.recall,
        recall_low=point.recall_low,
        hours_saved=saved,
        labels_to_cover=to_cover,
        labels_to_confirm=to_confirm,
    )


def dev_tally(result: TypeResult, ensemble: str) -> Tally:
    return Tally(**result.tallies[ensemble]) if result.is_learnt else Tally.of([], [])


def eval_tally(result: TypeResult, ensemble: str) -> Tally:
    """The run's scores on gold. Where only the machine objects, the annotators' label counts.

    Leaving those items out until they are decided would leave out every miss of the machine's.
    """
    items = result.run.project.items.filter(split=Split.EVAL, type=result.type_id)
    labelled = items.filter(Q(label__isnull=False) | Q(dispute=Dispute.MACHINE))
    scored = Prediction.objects.filter(item__in=labelled, run=result.run_id)
    rows = list(scored.values_list("item__label", "item__probability", F(ensemble)))
    labels = [p < MACHINE_SAYS_YES_FROM if label is None else label for label, p, _ in rows]
    return Tally.of(labels, [score for *_, score in rows])


def pace_of(result: TypeResult) -> Pace:
    """The project's own pace, with the paper's ratio of review to annotation until it has both."""
    paper = paper_pace(result.type.key)
    annotate = result.annotate_seconds or paper.annotate
    return Pace(annotate, result.review_seconds or annotate * paper.review / paper.annotate)


def reviewed_share(project: Project) -> float:
    """The share of covered items that neither the audit nor the overlap takes."""
    return (1 - project.audit_share) * (1 - project.heldout_overlap_share)


def current_routings(project: Project) -> dict[int, Routing]:
    """The k in force, by the id of each type that has one."""
    routings = Routing.objects.filter(type__project=project, type__is_retired=False)
    newest = routings.values("type").annotate(newest=Max("id")).values("newest")
    current = Routing.objects.filter(pk__in=newest).select_related("run", "type").order_by("type")
    return {routing.type_id: routing for routing in current}


def has_applied_run(proposition_type: PropositionType) -> bool:
    return proposition_type.routings.exclude(run=None).exists()
