from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from annotation.common.charts import sparkline
from annotation.projects.access import READERS, project_view
from annotation.projects.models import Member
from skill.league.models import League
from skill.league.queries import league_of
from skill.league.views.pages import chosen_in, offer_categories, page_of, render_page
from skill.ratings.models import Rating
from skill.ratings.queries.leaderboard import leaderboard, leaderboard_csv
from skill.ratings.queries.teams import team_board, team_board_csv

COLUMNS = {
    "name": "Debater",
    "skill": "Skill",
    "skill_sd": "Uncertainty",
    "change": "Trend",
    "elo": "Elo",
    "debates": "Debates",
    "wins": "Won–lost–tied",
}
RISING_FIRST = ("name", "skill_sd")


class LeaderboardForm(forms.Form):
    search = forms.CharField(label="Name", required=False, max_length=200, widget=forms.SearchInput)
    category = forms.CharField(required=False, widget=forms.HiddenInput)
    min_debates = forms.IntegerField(label="Minimum debates", required=False, min_value=0)
    sort = forms.CharField(required=False, widget=forms.HiddenInput)


class TeamsForm(LeaderboardForm):
    category = sort = None  # type: ignore[assignment]


@require_safe
@project_view(*READERS)
def standings(request: HttpRequest, member: Member) -> HttpResponse:
    league, form = league_of(member.project), LeaderboardForm(request.GET)
    offer_categories(form, league)
    chosen = chosen_in(form)
    page = page_of(request, leaderboard(league, **chosen))
    return render_page(
        request,
        league,
        "leaderboard",
        form=form,
        chosen=chosen,
        page=page,
        rows=[(rating, _trend(rating)) for rating in page],
        columns=[_column(key, chosen.get("sort", "skill")) for key in COLUMNS],
    )


@require_safe
@project_view(*READERS)
def download(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    chosen = chosen_in(LeaderboardForm(request.GET))
    league = league_of(member.project)
    return _csv(league, "leaderboard", leaderboard_csv(leaderboard(league, **chosen)))


@require_safe
@project_view(*READERS)
def teams(request: HttpRequest, member: Member) -> HttpResponse:
    league, form = league_of(member.project), TeamsForm(request.GET)
    page = page_of(request, team_board(league, **chosen_in(form)))
    return render_page(request, league, "teams", form=form, page=page)


@require_safe
@project_view(*READERS)
def download_teams(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    league, chosen = league_of(member.project), chosen_in(TeamsForm(request.GET))
    return _csv(league, "teams", team_board_csv(team_board(league, **chosen)))


def _csv(league: League, what: str, chunks: Iterator[str]) -> StreamingHttpResponse:
    caution = "" if league.is_current else "-outdated"
    name = content_disposition_header(True, f"{league.project.slug}-{what}{caution}.csv")
    headers = {"Content-Disposition": name}
    return StreamingHttpResponse(chunks, content_type="text/csv; charset=utf-8", headers=headers)


def _trend(rating: Rating) -> str:
    steps = ", ".join(f"{after - before:+}" for before, after in pairwise(rating.trend))
    return sparkline(f"Debate by debate: {steps}", rating.trend, width=72)


def _column(key: str, sort: str) -> dict[str, Any]:
    rises = (key in RISING_FIRST) != sort.startswith("-")
    order = "ascending" if rises else "descending"
    return {
        "key": key,
        "label": COLUMNS[key],
        "sort": f"-{key}" if sort == key else key,
        "order": order if sort.removeprefix("-") == key else "",
    }
