"""One run, with its choice of k, and all runs side by side."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from annotation.common.charts import Chart, Reference, Series, line_chart
from annotation.common.errors import Refusal
from annotation.common.files.cells import quoted
from annotation.common.pages.forms import posted, refusals_on
from annotation.labelling.outcome import MACHINE_IS_SURE_FROM
from annotation.labelling.queries.heldout import Heldout, heldout_by_type
from annotation.labelling.scores.models import ModelRun, TypeResult
from annotation.labelling.scores.queries import (
    current_routings,
    finished_runs,
    why_unusable,
)
from annotation.labelling.scores.thresholds import MAX_K, STEPS, Tally, point_at, step_of
from annotation.projects.access import project_button, project_form, project_page
from annotation.projects.models import Member, Project, Role
from annotation.projects.queries import heldout_team
from annotation.questions.queries import active_types
from mlworker.actions.routing import set_targets, start_routing
from mlworker.actions.runs import prune_run
from mlworker.actions.scoring import start_scoring
from mlworker.queries.reports import (
    KChoice,
    dev_tally,
    eval_tally,
    k_tally,
    learnt_results,
    lowest_positives,
    proposed_choices,
    standing_choices,
    sure_share,
    type_report,
    type_reports,
)
from mlworker.queries.routing import hand_out_state, only_skipped_stage_one, to_hand_out
from mlworker.queries.sizes import queue_sizes
from mlworker.views.forms import TARGETS, ChoiceForm, TargetForm
from mlworker.views.machine import jobs_to_show, results_context

RUNS_PER_PAGE = 5
# With more items left than this, each card fetches its counts after the page is shown.
MOST_COUNTED_AT_ONCE = 40_000
# Nearly even on a log scale, because a good k is as often 0.003 as 0.3.
DRAWN_K = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, MAX_K)


@project_form(Role.ADMIN)
def run_page(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    project, run = member.project, _run(member, run_id)
    form = _target_form(project, posted(request))
    if form.is_valid():
        with refusals_on(form):
            set_targets(project, form.targets, seen=form.cleaned_data["seen"])
            return redirect(f"{request.path}?proposed")
    if "proposed" in request.GET and not form.is_bound:
        return _page(request, run, form, proposed_choices(project, run))
    return _page(request, run, form, _choices(posted(request) or request.GET, run))


@project_page(Role.ADMIN)
def figures_at_k(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    """The part of a type's card that follows its slider, and the targets as they are typed."""
    project, run = member.project, _run(member, run_id)
    results = run.results.filter(pk__in=[each.pk for each in learnt_results(run).values()])
    result = get_object_or_404(results, type__key__in=_keys_in(request.GET, project)[:1])
    form = _valid_form(request.GET, result.type.key)
    _try_out(_target_form(project, request.GET), run)
    heldout = heldout_by_type(project)[result.type_id]
    card = _card(result, form.choice, heldout, on_eval=form.cleaned_data["curve"] == "eval")
    context = {"card": card, "run": run, "unusable": why_unusable(run)}
    return render(request, "mlworker/at_k.html", context)


@project_button(Role.ADMIN)
def apply(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    project, run = member.project, _run(member, run_id)
    form, choices = _target_form(project, request.POST), _choices(request.POST, run)
    if form.is_valid():
        with refusals_on(form):
            seen = form.cleaned_data["seen"]
            start_routing(project, run, choices, member, targets=form.targets, seen=seen)
            return redirect("machine", project.slug)
    return _page(request, run, form, choices)


@project_button(Role.ADMIN)
def score(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    """Comes back to the sliders as they were."""
    project, run = member.project, _run(member, run_id)
    form, choices = _target_form(project, request.POST), _choices(request.POST, run)
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            set_targets(project, form.targets, seen=form.cleaned_data["seen"])
            start_scoring(run, member)
            sliders = {f"{each.type}-step": step_of(each.k) for each in choices}
            ensembles = {f"{each.type}-ensemble": each.ensemble for each in choices}
            query: dict[str, Any] = {**sliders, **ensembles}
            return redirect(reverse("machine-run", args=[project.slug, run_id], query=query))
    return _page(request, run, form, choices)


@project_page(Role.ADMIN)
def runs(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    page = Paginator(finished_runs(project), RUNS_PER_PAGE).get_page(request.GET.get("page"))
    reports = [{report.key: report for report in type_reports(run)} for run in page]
    context = {
        "page": page,
        "on_starters_k": any(it.has_starters_k for each in reports for it in each.values()),
        "in_use": {routing.run_id for routing in current_routings(project).values()},
        "types": [(t, [each.get(t.key) for each in reports]) for t in active_types(project)],
    }
    return render(request, "mlworker/runs.html", context)


@project_button(Role.ADMIN)
def prune(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    prune_run(_run(member, run_id))
    messages.success(request, f"Run {run_id} is pruned. Its figures and predictions are kept.")
    return redirect("machine-runs", member.project.slug)


def _run(member: Member, run_id: int) -> ModelRun:
    return get_object_or_404(finished_runs(member.project), pk=run_id)


def _page(
    request: HttpRequest, run: ModelRun, form: TargetForm, choices: Sequence[KChoice]
) -> HttpResponse:
    project, chosen = run.project, {choice.type: choice for choice in choices}
    _try_out(form, run)
    heldout = heldout_by_type(project)
    unanswered = sum(each.unanswered for each in heldout.values())
    is_counted = unanswered <= MOST_COUNTED_AT_ONCE
    learnt = {result.type_id: result for result in learnt_results(run).values()}
    context = {
        "run": run,
        "unusable": why_unusable(run),
        "form": form,
        "jobs": jobs_to_show(project),
        **results_context(run),
        "cards": [
            _card(each, chosen[each.type.key], heldout[pk] if is_counted else None)
            for pk, each in learnt.items()
            if each.spec.default and not (each.only_proposes or each.is_unmeasured)
        ],
        "checked": [
            _checks(each, heldout[pk])
            for pk, each in learnt.items()
            if not (each.spec.default or each.is_unmeasured)
        ],
        "sure_from": MACHINE_IS_SURE_FROM,
        "unlearnt": [each.type for pk, each in heldout.items() if pk not in learnt],
        "unanswered": unanswered,
        "waiting": to_hand_out(project, heldout.values()),
        "team": heldout_team(project),
        "is_rerouting": bool(current_routings(project)),
        "skips_stage_one": project.split_at is None or only_skipped_stage_one(project),
    }
    return render(request, "mlworker/run.html", context)


def _target_form(project: Project, data: QueryDict | None) -> TargetForm:
    initial = {name: getattr(project, name) for name in TARGETS}
    return TargetForm(data, initial=initial, state=hand_out_state(project))


def _try_out(form: TargetForm, run: ModelRun) -> None:
    """Let this request's figures follow the targets that are typed. Nothing is saved."""
    if form.is_bound:
        form.is_valid()
        for name, value in form.targets.items():
            setattr(run.project, name, value)


def _choices(data: QueryDict, run: ModelRun) -> list[KChoice]:
    sent = _keys_in(data, run.project)
    return [
        _valid_form(data, each.type).choice if each.type in sent else each
        for each in standing_choices(run)
    ]


def _keys_in(data: QueryDict, project: Project) -> list[str]:
    return [each.key for each in active_types(project) if f"{each.key}-step" in data]


def _valid_form(data: QueryDict, key: str) -> ChoiceForm:
    form = ChoiceForm(data, prefix=key)
    if not form.is_valid():
        raise Refusal(f"The choice of k for {key} is not one that the slider offers.")
    return form


def _card(
    result: TypeResult, choice: KChoice, heldout: Heldout | None, on_eval: bool = False
) -> dict[str, Any]:
    """With no `heldout`, the queues are not counted."""
    # A k from the API may lie between two steps. The slider would apply the lower one.
    step = step_of(choice.k)
    choice = replace(choice, k=STEPS[step])
    report, dev = type_report(result, result.run.project), dev_tally(result, choice.ensemble)
    basis = "starter" if report.has_starters_k else "dev"
    tallies = {basis: k_tally(result, choice.ensemble)} | ({"dev": dev} if dev.items else {})
    if (gold := eval_tally(result, choice.ensemble)).items:
        tallies["eval"] = gold
    name = "eval" if on_eval and gold.items else basis
    count = "weighted" if tallies[name].is_weighted else f"{tallies[name].items:,}"
    spec, source = result.type.spec, "the starter's real text" if name == "starter" else name
    labels = "labels from the US2016 debates" if name == "starter" else "final labels"
    default = spec.name_of(spec.default) if spec.is_binary else quoted(spec.name_of(spec.default))
    return {
        "type": result.type,
        "default": default,
        "form": ChoiceForm.showing(choice),
        "report": report,
        "basis": {"tally": tallies[basis], "point": point_at(tallies[basis], step)},
        "k": choice.k,
        "is_counted": heldout is not None,
        "sizes": heldout and queue_sizes(result, choice, heldout),
        "lowest": lowest_positives(result),
        "at": {key: {"tally": t, "point": point_at(t, step)} for key, t in tallies.items()},
        "chart": trade_off_chart(f"{result.type.name}, on {source}", tallies[name], choice.k),
        "caption": f"The {count} {labels}, against a copy in which every "
        f"covered item is set to {default}."
        + ("" if spec.is_binary else " Alpha takes all other options as one."),
    }


def _checks(result: TypeResult, heldout: Heldout) -> dict[str, Any]:
    """What the machine does for a question with no default."""
    left, share = heldout.unanswered, type_report(result, result.run.project).disputed
    expected = share and share * left
    return {"result": result, "left": left, "expected": expected, "sure": sure_share(result)}


def trade_off_chart(title: str, tally: Tally, k: float) -> Chart:
    points = [point_at(tally, step) for step in sorted({*map(step_of, [*DRAWN_K, k])})]
    return line_chart(
        title,
        [f"{point.k:g}" for point in points],
        [
            Series("Coverage", [point.coverage for point in points]),
            Series("Alpha", [point.alpha for point in points]),
            Series("Accuracy", [point.accuracy for point in points]),
        ],
        x_label="k",
        y_label="Share, or alpha",
        y_format=".2f",
        references=[Reference("chosen k", x=f"{STEPS[step_of(k)]:g}")],
        height=190,
    )
