"""What every page of the skill tab shares."""

from __future__ import annotations

from typing import Any

from django import forms
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.common.errors import Refusal
from skill.league.actions.changes import resume_rating, start_labelling
from skill.league.models import League
from skill.league.queries import LABEL_JOB, RATE_JOB, SEND_JOB, unfinished_jobs

PAGE_SIZE = 50


def render_page(request: HttpRequest, league: League, name: str, **context: Any) -> HttpResponse:
    project = league.project
    start_labelling(project)
    kinds = [SEND_JOB, LABEL_JOB]
    if not league.is_current or context.get("is_evaluating"):
        kinds.append(RATE_JOB)
        resume_rating(project)  # a command rates, but does not evaluate
    jobs = unfinished_jobs(project, *kinds)
    shared = {
        "league": league,
        "summary": league.run.summary if league.run else {},
        "jobs": jobs,
        "rating_job": next((job for job in jobs if job.kind == RATE_JOB), None),
        "tab": name,
    }
    return render(request, f"skill/{name}.html", shared | context)


def page_of(request: HttpRequest, rows: QuerySet[Any], size: int = PAGE_SIZE) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def chosen_in(form: forms.Form) -> dict[str, Any]:
    """The filters that are set. A link can hold one that the form would not have offered."""
    for name, errors in form.errors.items():
        raise Refusal(f"{form[name].label}: {errors[0]}")
    return {name: value for name, value in form.cleaned_data.items() if value}


def offer_categories(form: forms.Form, league: League) -> None:
    if league.run and (choices := [(name, name) for name in league.run.summary["categories"]]):
        form.fields["category"].widget = forms.Select(choices=[("", "All"), *choices])
