"""The machine's runs, the k that is in force, and the spans that it proposes."""

from django.db.models import Exists, Max, OuterRef, QuerySet

from annotation.common.errors import Refusal
from annotation.common.files.json_objects import Json
from annotation.corpus.models import Split
from annotation.labelling.models import Item
from annotation.labelling.scores.models import ModelRun, Prediction, Routing, TypeResult
from annotation.projects.models import Project


def finished_runs(project: Project) -> QuerySet[ModelRun]:
    """Newest first."""
    return project.runs.exclude(finished_at=None).order_by("-id")


def latest_run(project: Project) -> ModelRun | None:
    """The newest trained run that can still score."""
    return finished_runs(project).filter(pruned_at=None, is_trained=True).first()


def trained_run(project: Project) -> ModelRun:
    run = latest_run(project)
    if run is None:
        raise Refusal(f"“{project.name}” has no trained model yet. Train one first.")
    return run


def why_unusable(run: ModelRun) -> str:
    """Blank if the run may score, and be applied."""
    project = Project.objects.get(pk=run.project_id)
    if run.finished_at is None:
        return "This model has not finished training."
    if ModelRun.objects.filter(pk=run.pk, pruned_at__isnull=False).exists():
        return f"Run {run.pk} was pruned, so it can no longer score. Choose another."
    if predates_split(run, project) and not run.is_trained:
        return f"Run {run.pk} is older than the split, so eval may have set its k. Measure again."
    if predates_split(run, project):
        return f"Run {run.pk} is older than the split and may have seen eval. Train again."
    return ""


def results_of(run: ModelRun) -> list[TypeResult]:
    return list(run.results.filter(type__is_retired=False).select_related("type"))


def standing_routings(project: Project) -> QuerySet[Routing]:
    """Every k that was applied, and not taken back since."""
    taken_back = Routing.objects.filter(
        type=OuterRef("type"), takes_back=True, pk__gte=OuterRef("pk")
    )
    return Routing.objects.filter(~Exists(taken_back), type__project=project)


def current_routings(project: Project) -> dict[int, Routing]:
    """The k in force, by the id of each type that has one."""
    routings = standing_routings(project).filter(type__is_retired=False)
    newest = routings.values("type").annotate(newest=Max("id")).values("newest")
    current = Routing.objects.filter(pk__in=newest).select_related("run", "type").order_by("type")
    return {routing.type_id: routing for routing in current}


def routes_with(project: Project, runs: QuerySet[ModelRun]) -> bool:
    in_use = [each.run_id for each in current_routings(project).values() if each.run_id]
    return runs.filter(pk__in=in_use).exists()


def predates_split(run: ModelRun, project: Project) -> bool:
    """Such a run may have learnt from what is now eval. Skipping stage 1 sets no seed."""
    is_older = project.split_at is not None and run.created_at < project.split_at
    has_learnt_here = run.borrowed_from_id is None and run.examples > 0
    return is_older and project.split_seed is not None and has_learnt_here


def proposed_spans(item: Item) -> list[Json]:
    """None in the blind sets, whose answers must owe nothing to the machine."""
    if item.split != Split.HELDOUT or item.run_id is None:
        return []
    prediction = Prediction.objects.filter(item=item, run=item.run_id).first()
    return (prediction.spans or []) if prediction else []
