"""The tournaments' list, their dates and order, and each one's page."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.common.batches import batches
from annotation.common.pages.forms import SeenForm, posted, refusals_on
from annotation.projects.access import READERS, project_form, project_page
from annotation.projects.models import Member, Role
from skill.debates.models import Debater
from skill.formats.room_columns import POSITIONS
from skill.league.queries import league_of
from skill.league.views.pages import PAGE_SIZE, render_page
from skill.tournaments.actions import arrange_tournaments
from skill.tournaments.queries import results
from skill.tournaments.queries.advantage import advantages_in
from skill.tournaments.queries.order import ListedTournament, order_state, tournaments_in_order

ROWS = 200
LABELS = {"place": "Place", "starts": "First day", "ends": "Last day"}


class OrderForm(SeenForm):
    """Only what was typed over counts, so a stale page never undoes what it did not show."""

    def __init__(self, *arguments: Any, shown: list[ListedTournament], **options: Any) -> None:
        super().__init__(*arguments, **options)
        for each in shown:
            for name in ("place",) if each.is_dated_by_debates else LABELS:
                label = f"{LABELS[name]} of {each.name}"
                field: forms.Field = forms.IntegerField(required=False, min_value=1)
                if name != "place":
                    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
                    field = forms.DateField(
                        required=False, input_formats=["%Y-%m-%d"], widget=widget
                    )
                field.label, field.widget.attrs["aria-label"] = label, label
                field.initial, field.show_hidden_initial = getattr(each, name), True
                self.fields[f"{name}-{each.id}"] = field
        self.shown = shown

    def rows(self) -> list[tuple[ListedTournament, dict[str, forms.BoundField]]]:
        return [
            (each, {n: self[key] for n in LABELS if (key := f"{n}-{each.id}") in self.fields})
            for each in self.shown
        ]

    def changes(self) -> dict[int, dict[str, Any]]:
        return {
            each.id: {
                name: value
                for name, field in fields.items()
                if field.name in self.changed_data
                if (value := self.cleaned_data[field.name]) or name != "place"
            }
            for each, fields in self.rows()
        }


@project_page(*READERS)
def tournaments(request: HttpRequest, member: Member) -> HttpResponse:
    league = league_of(member.project)
    page = Paginator(tournaments_in_order(member.project), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    rows = [(each, advantages_in(league, each.id)) for each in page]
    return render_page(request, league, "tournaments", page=page, rows=rows)


@project_form(Role.ADMIN)
def arrange(request: HttpRequest, member: Member) -> HttpResponse:
    project, listed = member.project, tournaments_in_order(member.project)
    page = Paginator(listed, 2 * PAGE_SIZE).get_page(request.GET.get("page"))
    form = OrderForm(posted(request), shown=list(page), state=order_state(listed))
    if form.is_valid():
        with refusals_on(form):
            arrange_tournaments(project, form.changes(), member, form.cleaned_data["seen"])
            messages.success(request, "The dates and the order are saved.")
            return redirect("skill-tournaments", project.slug)
    return render_page(request, league_of(project), "tournament_order", form=form, page=page)


@project_page(*READERS)
def tournament(request: HttpRequest, member: Member, tournament_id: int) -> HttpResponse:
    league, listed = league_of(member.project), tournaments_in_order(member.project)
    own = next((each for each in listed if each.id == tournament_id), None)
    if own is None:
        raise Http404
    played, chances = results.played_in(league, own.id), results.chances_in(league, own.id)
    rounds = [each.name for each in results.rounds_of(played)]
    chosen = request.GET.get("round") if request.GET.get("round") in rounds else rounds[-1]
    page = Paginator([each for each in played if each.round == chosen], ROWS).get_page(
        request.GET.get("page")
    )
    records = results.records_of(played)
    people: dict[int, Debater] = {}
    for ids in batches({pk for record in records[:ROWS] for pk in record.people}):
        people |= Debater.objects.in_bulk(ids)
    widest = max(len(each.seats) for each in page)
    roles = POSITIONS if widest > 2 else ("Instigator", "Contender")
    return render_page(
        request,
        league,
        "tournament",
        tournament=own,
        rounds=rounds,
        chosen=chosen,
        page=page,
        roles=roles,
        debates=[(each, _seats(each, roles, chances.get(each.id, []))) for each in page],
        teams=len(records),
        records=[(each, [people[pk] for pk in each.people]) for each in records[:ROWS]],
        has_rooms=any(len(each.seats) > 2 for each in played),
        has_points=any(each.speaker_points is not None for each in records),
        forecasts=results.forecasts_did(played, chances),
        advantages=advantages_in(league, own.id),
    )


def _seats(
    debate: results.Played, roles: tuple[str, ...], chances: list[float]
) -> list[tuple[str, results.Seat | None, float | None]]:
    blanks = [None] * len(roles)
    return list(zip(roles, [*debate.seats, *blanks], [*chances, *blanks], strict=False))
