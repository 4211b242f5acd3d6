"""Borrowing another project's run, and pruning old ones."""

import shutil
from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.jobs.models import Job
from annotation.labelling.scores.fit import keys_between
from annotation.labelling.scores.models import ModelRun, TypeResult
from annotation.labelling.scores.queries import current_routings
from annotation.projects.models import Member
from annotation.projects.queries import memberships
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types
from annotation.questions.spec import Spec
from mlworker.actions.starting import SCORE, start_once
from mlworker.queries.columns import among, readable_columns
from mlworker.queries.examples import training_state
from mlworker.queries.reports import figures_of, learnt_results

SHARED_FIELDS = ("model", "seed", "folder_name", "examples", "folds", "revision", "versions")


def borrowable_runs(member: Member) -> QuerySet[ModelRun]:
    """The runs trained in the other projects that this person belongs to."""
    others = [each.project_id for each in memberships(member.user)] if member.user else []
    runs = ModelRun.objects.filter(
        project__in=others, borrowed_from=None, pruned_at=None, is_trained=True
    )
    usable = runs.exclude(project=member.project).exclude(finished_at=None)
    return usable.select_related("project").order_by("project__name", "-id")


@transaction.atomic
def borrow_run(member: Member, run_id: int, *, seen: str = "") -> Job:
    """Start from another project's model, and score this project with it."""
    project = member.project
    project.lock()
    project.refresh_from_db()
    check_seen(seen, training_state(project))
    source = borrowable_runs(member).select_for_update(of=["self"]).filter(pk=run_id).first()
    if source is None:
        raise Refusal("There is no such model in the other projects that you belong to.")
    learnt = learnt_results(source)
    matches = {
        each: keys
        for each in active_types(project)
        if each.key in learnt and (keys := _keys_for(learnt[each.key], each.spec))
    }
    if not matches:
        raise Refusal(
            f"That model has learnt none of this project's questions: it knows {', '.join(learnt)}."
            " A question must have the same key, kind and default here, and all of its options."
        )
    run = project.runs.create(
        **{field: getattr(source, field) for field in SHARED_FIELDS},
        columns=among(source.columns, readable_columns(project)),
        borrowed_from=source,
        created_by=member,
        finished_at=timezone.now(),
    )
    for each, keys in matches.items():
        _borrow_result(run, each, learnt[each.key], keys)
    run.job = start_once(project, SCORE, {"run": run.pk}, member)
    run.save(update_fields=["job"])
    return run.job


def _keys_for(result: TypeResult, ours: Spec) -> dict[str, str] | None:
    """By the names that its options have there now, or else had when it was trained."""
    then, now = result.spec, result.type.spec
    named = {each.key: each for each in (*now.options, *now.span_labels)}
    renamed = replace(
        then,
        options=tuple(named.get(each.key, each) for each in then.options),
        span_labels=tuple(named.get(each.key, each) for each in then.span_labels),
    )
    return keys_between(renamed, ours) or keys_between(then, ours)


def _borrow_result(
    run: ModelRun, of_type: PropositionType, theirs: TypeResult, keys: dict[str, str]
) -> None:
    """The other project's out-of-fold figures, without its people's pace."""
    ours, known = of_type.spec, set(keys.values())
    result = TypeResult(run=run, type=of_type, own_keys=keys, **figures_of(theirs))
    result.is_learnt, result.tallies = True, theirs.tallies
    result.is_started, result.starter_tallies = theirs.is_started, theirs.starter_tallies
    result.options = {keys[key]: figures for key, figures in theirs.options.items()}
    result.spec = replace(
        ours,
        options=tuple(each for each in ours.options if each.key in known),
        span_labels=tuple(each for each in ours.span_labels if each.key in known),
    )
    result.save()


@transaction.atomic
def prune_run(run: ModelRun) -> None:
    """Delete a run's files. Its figures and predictions stay, because labels cite them."""
    project = run.project
    project.lock()
    if any(routing.run_id == run.pk for routing in current_routings(project).values()):
        raise Refusal(f"Run {run.pk} is in use. Apply another run's k before you prune it.")
    active = project.jobs.filter(status__in=Job.ACTIVE)
    if any(job.pk == run.job_id or job.arguments.get("run") == run.pk for job in active):
        raise Refusal(f"A job is working with run {run.pk}. Let it finish, or cancel it.")
    project.runs.filter(pk=run.pk, pruned_at=None).update(pruned_at=timezone.now())
    if not ModelRun.objects.filter(folder_name=run.folder_name, pruned_at=None).exists():
        transaction.on_commit(lambda: shutil.rmtree(run.folder, ignore_errors=True))


@transaction.atomic
def prune_abandoned(newer: ModelRun) -> None:
    """Failed and cancelled trainings are kept for resuming, until a newer one has finished."""
    stopped = [Job.Status.FAILED, Job.Status.CANCELLED]
    newer.project.lock()
    older = newer.project.runs.filter(pk__lt=newer.pk, finished_at=None, pruned_at=None)
    for run in older.filter(job__status__in=stopped):
        prune_run(run)
