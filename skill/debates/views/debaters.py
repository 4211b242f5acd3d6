"""A debater's page, their names, and head to head."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from annotation.common.charts import Chart, Series, bar_chart, line_chart
from annotation.common.pages.forms import refusals_on
from annotation.projects.access import (
    READERS,
    project_button,
    project_view,
)
from annotation.projects.models import Member, Role
from skill.debates.actions.debaters import merge_debaters, rename_debater, undo_merge
from skill.debates.queries import debaters as queries
from skill.debates.queries.appearances import debater_state
from skill.debates.queries.debates import debates_of, find_debates, views_of
from skill.debates.queries.names import debater_named, spelling_named, suggest_names
from skill.debates.views.forms import suggest_debaters
from skill.formats.records import storable
from skill.league.queries import league_of
from skill.league.views.pages import page_of, render_page
from skill.models import LATEST_FIRST, League

MOST_POINTS = 200
MEETINGS_SHOWN = 20
DEBATES_SHOWN = 25


class MergeForm(forms.Form):
    name = forms.CharField(label="The other spelling", max_length=200)


class PairForm(forms.Form):
    instigator = forms.CharField(max_length=200)
    contender = forms.CharField(max_length=200)


@require_safe
@project_view(*READERS)
def debater(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    project = member.project
    shown = get_object_or_404(project.debaters, pk=debater_id)
    if shown.merged_into_id:
        return redirect("skill-debater", project.slug, shown.merged_into_id)
    league, merge_form = league_of(project), MergeForm()
    suggest_debaters(merge_form, project, "name")
    career, profile = queries.career_of(league, shown), queries.profile_of(league, shown)
    rating = queries.rating_of(league, shown)
    # With a debate missing from it, a career would not add up to the rating.
    is_whole = rating is not None and len(career) == rating.debates
    debates = find_debates(league, debater=shown.pk)
    page = page_of(request, debates, DEBATES_SHOWN)
    return render_page(
        request,
        league,
        "debater",
        debater=shown,
        rating=rating,
        career=career,
        skill_parts=queries.skill_parts(rating, career) if rating and is_whole else None,
        career_chart=_career_chart(career) if is_whole and len(career) > 1 else None,
        profile=profile,
        profile_lines=queries.profile_lines(league, profile) if profile else [],
        types=queries.type_shares(league, shown),
        page=page,
        rows=[
            (view, *(*view.sides, None)[:2][:: 1 if view.debate.instigator_id == shown.pk else -1])
            for view in views_of(league, page)
        ],
        merge_form=merge_form,
        name_state=debater_state(shown),
        spellings=shown.spellings.order_by("key"),
    )


@project_button(Role.ADMIN)
def merge(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    kept = get_object_or_404(member.project.debaters, pk=debater_id)
    other = spelling_named(member.project, request.POST.get("name", "")[:200])
    merge_debaters(other, kept, member)
    messages.success(request, f"“{other}” is now a spelling of “{kept}”.")
    return redirect("skill-debater", member.project.slug, kept.pk)


@project_button(Role.ADMIN)
def unmerge(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    spelling = get_object_or_404(member.project.debaters, pk=debater_id)
    undo_merge(spelling, member)
    messages.success(request, f"“{spelling}” is a debater again.")
    return redirect("skill-debater", member.project.slug, spelling.pk)


@project_button(Role.ADMIN)
def rename(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    shown = get_object_or_404(member.project.debaters, pk=debater_id)
    rename_debater(shown, request.POST.get("name", ""), member, request.POST.get("seen", ""))
    messages.success(request, f"The name is now “{shown}”.")
    return redirect("skill-debater", member.project.slug, shown.pk)


@require_safe
@project_view(*READERS)
def names(request: HttpRequest, member: Member) -> HttpResponse:
    """Whichever field asks, its text is the only parameter."""
    typed = storable(str(next(iter(request.GET.values()), ""))[:200])
    found = suggest_names(member.project, typed)
    return render(request, "skill/names.html", {"names": found})


@require_safe
@project_view(*READERS)
def versus(request: HttpRequest, member: Member) -> HttpResponse:
    league, given = league_of(member.project), request.GET
    is_whole = given.get("instigator") and given.get("contender")
    form = PairForm(given) if is_whole else PairForm(initial=given.dict())
    suggest_debaters(form, member.project, "instigator", "contender")
    context: dict[str, Any] = {}
    if form.is_valid():
        with refusals_on(form):
            context = _comparison(league, *form.cleaned_data.values())
    return render_page(request, league, "head_to_head", form=form, **context)


def _comparison(league: League, *typed: str) -> dict[str, Any]:
    first, second = (debater_named(league.project, name) for name in typed)
    forecast = queries.head_to_head(league, first, second)
    meetings = (debates_of(first.pk) & debates_of(second.pk)).order_by(*LATEST_FIRST)
    chances = forecast.p_instigator, 1 - forecast.p_instigator
    ratings = queries.rating_of(league, first), queries.rating_of(league, second)
    steps_label, terms_label = f"Change in {first}’s chance", f"Log-odds in favour of {first}"
    return {
        "first": first,
        "second": second,
        "sides": list(zip(("Instigator", "Contender"), ratings, chances, strict=True)),
        "forecast": forecast,
        "steps_chart": _bars("From an even chance", forecast.steps, steps_label, "+.1%"),
        "terms_chart": _bars("Elo and the profiles", forecast.terms, terms_label, "+.2f"),
        "meeting_count": meetings.count(),
        "views": views_of(league, meetings[:MEETINGS_SHOWN]),
    }


def _bars(title: str, parts: list[queries.Contribution], label: str, spec: str) -> Chart | None:
    if not parts:
        return None
    series = [Series("", [part.effect for part in parts])]
    names = [part.name for part in parts]
    return bar_chart(
        title, names, series, category_label="Part", value_label=label, value_format=spec
    )


def _career_chart(career: Sequence[queries.CareerPoint]) -> Chart:
    """A long career is thinned evenly, and always ends on its last debate."""
    points = career[:: -(1 + len(career) // MOST_POINTS)][::-1]
    skill = Series(
        "Skill",
        [point.move.skill_after for point in points],
        low=[point.move.skill_after - 1.96 * point.move.skill_sd for point in points],
        high=[point.move.skill_after + 1.96 * point.move.skill_sd for point in points],
    )
    dates = [point.date for point in points if point.date]
    by_date = len(dates) == len(points) and 2 * len(set(dates)) > len(points) + 1
    return line_chart(
        "Rating over time",
        dates if by_date else [point.number for point in points],
        [skill, Series("Elo", [point.move.elo_after for point in points])],
        x_label="Date" if by_date else "Debates so far",
        y_label="Rating",
        y_format=".0f",
    )
