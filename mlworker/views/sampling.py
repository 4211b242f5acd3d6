"""Planning a sample, drawing it, and following it."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from annotation.analyses.queries.samples import QuestionSample, sample_state, samples_of, waves_of
from annotation.common.errors import Refusal
from annotation.common.pages.forms import PercentField
from annotation.common.pages.returning import back
from annotation.jobs.models import Job
from annotation.projects.access import READERS, project_button, project_page
from annotation.projects.models import Member, Project, Role
from annotation.projects.queries import annotators
from mlworker.actions.sampling import start_draw, start_scoring_corpus, take_back_draw
from mlworker.actions.starting import DRAW_SAMPLE, SCORE_CORPUS
from mlworker.queries.paces import current_paces, whose_pace
from mlworker.queries.sample_plans import MOST_DRAWN, can_score, catch_up_size, plan_sample
from mlworker.views.selection import selection_of

DEFAULT_POINTS, DEFAULT_HOURS = 3, 4


class PlanForm(forms.Form):
    goal = forms.ChoiceField(choices=[("points", ""), ("hours", "")])
    points = PercentField(min_value=0.1, max_value=50, label="The precision")
    hours = forms.FloatField(min_value=0.01, max_value=100_000, label="The hours")
    differences = forms.BooleanField(required=False)


@project_page(*READERS)
def planner(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    selection = selection_of(request, project)
    if not (selection.keys and project.propositions.exists()):
        return render(request, "mlworker/estimates/layout.html")
    points = 5 if selection.grouping else DEFAULT_POINTS
    form = PlanForm(
        {"goal": "points", "points": points, "hours": DEFAULT_HOURS} | request.GET.dict()
    )
    samples, paces = samples_of(project, selection.keys), current_paces(project)
    context = selection.context(request.GET.get("find", "")) | {
        **sample_context(project, samples, samples),
        "form": form,
        "kept": [(name, request.GET[name]) for name in form.fields if name in request.GET],
        "pace": whose_pace([paces[each.type.pk].is_own for each in samples]),
        "draws": waves_of(project).select_related("run").order_by("-number", "type")[:60],
        "annotators": len(annotators(project)),
        "only_unsettled": all(
            each.progress.drawn == each.progress.answered + each.progress.unsettled
            for each in samples
        ),
    }
    if form.is_valid():
        asked = form.cleaned_data
        plans = plan_sample(
            samples,
            paces,
            selection.grouping,
            half_width=asked["points"],
            hours=asked["hours"] if asked["goal"] == "hours" else None,
            differences=asked["differences"],
        )
        sizes = {each.progress.type: min(each.more, MOST_DRAWN) for each in plans if each.more}
        context |= {
            "plans": plans,
            "sizes": sizes,
            "to_draw": sum(sizes.values()),
            "more": sum(each.more for each in plans),
            "seconds": sum(each.seconds for each in plans),
            "seconds_owed": sum(each.seconds_owed for each in plans),
            "most_drawn": MOST_DRAWN,
        }
    return render(request, "mlworker/estimates/planner.html", context)


@project_button(Role.ADMIN)
def draw(request: HttpRequest, member: Member) -> HttpResponse:
    """Takes each question as `size`, written KEY=N, and a selection's fields."""
    form = request.POST
    try:
        pairs = (each.rpartition("=") for each in form.getlist("size"))
        sizes = {key: int(size) for key, _, size in pairs}
    except ValueError:
        sizes = {}
    if not sizes:
        raise Refusal("Say how many items to draw.")
    start_draw(
        member.project,
        sizes,
        by=member,
        column=form.get("by", ""),
        values=form.getlist("value"),
        groups=form.getlist("group"),
        period=form.get("period", ""),
        seen=form.get("seen", ""),
    )
    kept = {name: form.getlist(name) for name in ("question", "by", "value", "group", "period")}
    return redirect(reverse("estimates", args=[member.project.slug], query=kept))


@project_button(Role.ADMIN)
def take_back(request: HttpRequest, member: Member) -> HttpResponse:
    count = take_back_draw(member.project, seen=request.POST.get("seen", ""))
    messages.success(request, f"The draw of {count:,} items was taken back.")
    return back(request, "estimates-plan", member.project.slug)


@project_button(Role.ADMIN)
def score(request: HttpRequest, member: Member) -> HttpResponse:
    start_scoring_corpus(member.project, by=member)
    return back(request, "estimates", member.project.slug)


def sample_context(
    project: Project, samples: Sequence[QuestionSample], in_need: Sequence[QuestionSample]
) -> dict[str, Any]:
    """For the notices on both pages. `in_need` are those whose figures want the latest scores."""
    jobs = project.jobs.filter(kind__in=[DRAW_SAMPLE, SCORE_CORPUS]).order_by("id")
    active, last = list(jobs.filter(status__in=Job.ACTIVE)), jobs.last()
    progress = [each.progress for each in samples if each.waves]
    catch_up = {each.type: size for each in progress if (size := catch_up_size(each))}
    return {
        "jobs": active or ([last] if last and last.status == Job.Status.FAILED else []),
        "is_busy": bool(active),
        "state": sample_state(project),
        "progress": progress,
        "catch_up": catch_up,
        "catch_up_total": sum(catch_up.values()),
        "uncovered": max((each.uncovered for each in progress), default=0),
        "can_score": not active and can_score(project, in_need),
    }
