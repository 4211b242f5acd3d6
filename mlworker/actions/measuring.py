"""Making a run of an LLM's or an imported machine's answers, so that it can route with a k."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.jobs.attempt import Attempt
from annotation.jobs.models import Job
from annotation.labelling.machines.models import Machine
from annotation.labelling.scores.models import ModelRun, TypeResult
from annotation.projects.models import Member
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types
from mlworker import engine
from mlworker.actions.results import type_result
from mlworker.actions.scoring import score_project
from mlworker.actions.starting import MEASURE, start_once
from mlworker.queries.examples import TrainingRow, training_rows
from mlworker.queries.machine_scores import confidence_in, independent_rows, said_by


@transaction.atomic
def start_measuring(machine: Machine, by: Member | None = None) -> Job:
    machine.project.lock()
    if not Machine.objects.filter(pk=machine.pk, is_hidden=False).exists():
        raise Refusal(f"“{machine}” is hidden or removed, so it cannot route.")
    return start_once(machine.project, MEASURE, {"machine": machine.pk}, by)


def measure_machine(attempt: Attempt) -> dict[str, Any]:
    run = attempt.project.runs.filter(job=attempt.job).first() or _new_run(attempt)
    if attempt.project.split_at:  # scoring would otherwise skip stage 1
        score_project(attempt, run, start=0.3, end=1.0)
    return {"run": run.pk}


def _new_run(attempt: Attempt) -> ModelRun:
    project = attempt.project
    machine = project.machines.filter(pk=attempt.arguments["machine"]).first()
    if machine is None:
        raise Refusal("That machine has been removed.")
    attempt.report(0, "Reading the labels")
    run = ModelRun(
        project=project,
        job=attempt.job,
        model=machine.name,
        seed=0,
        folds=1,
        is_trained=False,
        machine=machine,
        last_answer=machine.answers.aggregate(last=Max("pk"))["last"] or 0,
        created_by=attempt.job.created_by,
    )
    rows = training_rows(project)
    results = [
        _result(run, each, independent_rows(machine, each, rows)) for each in active_types(project)
    ]
    if not any(each.is_learnt for each in results):
        least = engine.MIN_PER_CLASS
        raise Refusal(
            f"“{machine}” has answered too few items that people have labelled. A question needs "
            f"{least} with its usual answer and {least} with any other, outside eval and under "
            "the current guideline. Label more, or have it answer what is labelled."
        )
    run.examples, run.finished_at = max(each.items for each in results), timezone.now()
    with attempt.writing():
        project.lock()
        if not machine.answers.filter(pk=run.last_answer).exists():
            raise Refusal(f"Answers of “{machine}” were taken back meanwhile. Measure it again.")
        run.save()
        TypeResult.objects.bulk_create(results)
    return run


def _result(run: ModelRun, question: PropositionType, rows: Sequence[TrainingRow]) -> TypeResult:
    """On the items that it answered: no other is ever covered."""
    spec, said = question.spec, said_by(run, question, "proposition__external_id")
    rows = [row for row in rows if row.id in said]
    labels = (row.labels[question.key] for row in rows)
    truth = [(YES if each else NO) if spec.is_binary else str(each) for each in labels]
    if not engine.has_enough(Counter(truth), spec.default):
        return type_result(run, None, question, spec, rows, None)
    p, options = np.array([said[it.id].p for it in rows]), [said[it.id].option for it in rows]
    scores = engine.OutOfFold(np.arange(len(rows)), np.array(truth) != spec.default, p, p)
    if spec.is_binary:
        return type_result(run, None, question, spec, rows, scores)
    scores = replace(
        scores,
        true_option=np.array(truth),
        option=np.array(options),
        confidence=np.zeros(len(rows)),
        probabilities=np.eye(len(spec.options))[[spec.ranks[each] for each in options]],
    )
    # How much it would dispute turns on its confidence, which comes from these same figures.
    first = type_result(run, None, question, spec, rows, scores)
    confidence = np.array([confidence_in(first, each) or 0.0 for each in options])
    result = type_result(run, None, question, spec, rows, replace(scores, confidence=confidence))
    result.options = {key: it | {"is_learnt": True} for key, it in result.options.items()}
    return result
