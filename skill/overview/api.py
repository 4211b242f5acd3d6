from annotation.projects.access import READERS
from annotation.projects.models import Member
from annotation.projects.routes import Routes
from skill.league.queries import league_of
from skill.overview.queries import LeagueProgress, progress_of

routes = Routes("Projects")


@routes.get("league-progress/", READERS, reply=LeagueProgress)
def get_league_progress(member: Member) -> LeagueProgress:
    """See how far the league is."""
    return progress_of(league_of(member.project))
