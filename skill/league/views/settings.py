"""The league's settings and word lists."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.common.errors import Refusal
from annotation.common.files.sources import Source
from annotation.common.pages.forms import SeenForm, posted, refusals_on
from annotation.projects.access import project_button, project_form
from annotation.projects.models import Member, Role
from skill.league.actions import settings
from skill.league.models import League
from skill.league.queries import league_of, settings_state, word_list_state
from skill.league.views.pages import render_page
from skill.stats.word_lists import LIST_NAMES, default_list

OPEN_LISTS = {
    "hedges": "such as “perhaps” and “I think”",
    "positive": "from the VADER lexicon",
    "negative": "from the VADER lexicon",
    "function_words": "such as “the” and “because”",
}


class SettingsForm(SeenForm):
    rule = forms.ChoiceField(
        label="Who wins a debate",
        choices=League.Rule.choices,
        widget=forms.RadioSelect,
        help_text="The paper counts the voters who held the other side beforehand and were still "
        "convinced; a level count drops the debate. With total points, the higher total wins "
        "even where a winner is stated.",
    )
    least_career = forms.IntegerField(
        label="Debates that each debater needs in the experiments",
        min_value=1,
        max_value=settings.MAX_LEAST_CAREER,
        help_text="The paper uses 5. Ratings and forecasts never have a minimum.",
    )


@project_form(Role.ADMIN)
def league_settings(request: HttpRequest, member: Member) -> HttpResponse:
    league = league_of(member.project)
    initial = {"rule": league.rule, "least_career": league.least_career}
    form = SettingsForm(posted(request), initial=initial, state=settings_state(league))
    if form.is_valid():
        with refusals_on(form):
            settings.change_settings(member.project, **form.cleaned_data, by=member)
            messages.success(request, "The settings are saved.")
            return redirect("skill-settings", member.project.slug)
    lists = [_describe_list(league, name) for name in LIST_NAMES]
    return render_page(request, league, "settings", form=form, lists=lists)


@project_button(Role.ADMIN)
def word_list(request: HttpRequest, member: Member) -> HttpResponse:
    project, name, seen = member.project, request.POST.get("name", ""), request.POST.get("seen", "")
    if "open" in request.POST:
        settings.set_word_list(project, name, None, member, seen)
        messages.success(request, "The open list is in use.")
    elif files := request.FILES.getlist("file"):
        with TemporaryDirectory() as folder:
            source = Source(Path(folder, "list"), files[0].name or "file")
            with source.path.open("wb") as copy:
                copy.writelines(files[0].chunks())
            count = settings.use_word_list(project, name, source, member, seen)
        messages.success(request, f"Your list is in use. Entries: {count:,}.")
        for warning in source.report.warnings:
            messages.warning(request, warning)
    else:
        raise Refusal("Choose a file with one word or phrase a line.")
    return redirect("skill-settings", project.slug)


def _describe_list(league: League, name: str) -> dict[str, Any]:
    is_own = name in league.word_lists
    entries = league.word_lists[name] if is_own else default_list(name).entries
    return {
        "name": name,
        "title": LIST_NAMES[name],
        "is_own": is_own,
        "state": word_list_state(league, name),
        "size": len(entries),
        "origin": f"starting with {', '.join(entries[:5])}" if is_own else OPEN_LISTS[name],
    }
