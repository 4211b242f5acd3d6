"""Training: one job, whose folds and then whose scoring run as parts."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.jobs.attempt import Attempt
from annotation.jobs.models import Job
from annotation.labelling.scores.models import ModelRun, TypeResult
from annotation.projects.models import Member, Project
from annotation.questions.kinds import spec_of
from annotation.questions.queries import active_types
from annotation.questions.spec import Spec
from annotation.study.splits.actions import MAX_SEED
from mlworker import engine
from mlworker.actions.results import type_result
from mlworker.actions.runs import prune_abandoned
from mlworker.actions.scoring import score_project
from mlworker.actions.starting import TRAIN, TRAIN_FOLD, start_once
from mlworker.engine.questions import distinct_counts
from mlworker.engine.runs import written_whole
from mlworker.queries.examples import (
    LabelCount,
    TrainingRow,
    label_counts,
    question_of,
    training_rows,
    training_state,
)
from mlworker.queries.stand_ins import LABELLED, WRITTEN, stand_in_arguments, stand_in_rows
from mlworker.queries.starter import keys_known, keys_started

MAX_MODEL_NAME = 500
# For the progress bar: training on a proposition takes about as long as scoring this many,
# and loading the model as long as training on that many.
SCORED_PER_TRAINED, LOADING = 8, 200


class Sample(NamedTuple):
    rows: list[TrainingRow]
    specs: dict[str, Spec]


@transaction.atomic
def start_training(
    project: Project,
    model: str = "default",
    seed: int = 0,
    by: Member | None = None,
    *,
    score: bool = True,
    machine: str = "",
    written: bool = False,
    seen: str = "",
) -> Job:
    """Train a new run and, unless it is only for the learning curve, score eval and heldout.

    `by` is none on the command line, whose user owns the server. It also learns from the stand-ins
    that are asked for: the labels of the `machine` of that name, and the `written` examples.
    """
    project.lock()
    project.refresh_from_db()
    check_seen(seen, training_state(project))
    model = model.strip()
    _check_request(model, seed, by)
    counts = label_counts(project)
    if not (stand_ins := stand_in_arguments(project, machine, written)):
        _check_labels(project, model, counts)
    # Scoring would skip stage 1, which a project with no labels has yet to decide on.
    score = score and (project.split_at is not None or any(each.items for each in counts))
    job = start_once(
        project, TRAIN, {"model": model, "seed": seed, "score": score, **stand_ins}, by
    )
    project.runs.get_or_create(job=job, defaults={"model": model, "seed": seed, "created_by": by})
    return job


def may_name_models(member: Member | None) -> bool:
    """A hub name or a folder makes the server fetch or read files, so it takes a site admin."""
    return member is None or (member.user is not None and member.user.is_superuser)


def train(attempt: Attempt) -> dict[str, Any]:
    run = attempt.project.runs.get(job=attempt.job)
    if run.pruned_at is not None:
        raise Refusal(f"Run {run.pk} was pruned, so it cannot be resumed. Train again.")
    attempt.report(attempt.job.progress, "Reading the labels")
    sample = _stored_sample(run)
    rows = sample.rows
    own = sum(not row.stand_in for row in rows)
    to_score = attempt.project.propositions.count() - own if attempt.arguments["score"] else 0
    share = (len(rows) + LOADING) / (len(rows) + LOADING + to_score / SCORED_PER_TRAINED)
    _finish(attempt, run, sample, share)
    if attempt.arguments["score"]:
        score_project(attempt, run, start=share, end=1.0)
    return {"run": run.pk}


def train_within(attempt: Attempt, model: str, share: float) -> None:
    """Train a run as the first `share` of another job. Returns only when it is finished."""
    job = attempt.job
    with attempt.writing():
        run, _ = attempt.project.runs.get_or_create(
            job=job,
            pruned_at=None,
            defaults={"model": model, "seed": 0, "created_by": job.created_by},
        )
    _finish(attempt, run, _stored_sample(run), share)


def _finish(attempt: Attempt, run: ModelRun, sample: Sample, share: float) -> None:
    if run.finished_at is None:
        _train_folds(attempt, run, sample, share)
        _store_results(attempt, run, sample)
        prune_abandoned(run)


def train_fold(attempt: Attempt) -> None:
    run, fold = attempt.project.runs.get(pk=attempt.arguments["run"]), attempt.arguments["fold"]
    message = f"Training fold {fold + 1} of {run.folds}"
    attempt.report(0, message)
    engine.train_fold(run.folder, fold, lambda done: attempt.report(done, message))


def _check_request(model: str, seed: int, by: Member | None) -> None:
    if not 0 < len(model) <= MAX_MODEL_NAME or not model.isprintable():
        raise Refusal(f"A model's name takes 1 to {MAX_MODEL_NAME} printable characters.")
    if model not in engine.PRESETS and not may_name_models(by):
        raise Refusal(
            "Only a site admin may name a hub model or a server folder. "
            f"Choose one of {', '.join(engine.PRESETS)}."
        )
    if not 0 <= seed <= MAX_SEED:
        raise Refusal(f"A seed is a whole number from 0 to {MAX_SEED:,}.")


def _check_labels(project: Project, model: str, counts: Sequence[LabelCount]) -> None:
    if not any(each.can_learn for each in counts) and not keys_started(project, model):
        lack = "The starter reads only English, and this corpus is not all English. "
        least = engine.MIN_PER_CLASS
        are_rare = all(it.type.spec.default and 2 * it.positives <= it.items for it in counts)
        what = "positives" if are_rare else "labels"
        raise Refusal(
            f"{lack if keys_known(project, model) else ''}"
            f"Too few {what} to train: a question needs {least} different propositions with its "
            f"usual answer, such as no, and {least} with any other, outside eval. So far: "
            f"{'; '.join(map(_so_far, counts))}. Label or import more, then train again."
        )


def _so_far(count: LabelCount) -> str:
    spec, counts = count.type.spec, count.by_option
    usual = spec.default or max(spec.ranks, key=counts.__getitem__)
    others = f"{count.items - counts[usual]:,} {'yes' if spec.is_binary else 'other'}"
    return f"{count.type.name} {others}, {counts[usual]:,} {spec.name_of(usual)}"


def _stored_sample(run: ModelRun) -> Sample:
    """As things stood at the first attempt, so that a resumed run learns the same."""
    folder, types = run.folder / "sample", active_types(run.project)
    if not folder.is_dir():
        rows = training_rows(run.project)
        rows += stand_in_rows(run.project, run.job.arguments if run.job else {}, rows)
        examples = [row.as_example() for row in rows]
        questions = {each: question_of(each.key, each.spec) for each in types}
        counts = [LabelCount(t, distinct_counts(q, examples)) for t, q in questions.items()]
        _check_labels(run.project, run.model, counts)
        definitions = {each.key: [each.kind, each.definition] for each in types}
        with written_whole(folder) as partial:
            (partial / "rows.json").write_text(json.dumps([asdict(row) for row in rows]))
            (partial / "questions.json").write_text(json.dumps(definitions))
    specs = {each.key: each.spec for each in types}
    if (stored := folder / "questions.json").is_file():
        specs = {key: spec_of(*each) for key, each in json.loads(stored.read_text()).items()}
    rows = [TrainingRow(**fields) for fields in json.loads((folder / "rows.json").read_text())]
    return Sample(rows, specs)


def _train_folds(attempt: Attempt, run: ModelRun, sample: Sample, share: float) -> None:
    """Returns only when every fold is there."""
    examples = [row.as_example() for row in sample.rows]
    started = keys_started(run.project, run.model)
    questions = [
        replace(question_of(key, spec), may_start=key in started)
        for key, spec in sample.specs.items()
    ]
    preparing, folds, _ = (share * step for step in engine.recipe_for(run.model).step_shares)
    plan = engine.prepare_run(
        run.folder,
        examples,
        [each for each in questions if each.may_start or engine.can_learn(each, examples)],
        model=run.model,
        seed=run.seed,
        folds=run.folds,
        progress=lambda done: attempt.report(done * preparing, "Preparing the model"),
    )
    if missing := sorted(set(range(plan.folds)) - set(engine.finished_folds(run.folder))):
        attempt.report(preparing, "Waiting for the folds")
        parts = [{"run": run.pk, "fold": fold} for fold in missing]
        attempt.split_into_parts(TRAIN_FOLD, parts, folds)
    attempt.report(preparing + folds, "Calibrating the folds")


def _store_results(attempt: Attempt, run: ModelRun, sample: Sample) -> None:
    out_of_fold, plan = engine.finish_run(run.folder), engine.read_run(run.folder)
    rows, specs = sample
    run.machine_labelled = sum(row.stand_in == LABELLED for row in rows)
    run.model_written = sum(row.stand_in == WRITTEN for row in rows)
    results = [
        type_result(
            run, plan, each, specs.get(each.key, each.spec), rows, out_of_fold.get(each.key)
        )
        for each in active_types(run.project)
    ]
    run.examples, run.heldout_examples = (
        len(rows) - run.stand_ins,
        sum(row.is_heldout for row in rows),
    )
    run.revision, run.versions, run.columns = plan.revision, plan.versions, list(plan.context)
    run.finished_at = timezone.now()
    run.seconds = (run.finished_at - (attempt.job.started_at or run.created_at)).total_seconds()
    with attempt.writing():
        TypeResult.objects.bulk_create(results)
        run.save()
