"""The home page of a project that runs a league."""

from django.http import HttpRequest, HttpResponse

from annotation.projects.access import READERS, project_page
from annotation.projects.models import Member
from skill.league.queries import league_of
from skill.league.views.pages import render_page
from skill.overview.queries import progress_of


@project_page(*READERS)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    league = league_of(member.project)
    return render_page(request, league, "overview", progress=progress_of(league))
