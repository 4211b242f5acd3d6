"""The board's pages. Visitors and the admin's preview get the very same ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.cache import get_conditional_response
from django.utils.http import quote_etag
from django.views.decorators.http import require_safe

from annotation.accounts.access import View
from annotation.common.seen import fingerprint
from annotation.projects.access import project_page
from annotation.projects.models import Member, Role
from skill.board.models import Board
from skill.board.queries.boards import board_of, public_board
from skill.board.queries.debates import MOST_DEBATES, shown_debates
from skill.board.queries.shown import Shown, matching, shown_on, version_of
from skill.board.queries.versus import MOST_ON_A_SIDE, chances, sides_asked
from skill.league.models import League
from skill.league.queries import league_of
from skill.league.views.pages import PAGE_SIZE

LONGEST_SEARCH = 60
MOST_FOUND = 10
HEADERS = {
    # A browser may keep a page, but asks before each use. No proxy may keep one.
    "Cache-Control": "private, no-cache",
    "X-Robots-Tag": "noindex, nofollow, noarchive",
    "Referrer-Policy": "no-referrer",
}


@dataclass
class Visit:
    request: HttpRequest
    board: Board
    league: League
    # The address of the leaderboard, under which the other pages lie.
    home: str
    is_preview: bool = False

    @cached_property
    def shown(self) -> Shown:
        return shown_on(self.board, self.league)

    @property
    def search(self) -> str:
        return self.request.GET.get("q", "")[:LONGEST_SEARCH].strip()

    def render(self, name: str, **context: Any) -> HttpResponse:
        run = self.league.run
        shared = {
            "board": self.board,
            "title": self.board.title or self.board.project.name,
            "home": self.home,
            "is_preview": self.is_preview,
            "search": self.search,
            "has_pairs": bool(self.shown.pairs),
            "rated_at": run and run.created_at,
            "is_synthetic": run and run.summary["is_synthetic"],
        }
        return render(self.request, f"skill/board/{name}.html", shared | context)


Page = Callable[..., HttpResponse]


def leaderboard(visit: Visit, tab: str) -> HttpResponse:
    lines = visit.shown.pairs if tab == "pairs" else visit.shown.people.values()
    pages = Paginator(matching(lines, visit.search), PAGE_SIZE)
    page = pages.get_page(visit.request.GET.get("page", "")[:9])
    return visit.render("leaderboard", tab=tab, page=page)


def person(visit: Visit, debater_id: int) -> HttpResponse:
    shown = visit.shown
    if debater_id not in shown.people:
        raise Http404
    debates = shown_debates(visit.league, shown, debater_id) if visit.board.shows_debates else []
    line = shown.people[debater_id]
    return visit.render(
        "person",
        line=line,
        person=line.people[0],
        listed=len(shown.people),
        pairs=[pair for pair in shown.pairs if line.people[0] in pair.people],
        debates=list(debates),
        most_debates=MOST_DEBATES,
    )


def head_to_head(visit: Visit) -> HttpResponse:
    shown, given = visit.shown, visit.request.GET
    first, second = sides = sides_asked(shown, given.get("a", ""), given.get("b", ""))
    taken = {line.ids for line in first + second}
    free = (line for line in shown.people.values() if line.ids not in taken)
    found = matching(free, visit.search)
    a, b = (",".join(line.ids for line in side) for side in sides)
    return visit.render(
        "head_to_head",
        tab="head_to_head",
        a=a,
        b=b,
        sides=list(zip("AB", sides, strict=True)),
        has_room=[len(side) < MOST_ON_A_SIDE for side in sides],
        found=found[:MOST_FOUND],
        found_count=len(found),
        chances=chances(visit.league, first, second),
    )


def for_visitors(page: Page) -> View:
    @login_not_required
    @require_safe
    def view(request: HttpRequest, board_token: str, **arguments: Any) -> HttpResponse:
        try:
            response = _answer(request, board_token, page, arguments)
        except Http404:
            # The same for a board that is off or never was, and for a hidden or unknown person.
            response = render(request, "skill/board/missing.html", status=404)
        for name, value in HEADERS.items():
            response[name] = value
        return response

    return view


def _answer(request: HttpRequest, token: str, page: Page, given: dict[str, Any]) -> HttpResponse:
    board = public_board(token)
    if board is None:
        raise Http404
    league = league_of(board.project)
    # The project's name is the title unless the board has its own.
    tag = quote_etag(fingerprint({version_of(board, league): board.project.name}))
    visit = Visit(request, board, league, reverse("board", args=[token]))
    response = get_conditional_response(request, etag=tag) or page(visit, **given)
    response["ETag"] = tag
    return response


def as_preview(page: Page) -> View:
    @project_page(Role.ADMIN)
    def view(request: HttpRequest, member: Member, **arguments: Any) -> HttpResponse:
        project = member.project
        home = reverse("board-preview", args=[project.slug])
        return page(Visit(request, board_of(project), league_of(project), home, True), **arguments)

    return view
