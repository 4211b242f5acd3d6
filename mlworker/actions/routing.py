"""Applying k: dividing heldout among the annotators and into the two queues."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Q

from annotation.analyses.keeping import keep_readings
from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.corpus.models import Split
from annotation.jobs.attempt import Attempt
from annotation.jobs.models import Job
from annotation.labelling.outcome import MACHINE_SAYS_YES_FROM
from annotation.labelling.scores.models import Ensemble, ModelRun, Routing
from annotation.projects.models import Member, Project
from annotation.projects.queries import heldout_team
from annotation.quality.actions import update_counts
from annotation.quality.queries.audit import audit_reports
from annotation.questions.queries import active_types
from annotation.study.settings.actions import change_settings
from mlworker.actions.moving import Mover
from mlworker.actions.scoring import (
    check_usable,
    label_eval,
    make_heldout_items,
    over_heldout,
    score_project,
)
from mlworker.actions.starting import ROUTE, start_once
from mlworker.queries.reports import (
    KChoice,
    has_applied_run,
    learnt_results,
    proposed_choices,
)
from mlworker.queries.routing import hand_out_state

SCORING_SHARE = 0.8


@transaction.atomic
def set_targets(project: Project, targets: Mapping[str, Any], *, seen: str = "") -> None:
    """Change the recall target or the audit share, as part of choosing k."""
    project.lock()
    project.refresh_from_db()
    check_seen(seen, hand_out_state(project))
    if targets:
        change_settings(project, **targets)


@transaction.atomic
def start_routing(
    project: Project,
    run: ModelRun | None,
    choices: Sequence[KChoice] | None = None,
    by: Member | None = None,
    *,
    targets: Mapping[str, float] | None = None,
    seen: str = "",
) -> Job:
    """Route the chosen types' heldout items that nobody has started; by default at the proposed k.

    With no run, everything goes to the annotate queue. What the run has not scored is scored first.
    """
    set_targets(project, targets or {}, seen=seen)
    if run is not None:
        if run.project_id != project.pk:
            raise Refusal("There is no such run in this project.")
        check_usable(run)
    choices = proposed_choices(project, run) if choices is None else choices
    _check(project, run, choices)
    arguments = {
        "run": run and run.pk,
        "choices": [asdict(choice) for choice in choices],
        "audit_share": project.audit_share,
    }
    return start_once(project, ROUTE, arguments, by)


@transaction.atomic
def start_lowering_k(
    project: Project, key: str, by: Member | None = None, *, seen: str = ""
) -> Job:
    """Apply the lower k that the audit offers for one type."""
    project.lock()
    report = next((each for each in audit_reports(project) if each.key == key), None)
    if report is None or report.run is None or report.lower_k is None:
        raise Refusal("The audit has no lower k to offer for this question.")
    check_seen(seen, report.offer)
    if project.jobs.filter(kind=ROUTE, status__in=Job.ACTIVE).exists():
        raise Refusal("Heldout is being handed out. Look at the audit again once that has ended.")
    choice = KChoice(key, report.lower_k, report.ensemble)
    return start_routing(project, project.runs.get(pk=report.run), [choice], by)


def route(attempt: Attempt) -> dict[str, int]:
    """Scoring comes first, and moves nothing. Then one transaction decides.

    That transaction also moves the first chunk, which is all of a corpus of ordinary size. A
    larger one follows chunk by chunk, so that people label on meanwhile. From the decision on, the
    job cannot be cancelled, and after a crash it carries on.
    """
    project, job = attempt.project, attempt.job
    run = project.runs.filter(pk=attempt.arguments["run"]).first()
    if not job.routings.exists():
        _check_not_overtaken(job)
        if run is None:
            make_heldout_items(attempt)
        else:
            score_project(attempt, run, start=0.0, end=SCORING_SHARE)
    start = SCORING_SHARE if job.parts.exists() else 0.0
    size, done, mover = project.propositions.filter(split=Split.HELDOUT).count(), 0, Mover(job)

    def move(ids: Sequence[int]) -> None:
        nonlocal done
        if not (done or job.routings.exists()):
            project.refresh_from_db()
            _decide(job, run, [KChoice(**fields) for fields in attempt.arguments["choices"]])
        mover.move(ids[0], ids[-1])
        attempt.report(start + (1 - start) * done / max(size, done, 1), "Moving the items")
        done += len(ids)

    attempt.report(start, "Moving the items")
    over_heldout(attempt, move)
    update_counts(project)
    keep_readings(project)
    return {"moved": project.items.filter(routing__job=job).count()}


def _check(project: Project, run: ModelRun | None, choices: Sequence[KChoice]) -> None:
    keys = [choice.type for choice in choices]
    known = {each.key: each.spec for each in active_types(project)}
    if not keys or len(set(keys)) < len(keys) or not set(keys) <= set(known):
        raise Refusal(f"Choose k once for each of one or more questions: {', '.join(known)}.")
    learnt = learnt_results(run)
    for choice in choices:
        if not 0 <= choice.k < MACHINE_SAYS_YES_FROM:
            raise Refusal(f"k is from 0 to below 0.5, not {choice.k} ({choice.type}).")
        if choice.ensemble not in Ensemble.values:
            raise Refusal(f"The ensemble is mean or max, not “{choice.ensemble}”.")
        if choice.k and not known[choice.type].default:
            raise Refusal(
                f"The question {choice.type} has no default option, so nothing can be covered and "
                "its k can only be 0. Give it a default, then train again."
            )
        if choice.k and choice.type not in learnt:
            raise Refusal(
                f"This run has not learnt {choice.type} as it is asked now, so its k can only be 0."
            )
        if choice.k and learnt[choice.type].only_proposes:
            raise Refusal(f"This run has seen too few noes for {choice.type}, so its k is 0.")
        if choice.k and learnt[choice.type].is_unmeasured:
            raise Refusal(f"People have labelled too little of {choice.type}, so its k is 0.")
    if not heldout_team(project):
        raise Refusal("There is no annotator to give the work to. Invite one, or unpause one.")


def _check_not_overtaken(job: Job) -> None:
    """A job that was slow, or is tried again, must not undo a choice that was made after it."""
    keys = [choice["type"] for choice in job.arguments["choices"]]
    routings = Routing.objects.filter(type__project=job.project, type__key__in=keys)
    taken_back = Q(takes_back=True, created_at__gt=job.created_at)
    if routings.filter(Q(job__gt=job.pk) | taken_back).exists():
        raise Refusal(
            "Heldout was handed out or taken back after this was asked for, so nothing was "
            "moved. If you still mean it, apply it anew."
        )


def _decide(job: Job, run: ModelRun | None, choices: Sequence[KChoice]) -> None:
    project, learnt = job.project, learnt_results(run)
    _check(project, run, choices)
    _check_not_overtaken(job)
    if run is not None:
        check_usable(run)
    for choice in choices:
        proposition_type = project.types.get(key=choice.type)
        if choice.type in learnt and not has_applied_run(proposition_type):
            label_eval(learnt[choice.type], choice.ensemble, replace=True)
        job.routings.create(
            run=run if choice.type in learnt else None,
            type=proposition_type,
            k=choice.k,
            ensemble=choice.ensemble,
            audit_share=job.arguments.get("audit_share", project.audit_share),
            created_by=job.created_by,
        )
    Job.objects.filter(pk=job.pk).update(can_cancel=False)
