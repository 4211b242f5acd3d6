"""The ratings of teams, and the chance of any line-up against any other."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from django.db.models import QuerySet

from annotation.common.errors import Refusal
from skill.debates.models import Debater
from skill.debates.queries.names import team_name
from skill.league.models import League
from skill.ratings.models import Rating, TeamRating, team_key
from skill.ratings.queries.debaters import rating_of
from skill.ratings.queries.leaderboard import MOST_DEBATES, ratings_csv
from skill.stats.rating import uncertain_win_probability


@dataclass(frozen=True)
class LineUp:
    """One person or several, whether or not they ever debated together."""

    name: str
    debater_ids: list[int]
    skill: float
    skill_sd: float
    elo: float
    # The rated debates of exactly these people.
    debates: int


def team_board(league: League, search: str = "", min_debates: int = 1) -> QuerySet[TeamRating]:
    """The best first."""
    teams = TeamRating.objects.filter(run=league.run_id or 0)
    teams = teams.filter(debates__gte=min(min_debates, MOST_DEBATES))
    return teams.filter(name__icontains=search.strip()).order_by("rank", "id")


def team_board_csv(teams: QuerySet[TeamRating]) -> Iterator[str]:
    return ratings_csv(
        teams, "team", ["skill", "skill_sd", "elo", "debates", "wins", "ties", "losses"]
    )


def teams_of(league: League, debater_id: int) -> QuerySet[TeamRating]:
    """The one with most debates first."""
    teams = team_board(league).filter(key__contains=team_key([debater_id]))
    return teams.order_by("-debates", "rank", "id")


def team_size(league: League) -> int:
    """That of the team with most debates, or 1 in a league without teams."""
    busiest = team_board(league).order_by("-debates", "id").first()
    return len(busiest.debater_ids) if busiest else 1


def line_up(league: League, debaters: Sequence[Debater]) -> LineUp:
    name, ids = team_name(debaters), [debater.pk for debater in debaters]
    if len(set(ids)) < len(ids):
        raise Refusal(f"“{name}” names someone twice.")
    ratings = [_rating(league, debater) for debater in debaters]
    own: Rating | TeamRating | None = ratings[0]
    if len(ids) > 1:
        own = team_board(league).filter(key=team_key(ids)).first()
    if own:
        return LineUp(name, ids, own.skill, own.skill_sd, own.elo, own.debates)
    skill, elo = fmean(each.skill for each in ratings), fmean(each.elo for each in ratings)
    return LineUp(name, ids, skill, math.hypot(*(r.skill_sd for r in ratings)) / len(ids), elo, 0)


def chance_of(league: League, first: LineUp, second: LineUp) -> float:
    """That `first` wins as the instigator."""
    if set(first.debater_ids) & set(second.debater_ids):
        raise Refusal("Nobody can debate against themself. Choose two sides with nobody in common.")
    summary = league.run.summary if league.run else {}
    doubt = math.hypot(first.skill_sd, second.skill_sd, summary["side_advantage_sd"])
    return uncertain_win_probability(first.skill - second.skill + summary["side_advantage"], doubt)


def _rating(league: League, debater: Debater) -> Rating:
    rating = rating_of(league, debater)
    if rating is None and not league.is_current:
        raise Refusal(f"“{debater}” has no rating yet. Ask again once the ratings are renewed.")
    if rating is None:
        raise Refusal(f"“{debater}” has no rated debate yet.")
    return rating
