"""One run, with its choice of k, and all runs side by side."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotation.access import project_view
from annotation.actions.project_settings import change_settings
from annotation.errors import Refusal
from annotation.models import Member, ModelRun, Role, TypeResult
from annotation.queries.heldout import Heldout, heldout_by_type
from annotation.queries.machine import (
    current_routings,
    finished_runs,
    results_of,
    type_report,
    type_reports,
)
from annotation.queries.projects import active_types, heldout_team
from annotation.views.forms import posted
from mlworker.actions.routing import start_routing
from mlworker.actions.runs import prune_run
from mlworker.actions.scoring import start_scoring
from mlworker.queries.choices import Choice, proposed_choices, standing_choices
from mlworker.queries.tradeoff import lowest_positives, trade_off
from mlworker.views.charts import trade_off_chart
from mlworker.views.forms import ChoiceForm, TargetForm
from mlworker.views.machine import jobs_to_show

RUNS_PER_PAGE = 5


@require_http_methods(["GET", "POST"])
@project_view(Role.ADMIN)
def run_page(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    project, run = member.project, _run(member, run_id)
    targets = {name: getattr(project, name) for name in TargetForm.base_fields}
    form = TargetForm(posted(request), initial=targets)
    if form.is_valid():
        change_settings(project, **form.cleaned_data)
        return redirect(f"{request.path}?proposed")
    shows_proposal = "proposed" in request.GET
    choices = proposed_choices(project, run) if shows_proposal else standing_choices(run)
    chosen = {choice.type: choice for choice in choices}
    heldout = heldout_by_type(project)
    learnt = {result.type_id: result for result in results_of(run) if result.is_learnt}
    context = {
        "run": run,
        "form": form,
        "jobs": jobs_to_show(project),
        "reports": type_reports(run),
        "cards": [_card(each, chosen[each.type.key], heldout[pk]) for pk, each in learnt.items()],
        "unlearnt": [each.type for pk, each in heldout.items() if pk not in learnt],
        "unanswered": sum(each.unanswered for each in heldout.values()),
        "team": heldout_team(project),
        "is_rerouting": bool(current_routings(project)),
    }
    return render(request, "machine/run.html", context)


@require_GET
@project_view(Role.ADMIN)
def figures_at_k(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    """The part of a type's card that follows its slider."""
    results = _run(member, run_id).results.filter(is_learnt=True, type__is_retired=False)
    result = get_object_or_404(results, type__key__in=_keys_in(request.GET, member)[:1])
    form = _valid_form(request.GET, result.type.key)
    heldout = heldout_by_type(member.project)[result.type_id]
    card = _card(result, form.choice, heldout, on_eval=form.cleaned_data["curve"] == "eval")
    return render(request, "machine/at_k.html", {"card": card, "run": result.run})


@require_POST
@project_view(Role.ADMIN)
def apply(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    run, sent = _run(member, run_id), _keys_in(request.POST, member)
    choices = [
        _valid_form(request.POST, each.type).choice if each.type in sent else each
        for each in standing_choices(run)
    ]
    start_routing(member.project, run, choices, member)
    return redirect("machine", member.project.slug)


@require_POST
@project_view(Role.ADMIN)
def score(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    start_scoring(_run(member, run_id), member)
    return redirect("machine-run", member.project.slug, run_id)


@require_GET
@project_view(Role.ADMIN)
def runs(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    page = Paginator(finished_runs(project), RUNS_PER_PAGE).get_page(request.GET.get("page"))
    reports = [{report.key: report for report in type_reports(run)} for run in page]
    context = {
        "page": page,
        "in_use": {routing.run_id for routing in current_routings(project).values()},
        "types": [(t, [each.get(t.key) for each in reports]) for t in active_types(project)],
    }
    return render(request, "machine/runs.html", context)


@require_POST
@project_view(Role.ADMIN)
def prune(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    prune_run(_run(member, run_id))
    messages.success(request, f"Run {run_id} is pruned. Its figures and predictions are kept.")
    return redirect("machine-runs", member.project.slug)


def _run(member: Member, run_id: int) -> ModelRun:
    return get_object_or_404(finished_runs(member.project), pk=run_id)


def _keys_in(data: QueryDict, member: Member) -> list[str]:
    return [each.key for each in active_types(member.project) if f"{each.key}-step" in data]


def _valid_form(data: QueryDict, key: str) -> ChoiceForm:
    form = ChoiceForm(data, prefix=key)
    if not form.is_valid():
        raise Refusal(f"The choice of k for {key} is not one that the slider offers.")
    return form


def _card(
    result: TypeResult, choice: Choice, heldout: Heldout, on_eval: bool = False
) -> dict[str, Any]:
    found = trade_off(result, choice, heldout)
    name, drawn = ("eval", found.eval) if on_eval and found.eval else ("dev", found.dev)
    return {
        "type": result.type,
        "form": ChoiceForm.showing(choice),
        "report": type_report(result, result.run.project),
        "at": found,
        "lowest": lowest_positives(result),
        "rows": [("Dev", found.dev), *([("Eval", found.eval)] if found.eval else [])],
        "chart": trade_off_chart(f"{result.type.name}, on {name}", drawn.tally, choice.k),
        "caption": f"The {drawn.tally.items:,} final labels, against a copy in which every "
        "covered item is set to no.",
    }
