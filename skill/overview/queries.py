"""How far a league has come: import, check duplicates, ratings, publish."""

from dataclasses import dataclass

from skill.board.queries.boards import board_of
from skill.debates.queries.duplicates import likely_duplicates
from skill.league.models import League


@dataclass(frozen=True)
class LeagueProgress:
    debates: int
    # Pairs of names that may be one person.
    duplicates: int
    # Debates in the latest ratings, and whether those follow the latest change.
    rated: int
    is_current: bool
    is_public: bool


def progress_of(league: League) -> LeagueProgress:
    return LeagueProgress(
        debates=league.project.debates.count(),
        duplicates=len(likely_duplicates(league)),
        rated=league.run.summary["rated"] if league.run else 0,
        is_current=league.is_current,
        is_public=board_of(league.project).is_public,
    )
