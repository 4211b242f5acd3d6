"""How far a league has come: import, check duplicates, ratings, publish."""

from dataclasses import dataclass

from skill.models import League


@dataclass(frozen=True)
class LeagueProgress:
    debates: int
    # Debates in the latest ratings, and whether those follow the latest change.
    rated: int
    is_current: bool


def progress_of(league: League) -> LeagueProgress:
    return LeagueProgress(
        debates=league.project.debates.count(),
        rated=league.run.summary["rated"] if league.run else 0,
        is_current=league.is_current,
    )
