"""Putting the list of people right: duplicates, renaming, merging and splitting."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_safe

from annotation.common.pages.forms import SeenForm, posted, refusals_on
from annotation.common.pages.returning import back
from annotation.projects.access import project_button, project_form, project_view
from annotation.projects.models import Member, Role
from skill.debates.actions.debaters import merge_debaters, rename_debater, tell_apart, undo_merge
from skill.debates.actions.splitting import Share, split_debater, undo_split
from skill.debates.models import Debater
from skill.debates.queries.appearances import (
    Group,
    appearances_of,
    by_partner,
    by_tournament,
    career_state,
)
from skill.debates.queries.debates import find_debates
from skill.debates.queries.duplicates import likely_duplicates, with_people
from skill.debates.queries.names import MOST_TYPED, people_of, spelling_named
from skill.debates.queries.outcomes import views_of
from skill.league.models import League
from skill.league.queries import league_of
from skill.league.views.pages import render_page

DUPLICATES_SHOWN = 20
DECISIONS_SHOWN = 50
# A form may send at most 1,000 fields.
DEBATES_OFFERED = 300


class SplitForm(SeenForm):
    tournaments = forms.MultipleChoiceField(label="At these tournaments", required=False)
    partners = forms.TypedMultipleChoiceField(
        label="With these partners", required=False, coerce=int
    )
    debates = forms.TypedMultipleChoiceField(label="These debates", required=False, coerce=int)
    name = forms.CharField(label="The other person’s name", max_length=200)
    institution = forms.CharField(label="Their school", max_length=200, required=False)

    def __init__(self, data: Any, league: League, person: Debater) -> None:
        initial = {"name": f"{person.name[:198]} 2", "institution": person.institution}
        super().__init__(data, initial=initial, state=career_state(person))
        appearances = appearances_of(person)
        tournaments = by_tournament(appearances)
        self.tournament_keys = {repr(group.key): group.key for group in tournaments}
        latest = find_debates(league, debater=person.pk)[:DEBATES_OFFERED]
        offered = {
            "tournaments": {repr(group.key): _counted(group) for group in tournaments},
            "partners": {group.key: _counted(group) for group in by_partner(appearances)},
            "debates": {view.debate.pk: view.description for view in views_of(league, latest)},
        }
        for name, choices in offered.items():
            field: Any = self.fields[name]
            field.widget = forms.CheckboxSelectMultiple()
            field.choices = choices

    def share(self) -> Share:
        data = self.cleaned_data
        tournaments = [self.tournament_keys[key] for key in data["tournaments"]]
        return Share(tournaments, data["partners"], data["debates"])


def _counted(group: Group) -> str:
    return f"{group.name}: {group.debates:,} debate{'s' * (group.debates != 1)}"


@require_safe
@project_view(Role.ADMIN)
def duplicates(request: HttpRequest, member: Member) -> HttpResponse:
    project, league = member.project, league_of(member.project)
    page = Paginator(likely_duplicates(league), DUPLICATES_SHOWN).get_page(request.GET.get("page"))
    rows = [
        {
            "reason": each.reason,
            "people": [_sketch(each.first, each.second), _sketch(each.second, each.first)],
            "state": career_state(each.first, each.second),
        }
        for each in with_people(list(page))
    ]
    merged = project.debaters.exclude(moved=None).select_related("merged_into")
    split = project.debaters.exclude(split_from=None).select_related("split_from")
    dismissed = project.distinct_people.select_related("first", "second")
    decided = {"merged": merged, "split": split, "dismissed": dismissed}
    latest = {name: rows.order_by("-id")[:DECISIONS_SHOWN] for name, rows in decided.items()}
    # No rating is shown, so there is no job to wait for.
    return render_page(request, league, "duplicates", page=page, rows=rows, jobs=[], **latest)


def _sketch(person: Debater, other: Debater) -> dict[str, Any]:
    appearances = appearances_of(person)
    return {
        "person": person,
        "other": other,
        "debates": len(appearances),
        "tournaments": [group.name for group in by_tournament(appearances)],
        "partners": [group.name for group in by_partner(appearances)],
    }


@project_button(Role.ADMIN)
def dismiss(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    one, other = _person(member, debater_id), _other(request, member)
    are_two = "undo" not in request.POST
    tell_apart(one, other, are_two)
    outcome = "are two people" if are_two else "may be suggested again"
    messages.success(request, f"“{one}” and “{other}” {outcome}.")
    return back(request, "skill-duplicates", member.project.slug)


@project_button(Role.ADMIN)
def merge(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    kept, other = _person(member, debater_id), _other(request, member)
    merge_debaters(other, kept, member, request.POST.get("seen", ""))
    messages.success(request, f"“{other}” is now a spelling of “{kept}”.")
    return back(request, "skill-debater", member.project.slug, kept.pk)


@project_button(Role.ADMIN)
def unmerge(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    spelling = _person(member, debater_id)
    undo_merge(spelling, member)
    messages.success(request, f"“{spelling}” is a debater again.")
    return redirect("skill-debater", member.project.slug, spelling.pk)


@project_button(Role.ADMIN)
def rename(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    shown, sent = _person(member, debater_id), request.POST
    rename_debater(
        shown, sent.get("name", ""), member, sent.get("seen", ""), sent.get("institution")
    )
    messages.success(request, f"The name is now “{shown}”.")
    return redirect("skill-debater", member.project.slug, shown.pk)


@project_form(Role.ADMIN)
def split(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    league, person = league_of(member.project), _person(member, debater_id)
    if person.merged_into:
        messages.error(request, f"“{person}” has been merged into “{person.merged_into}”.")
        return redirect("skill-debater", member.project.slug, person.merged_into_id)
    form = SplitForm(posted(request), league, person)
    if form.is_valid():
        with refusals_on(form):
            name, school, seen = (form.cleaned_data[key] for key in ("name", "institution", "seen"))
            other = split_debater(person, form.share(), name, school, member, seen)
            messages.success(request, f"“{other}” is split from “{person}”.")
            return redirect("skill-debater", member.project.slug, other.pk)
    return render_page(request, league, "split", debater=person, form=form, jobs=[])


@project_button(Role.ADMIN)
def unsplit(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    other = _person(member, debater_id)
    origin = undo_split(other, member)
    messages.success(request, f"The debates of “{other}” are back with “{origin}”.")
    return redirect("skill-debater", member.project.slug, origin.pk)


def _person(member: Member, debater_id: int) -> Debater:
    return get_object_or_404(people_of(member.project), pk=debater_id)


def _other(request: HttpRequest, member: Member) -> Debater:
    """A suggestion's button sends a number, and a typed field a name."""
    number = request.POST.get("other", "")
    if number.isdecimal() and len(number) < 19:
        return _person(member, int(number))
    return spelling_named(member.project, request.POST.get("name", "")[:MOST_TYPED])
