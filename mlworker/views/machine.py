"""The machine's home page: training, and where stages 2 and 3 stand."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.common.charts import Chart, Series, line_chart
from annotation.common.errors import Refusal
from annotation.common.pages.forms import posted, refusals_on
from annotation.common.pages.returning import back
from annotation.jobs.models import Job
from annotation.labelling.audits.actions import JOB_KIND as AUDIT
from annotation.labelling.queries.heldout import heldout_by_type
from annotation.labelling.scores.models import ModelRun
from annotation.labelling.scores.queries import current_routings, latest_run, why_unusable
from annotation.labelling.scores.thresholds import (
    labels_for,
    positives_wanted,
)
from annotation.projects.access import (
    READERS,
    project_button,
    project_form,
    project_page,
)
from annotation.projects.models import Member, Project, Role
from annotation.quality.queries.audit import AUDITED_FROM, audit_reports
from annotation.questions.kinds import KINDS
from annotation.questions.queries import active_types
from annotation.study.splits.actions import end_stage_one
from annotation.study.splits.queries import stage_one_ending
from mlworker import engine
from mlworker.actions.finishing import choose_finish
from mlworker.actions.routing import start_lowering_k, start_routing
from mlworker.actions.runs import borrow_run, borrowable_runs
from mlworker.actions.starting import MEASURE, ROUTE, SCORE, TRAIN
from mlworker.actions.taking_back import take_back_hand_out
from mlworker.actions.training import start_training
from mlworker.queries.columns import readable_columns
from mlworker.queries.examples import LabelCount, label_counts, training_state
from mlworker.queries.finishing import finish_outlooks
from mlworker.queries.learning import LearningCurve, learning_curve, retraining_offer
from mlworker.queries.reports import type_reports
from mlworker.queries.routing import (
    hand_out_state,
    has_answers,
    only_skipped_stage_one,
    to_hand_out,
)
from mlworker.queries.starter import keys_known
from mlworker.views.forms import TrainForm


@project_form(Role.ADMIN)
def machine(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    run = latest_run(project)
    initial, training = _same_model(run.model) if run else None, training_state(project)
    if initial and run:
        initial |= _same_stand_ins(run)
    form = TrainForm(member, posted(request), initial=initial, state=training)
    if form.is_valid():
        chosen = form.cleaned_data
        with refusals_on(form):
            start_training(
                project,
                chosen["model"],
                chosen["seed"],
                member,
                score=not chosen["curve_only"],
                machine=chosen.get("machine", ""),
                written=chosen.get("written", False),
                seen=chosen["seen"],
            )
            # A browser would keep the form's #train, and scroll past the job's progress.
            return redirect(f"{request.path}#main")
    heldout, labels = heldout_by_type(project), label_counts(project)
    routings, curve = current_routings(project), learning_curve(project)
    readiness = [_readiness(each, project.recall_target) for each in labels]
    known = keys_known(project, "default")
    skipped_stage_one = only_skipped_stage_one(project)
    context = {
        "form": form,
        "state": hand_out_state(project),
        "training": training,
        "skipped_stage_one": skipped_stage_one,
        "can_take_back": (routings or skipped_stage_one) and not has_answers(project),
        "run_in_use": max((each.run_id for each in routings.values() if each.run_id), default=None),
        "unusable": run and why_unusable(run),
        "jobs": jobs_to_show(project),
        "run": run,
        **results_context(run),
        "is_applied": run and any(each.run_id == run.pk for each in routings.values()),
        "labels": readiness,
        "can_train": known or any(each.can_learn for each in labels),
        "known": known,
        "has_labels": any(each.items for each in labels),
        "columns": readable_columns(project)
        if any(not it.type.spec.is_binary for it in labels)
        else None,
        "queues": [(heldout[pk], routings.get(pk)) for pk in heldout] if routings else [],
        "waiting": to_hand_out(project, heldout.values()),
        "unanswered": sum(each.unanswered for each in heldout.values()),
        "retraining": run and retraining_offer(run, labels, heldout.values()),
        "audits": audit_reports(project, heldout),
        "worths": [each for each in labels if each.worth not in (None, each.positives)],
        "curve": curve,
        "ending": stage_one_ending(project),
        "chart": learning_chart(curve) if curve and curve.outlook else None,
        "borrowable": borrowable_runs(member)[:50],
    }
    return render(request, "mlworker/machine.html", context)


@project_page(*READERS)
def audit(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    specs = {each.key: each.spec for each in active_types(project) if each.spec.default}
    heldout = heldout_by_type(project)
    reports = audit_reports(project, heldout)
    outlooks = {it.key: it for it in finish_outlooks(project, heldout)}
    context = {
        "audits": reports,
        "cards": [(each, outlooks[each.key]) for each in reports],
        "by_audit": sum(each.standing is not None for each in outlooks.values()),
        "audited_from": AUDITED_FROM,
        "jobs": jobs_to_show(project),
        # A no needs no naming.
        "defaults": {
            key: "" if it.is_binary else it.name_of(it.default) for key, it in specs.items()
        },
    }
    return render(request, "mlworker/audit.html", context)


@project_button(Role.ADMIN)
def lower_k(request: HttpRequest, member: Member) -> HttpResponse:
    start_lowering_k(member.project, request.POST.get("type", ""), member, seen=_seen(request))
    return redirect("machine-audit", member.project.slug)


@project_button(Role.ADMIN)
def finish(request: HttpRequest, member: Member) -> HttpResponse:
    key, way = (request.POST.get(name, "") for name in ("type", "finish"))
    way, is_blind = ("audit", True) if way == "blind" else (way, False)
    choose_finish(member.project, key, way, member, is_blind=is_blind, seen=_seen(request))
    return back(request, "machine-audit", member.project.slug)


@project_button(Role.ADMIN)
def borrow(request: HttpRequest, member: Member) -> HttpResponse:
    offered = {str(run.pk): run.pk for run in borrowable_runs(member)}
    if (run_id := offered.get(request.POST.get("run", ""))) is None:
        raise Refusal("Choose one of the models in the list.")
    borrow_run(member, run_id, seen=_seen(request))
    return redirect("machine", member.project.slug)


@project_button(Role.ADMIN)
def hand_out_unaided(request: HttpRequest, member: Member) -> HttpResponse:
    start_routing(member.project, None, by=member, seen=_seen(request))
    return redirect("machine", member.project.slug)


@project_button(Role.ADMIN)
def take_back(request: HttpRequest, member: Member) -> HttpResponse:
    count = take_back_hand_out(member.project, member, seen=_seen(request))
    if count:
        messages.success(request, f"{count:,} items were taken back, and are in no queue.")
    if member.project.split_at is None:
        messages.success(request, "The corpus can now be split for stage 1.")
    return redirect("machine", member.project.slug)


@project_button(Role.ADMIN)
def end_stage(request: HttpRequest, member: Member) -> HttpResponse:
    moved = end_stage_one(member.project, seen=_seen(request))
    messages.success(request, f"{moved:,} propositions moved to heldout, and eval is open.")
    return back(request, "machine", member.project.slug)


def results_context(run: ModelRun | None) -> dict[str, Any]:
    """For results.html."""
    if run is None:
        return {}
    reports = type_reports(run)
    return {
        "reports": reports,
        "with_default": [each for each in reports if each.default],
        "on_starters_k": any(each.has_starters_k for each in reports),
        "with_options": [each for each in reports if not KINDS[each.kind].is_binary],
    }


def jobs_to_show(project: Project) -> list[Job]:
    """Those under way or, failing that, the last one if it did not finish."""
    jobs = project.jobs.filter(kind__in=[TRAIN, SCORE, ROUTE, MEASURE, AUDIT]).order_by("id")
    active = list(jobs.filter(status__in=Job.ACTIVE))
    last = jobs.last()
    return active or ([last] if last and last.status != Job.Status.DONE else [])


def _seen(request: HttpRequest) -> str:
    return request.POST.get("seen", "")


def _same_stand_ins(run: ModelRun) -> dict[str, Any]:
    asked = run.job.arguments if run.job else {}
    source = run.project.machines.filter(pk=asked.get("machine", 0)).first()
    return {"machine": source.name if source else "", "written": run.model_written > 0}


def _same_model(model: str) -> dict[str, Any]:
    return {"model": model} if model in engine.PRESETS else {"model": "", "other": model}


def _readiness(labels: LabelCount, target: float) -> dict[str, Any]:
    (to_cover, _), spec = positives_wanted(target), labels.type.spec
    rare = [each.name for each in spec.options if labels.by_option[each.key] < engine.MIN_PER_CLASS]
    return {
        "labels": labels,
        "more": labels_for(to_cover, labels.positives_for_k, labels.items) if spec.default else 0,
        "rare": rare if labels.can_learn else [],
    }


def learning_chart(curve: LearningCurve) -> Chart:
    return line_chart(
        f"AUC as dev grows, with the model {curve.model}",
        [point.propositions for point in curve.points],
        [
            Series(name, [point.auc.get(name) for point in curve.points])
            for name in curve.points[-1].auc
        ],
        x_label="Propositions learnt from",
        y_label="AUC",
        y_format=".3f",
        height=190,
    )
