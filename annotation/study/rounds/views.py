"""Training rounds: opening them, their trend, and the disagreements to discuss."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from annotation.common.agreement import RELIABLE
from annotation.common.charts import Chart, Reference, Series, line_chart
from annotation.common.errors import Refusal
from annotation.common.pages.forms import SeenForm, posted, refusals_on
from annotation.common.pages.returning import previous_page
from annotation.jobs.models import Job
from annotation.labelling.models import Item
from annotation.projects.access import project_button, project_form, project_page
from annotation.projects.models import Member, Project, Role
from annotation.quality.actions import counts_for_page
from annotation.quality.queries.detail_tables import detail_tables
from annotation.questions.queries import active_types
from annotation.questions.shown import option_words
from annotation.study.guidelines.actions.guidelines import add_example
from annotation.study.guidelines.queries import example_state
from annotation.study.rounds import queries
from annotation.study.rounds.actions import (
    DRAW_ROUND,
    close_round,
    open_eval,
    open_round,
    start_enriched_round,
)
from annotation.study.rounds.pool import why_not_enriched, within_reach
from annotation.study.splits.queries import stage_one_ending

USUAL_SIZE = 100
PAGE_SIZE = 25


class RoundForm(SeenForm):
    size = forms.IntegerField(label="Propositions", min_value=1, max_value=1_000_000)
    is_enriched = forms.BooleanField(label="Draw likely positives more often", required=False)


class ExampleForm(SeenForm):
    label = forms.ChoiceField(label="The right answer")
    reason = forms.CharField(
        label="Why, in a sentence",
        max_length=500,
        required=False,
        widget=forms.TextInput({"dir": "auto"}),
    )

    def __init__(self, data: QueryDict, item: Item) -> None:
        super().__init__(data, state=example_state(item))
        self.fields["label"].choices = [("", "Answer…"), *option_words(item.type.spec)]  # type: ignore[attr-defined]


@project_form(Role.ADMIN)
def rounds(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    waiting, last = queries.unopened(project), project.rounds.last()
    in_reach = within_reach(project)
    size = min(last.size if last else USUAL_SIZE, waiting.training or in_reach)
    ending = stage_one_ending(project)
    form = RoundForm(posted(request), initial={"size": size}, state=ending.state)
    if form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data
            if given.pop("is_enriched"):
                start_enriched_round(project, by=member, **given)
            else:
                messages.success(request, f"{open_round(project, **given)} is open.")
            return redirect("rounds", project.slug)
    counted = counts_for_page(project)
    reports = queries.round_reports(project, counted.running)
    context = {
        "form": form,
        "waiting": waiting,
        "in_reach": in_reach,
        "why_not_enriched": why_not_enriched(project) if in_reach else "",
        "drawing": _drawing(project),
        "ending": ending,
        "next_number": queries.next_round_number(project),
        "counted": counted,
        "reports": reports,
        "trends": _trends(reports),
        "types": active_types(project),
    }
    return render(request, "study/rounds/rounds.html", context)


@project_button(Role.ADMIN)
def start_eval(request: HttpRequest, member: Member) -> HttpResponse:
    if not queries.unopened(member.project).eval:
        raise Refusal("No eval proposition is waiting.")
    open_eval(member.project, seen=request.POST.get("seen", ""))
    messages.success(request, "Eval is open.")
    return redirect("rounds", member.project.slug)


@project_button(Role.ADMIN)
def close(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    close_round(member.project, number, seen=request.POST.get("seen", ""))
    messages.success(request, f"Round {number} is closed. Its propositions wait for another.")
    return redirect("rounds", member.project.slug)


@project_page(Role.ADMIN)
def discuss(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    project = member.project
    training_round = get_object_or_404(project.rounds, number=number)
    types, counted = active_types(project), counts_for_page(project)
    chosen = [each for each in types if each.key == request.GET.get("type")]
    ids = queries.items_to_discuss(counted.running, training_round, chosen or types)
    page = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    shown = queries.disagreements(member, list(page))
    report = queries.round_reports(project, counted.running, [training_round])[0]
    found = {each.type.key: each.agreement for each in report.types}
    context = {
        "counted": counted,
        "report": report,
        "tables": [table for table in detail_tables(chosen or types, found) if table.rows],
        "compared": sum(t.agreement.items for t in report.types if t.type in (chosen or types)),
        "chosen": chosen[0] if chosen else None,
        "page": page,
        "disagreements": shown,
        "hidden": len(page) - len(shown),
    }
    return render(request, "study/rounds/discuss.html", context)


@project_button(Role.ADMIN)
def example(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    """A refusal gets a page of its own, which keeps what was typed."""
    item = get_object_or_404(member.project.items, pk=item_id)
    form = ExampleForm(request.POST, item)
    if form.is_valid():
        with refusals_on(form):
            added = add_example(member, item_id, **form.cleaned_data)
            messages.success(request, f"Added to {added.type.name} in version {added.version}.")
            came_from = previous_page(request)
            if came_from and urlsplit(came_from).path != request.path:
                return redirect(came_from)
            return redirect("rounds", member.project.slug)
    return render(request, "study/rounds/example.html", {"form": form, "item": item})


def _drawing(project: Project) -> Job | None:
    """The job that draws the next round, or that failed to."""
    job = project.jobs.filter(kind=DRAW_ROUND).order_by("id").last()
    is_next = job and job.arguments["number"] == queries.next_round_number(project)
    return job if job and (job.is_active or (is_next and job.status == Job.Status.FAILED)) else None


def _trends(reports: Sequence[queries.RoundReport]) -> list[tuple[Chart, str]]:
    """A chart for each type, with its caption. One round is not yet a trend."""
    trends = []
    numbers = [str(report.round.number) for report in reports]
    for by_round in zip(*(report.types for report in reports), strict=True):
        found = [each.agreement for each in by_round]
        if sum(each.alpha is not None for each in found) > 1:
            alpha = [f.alpha for f in found]
            low, high = [f.low for f in found], [f.high for f in found]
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
