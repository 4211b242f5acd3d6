"""The page that forecasts any two people or teams."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from annotation.common.charts import Chart, Series, bar_chart
from annotation.common.pages.forms import refusals_on
from annotation.projects.access import READERS, project_view
from annotation.projects.models import Member
from skill.debates.models import LATEST_FIRST, Debater
from skill.debates.queries.debates import debates_of_team
from skill.debates.queries.names import line_up_named
from skill.debates.queries.outcomes import views_of
from skill.debates.views.forms import suggest_debaters
from skill.formats.cells import NAMES
from skill.league.models import League
from skill.league.queries import league_of
from skill.league.views.pages import render_page
from skill.ratings.queries.head_to_head import Contribution, head_to_head
from skill.ratings.queries.teams import team_size

MEETINGS_SHOWN = 20
MOST_TYPED = 2_000


class SidesForm(forms.Form):
    """A field for each person of the league's usual team. Any of them takes a whole team, too."""

    def __init__(self, *arguments: Any, size: int, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for side in NAMES:
            self.fields[side] = forms.CharField(max_length=MOST_TYPED)
            for number in range(2, size + 1):
                label = f"{side.capitalize()}’s partner {number - 1 if size > 2 else ''}".strip()
                partner = forms.CharField(label=label, max_length=MOST_TYPED, required=False)
                self.fields[f"{side}_{number}"] = partner

    def typed(self, side: str) -> list[str]:
        return [text for name, text in self.cleaned_data.items() if name.startswith(side)]


def asking_for(league: League, *sides: list[Debater]) -> str:
    """The query that fills in these sides."""
    size, fields = team_size(league), dict[str, str]()
    for side, people in zip(NAMES, sides, strict=False):
        names = [*map(str, people[: size - 1]), " & ".join(map(str, people[size - 1 :]))]
        fields |= {
            f"{side}_{n}" if n > 1 else side: name for n, name in enumerate(names, 1) if name
        }
    return urlencode(fields)


@require_safe
@project_view(*READERS)
def versus(request: HttpRequest, member: Member) -> HttpResponse:
    league, given = league_of(member.project), request.GET
    is_whole, size = all(map(given.get, NAMES)), team_size(league)
    form = SidesForm(given if is_whole else None, initial=given.dict(), size=size)
    suggest_debaters(form, member.project, *form.fields)
    context: dict[str, Any] = {}
    if form.is_valid():
        with refusals_on(form):
            first, second = (line_up_named(member.project, *form.typed(side)) for side in NAMES)
            context = _comparison(league, first, second)
    return render_page(request, league, "head_to_head", form=form, has_teams=size > 1, **context)


def _comparison(league: League, first: list[Debater], second: list[Debater]) -> dict[str, Any]:
    forecast = head_to_head(league, first, second)
    theirs = debates_of_team(second).values("pk")
    meetings = debates_of_team(first).filter(pk__in=theirs).order_by(*LATEST_FIRST)
    chances = forecast.p_instigator, 1 - forecast.p_instigator
    ratings, name = (forecast.instigator, forecast.contender), forecast.instigator.name
    steps_label, terms_label = f"Change in {name}’s chance", f"Log-odds in favour of {name}"
    return {
        "sides": list(zip(NAMES, (first, second), ratings, chances, strict=True)),
        "swapped": asking_for(league, second, first),
        "forecast": forecast,
        "steps_chart": _bars("From an even chance", forecast.steps, steps_label, "+.1%"),
        "terms_chart": _bars("Elo and the profiles", forecast.terms, terms_label, "+.2f"),
        "meeting_count": meetings.count(),
        "views": views_of(league, meetings[:MEETINGS_SHOWN]),
    }


def _bars(title: str, parts: list[Contribution], label: str, spec: str) -> Chart | None:
    if not parts:
        return None
    series = [Series("", [part.effect for part in parts])]
    names = [part.name for part in parts]
    return bar_chart(
        title, names, series, category_label="Part", value_label=label, value_format=spec
    )
