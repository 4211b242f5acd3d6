"""Training rounds: opening them, their trend, and the disagreements to discuss."""

from collections.abc import Sequence

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotation.access import project_view
from annotation.actions.guidelines import add_example
from annotation.actions.ledger import ledger_for_page
from annotation.actions.rounds import open_eval, open_round
from annotation.charts import Chart, Reference, Series, line_chart
from annotation.errors import Refusal
from annotation.models import Member, Role
from annotation.queries.projects import active_types
from annotation.queries.rounds import (
    RoundReport,
    disagreements,
    items_to_discuss,
    round_reports,
    unopened,
)
from annotation.stats.agreement import RELIABLE
from annotation.views.forms import posted, refusals_on
from annotation.views.returning import back

USUAL_SIZE = 100
PAGE_SIZE = 25


class RoundForm(forms.Form):
    size = forms.IntegerField(label="Propositions", min_value=1, max_value=1_000_000)


@require_http_methods(["GET", "POST"])
@project_view(Role.ADMIN)
def rounds(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    waiting, last = unopened(project), project.rounds.last()
    size = min(last.size if last else USUAL_SIZE, waiting.training)
    form = RoundForm(posted(request), initial={"size": size})
    if form.is_valid():
        with refusals_on(form):
            messages.success(request, f"{open_round(project, form.cleaned_data['size'])} is open.")
            return redirect("rounds", project.slug)
    counted = ledger_for_page(project)
    reports = round_reports(project, counted.ledger)
    context = {
        "form": form,
        "waiting": waiting,
        "counted": counted,
        "reports": reports,
        "trends": _trends(reports),
        "types": active_types(project),
    }
    return render(request, "rounds/rounds.html", context)


@require_POST
@project_view(Role.ADMIN)
def start_eval(request: HttpRequest, member: Member) -> HttpResponse:
    if not unopened(member.project).eval:
        raise Refusal("No eval proposition is waiting.")
    open_eval(member.project)
    messages.success(request, "Eval is open.")
    return redirect("rounds", member.project.slug)


@require_GET
@project_view(Role.ADMIN)
def discuss(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    project = member.project
    training_round = get_object_or_404(project.rounds, number=number)
    types, counted = active_types(project), ledger_for_page(project)
    chosen = [each for each in types if each.key == request.GET.get("type")]
    ids = items_to_discuss(counted.ledger, training_round, chosen or types)
    page = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    shown = disagreements(member, list(page))
    context = {
        "counted": counted,
        "report": round_reports(project, counted.ledger, [training_round])[0],
        "chosen": chosen[0] if chosen else None,
        "page": page,
        "disagreements": shown,
        "hidden": len(page) - len(shown),
    }
    return render(request, "rounds/discuss.html", context)


@require_POST
@project_view(Role.ADMIN)
def example(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    label = request.POST.get("label")
    if label not in ("yes", "no"):
        raise Refusal("Say whether this is an example of yes or of no.")
    added = add_example(member, item_id, label == "yes", request.POST.get("reason", ""))
    messages.success(request, f"Added to {added.type.name} in version {added.version}.")
    return back(request, "rounds", member.project.slug)


def _trends(reports: Sequence[RoundReport]) -> list[tuple[Chart, str]]:
    """A chart for each type, with its caption. One round is not yet a trend."""
    trends = []
    numbers = [str(report.round.number) for report in reports]
    for by_round in zip(*(report.types for report in reports), strict=True):
        found = [each.agreement for each in by_round]
        if sum(each.alpha is not None for each in found) > 1:
            alpha, low, high = (
                [getattr(f, end) for f in found] for end in ("alpha", "low", "high")
            )
            chart = line_chart(
                by_round[0].type.name,
                numbers,
                [Series("Alpha", alpha, low, high)],
                x_label="Round",
                y_label="Alpha",
                y_limits=(min(0, *(end for end in alpha + low if end is not None)), 1),
                references=[Reference("reliable", y=RELIABLE)],
                height=210,
            )
            items = sum(each.items for each in found)
            trends.append((chart, f"Alpha with its 95% interval, on {items:,} items in all."))
    return trends
