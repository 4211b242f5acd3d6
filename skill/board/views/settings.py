"""The admin's page for the public board."""

from typing import Any

from django import forms
from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import Truncator

from annotation.common.pages.forms import SeenForm, posted, refusals_on
from annotation.projects.access import project_button, project_form
from annotation.projects.models import Member, Role
from skill.board import actions
from skill.board.models import Board
from skill.board.queries.boards import board_of, board_state, path_of
from skill.board.queries.hiding import hidden_ids, hidden_people, people_of
from skill.board.queries.shown import leading_names, shown_name, shown_on
from skill.league.models import League
from skill.league.queries import league_of
from skill.league.views.pages import render_page

MOST_FOUND = 20
ONE_WORD = (
    "These names have one word, as Tabroom’s surnames do. An initial tells nobody apart, "
    "and the other two choices show the whole word."
)


class ShownForm(SeenForm):
    title = forms.CharField(
        max_length=100, required=False, help_text="If empty, it is the project’s name."
    )
    names = forms.ChoiceField(choices=Board.Names.choices, widget=forms.RadioSelect)
    least_debates = forms.IntegerField(
        label="Least number of debates",
        min_value=1,
        max_value=actions.MOST_LEAST_DEBATES,
        help_text="A person or a pair with fewer is not listed.",
    )
    shows_schools = forms.BooleanField(
        label="Show schools",
        required=False,
        help_text="With a school, even initials can identify someone.",
    )
    shows_records = forms.BooleanField(label="Show wins and losses", required=False)
    shows_debates = forms.BooleanField(
        label="Show single debates",
        required=False,
        help_text="Tournament, round, date, partner, opponents and result. "
        "Anyone can match these to a tournament’s own results, and so to full names.",
    )

    def offer_names(self, board: Board, league: League) -> None:
        """No style is both safe and readable in every league, so none is ticked for the admin."""
        if not board.is_public and board.names == Board.Names.INITIALS:
            del self.initial["names"]
        if names := leading_names(league):
            self.fields["names"].widget.choices = [
                (style, f"{label.partition(':')[0]}: {_examples(names, style)}")
                for style, label in Board.Names.choices
            ]
            if sum(" " not in name for name in names) > len(names) / 2:
                self.fields["names"].help_text = ONE_WORD


def _examples(names: list[str], style: str) -> str:
    return ", ".join(Truncator(shown_name(name, style)).chars(30) for name in names)


@project_form(Role.ADMIN)
def board_settings(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    board, league = board_of(project), league_of(project)
    state = board_state(board)
    form = ShownForm(posted(request), initial=model_to_dict(board, actions.SHOWN), state=state)
    form.offer_names(board, league)
    if form.is_valid():
        # Publishing saves, so that what goes public is what the form showed.
        publishing: dict[str, Any] = {"is_public": True} if "publish" in request.POST else {}
        with refusals_on(form):
            actions.change_board(project, **form.cleaned_data, **publishing)
            if "preview" in request.POST:
                return redirect("board-preview", project.slug)
            messages.success(request, "The board is public." if publishing else "Saved.")
            return redirect("skill-board", project.slug)
    path, search = path_of(board), request.GET.get("q", "")[:200].strip()
    hidden = list(hidden_people(project))
    alike = people_of(project).filter(pk__in=hidden_ids(project) - {each.pk for each in hidden})
    return render_page(
        request,
        league,
        "public_board",
        form=form,
        state=state,
        address=path and request.build_absolute_uri(path),
        shown=shown_on(board, league),
        search=search,
        found=people_of(project, search)[:MOST_FOUND] if search else [],
        hidden=hidden,
        alike=alike,
    )


@project_button(Role.ADMIN)
def turn_off(request: HttpRequest, member: Member) -> HttpResponse:
    actions.change_board(member.project, is_public=False)
    messages.success(request, "The board is off.")
    return redirect("skill-board", member.project.slug)


@project_button(Role.ADMIN)
def renew(request: HttpRequest, member: Member) -> HttpResponse:
    actions.renew_address(member.project)
    messages.success(request, "The board has a new address. The old one no longer works.")
    return redirect("skill-board", member.project.slug)


@project_button(Role.ADMIN)
def hide(request: HttpRequest, member: Member, debater_id: int) -> HttpResponse:
    is_hidden = "show" not in request.POST
    found = get_object_or_404(member.project.debaters, pk=debater_id, is_team=False)
    person = actions.set_hidden(found, is_hidden)
    messages.success(request, f"“{person}” is {'now' if is_hidden else 'no longer'} hidden.")
    return redirect("skill-board", member.project.slug)
