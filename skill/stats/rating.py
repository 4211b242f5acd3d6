"""The `skill` rating: a Gaussian filter on people's strengths, of which a team has the mean.

Strengths are log-odds. They drift, sides have learnt advantages, and a newcomer starts at the
learnt level of the newcomers to their event. One filter runs for each candidate setting, and a
forecast weighs them by how well they forecast the debates before it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from skill.stats.elo import POINTS_PER_LOGIT, START
from skill.stats.matches import Floats, Match, Team, debater_count, rounds_of
from skill.stats.outcomes import Places, chance_of_gap
from skill.stats.running import RunningRatings

CAPACITY = 800


@dataclass(frozen=True)
class SkillRatings:
    """In Elo's points."""

    # For each match: the chance that its first side ends above its second.
    forecasts: Floats
    # By the position of each room.
    places: dict[int, Places]
    # One for each person in each match, side after side.
    before: Floats
    after: Floats
    after_sd: Floats
    # One for each side of each match.
    side_sd: Floats
    final: Floats
    final_sd: Floats
    # For those who debated together, in the order of their numbers.
    team_sd: dict[Team, float]
    side_advantage: float
    side_advantage_sd: float
    # For each position in a room, against their mean. Empty without rooms.
    position_advantages: list[float]
    spread: float
    drift: float
    # From 0 to 1: how far speaker points count.
    trust_in_points: float


def uncertain_win_probability(gap: float, deviation: float) -> float:
    """The chance of a side that is `gap` points ahead, give or take `deviation`."""
    return chance_of_gap(gap / POINTS_PER_LOGIT, deviation / POINTS_PER_LOGIT)


def rate_skill(
    matches: Sequence[Match],
    report: Callable[[float], None] = lambda done: None,
    capacity: int = CAPACITY,
    schools: Mapping[int, str] | None = None,
) -> SkillRatings:
    league = RunningRatings(capacity, schools or {})
    forecasts, before, after, after_sd, side_sd = (list[float]() for _ in range(5))
    places: dict[int, Places] = {}
    # Each product is too small to share out, and waiting threads would only spin.
    with threadpool_limits(1, "blas"):
        for positions in rounds_of(matches):
            for outlook, aftermath in league.play(matches[positions.start : positions.stop]):
                if len(forecasts) % 500 == 0:
                    report(len(forecasts) / len(matches))
                if outlook.places:
                    places[len(forecasts)] = outlook.places
                forecasts.append(outlook.chance)
                before += outlook.strengths
                after += aftermath.strengths
                after_sd += aftermath.deviations
                side_sd += aftermath.side_deviations
    beliefs, candidates = league.beliefs, league.candidates
    final = [
        league.blend(*beliefs.marginal(person)) if person in beliefs else (np.nan, np.nan)
        for person in range(debater_count(matches))
    ]
    strengths, deviations = np.array(final).reshape(-1, 2).T * POINTS_PER_LOGIT
    side, side_doubt = league.blend(beliefs.mean[:, league.side], beliefs.variance[:, league.side])
    by_position = candidates.weights @ beliefs.mean[:, league.positions] * POINTS_PER_LOGIT
    return SkillRatings(
        forecasts=np.array(forecasts),
        places=places,
        before=START + np.array(before) * POINTS_PER_LOGIT,
        after=START + np.array(after) * POINTS_PER_LOGIT,
        after_sd=np.array(after_sd) * POINTS_PER_LOGIT,
        side_sd=np.array(side_sd) * POINTS_PER_LOGIT,
        final=START + strengths,
        final_sd=deviations,
        team_sd=_team_deviations(league, deviations),
        side_advantage=side * POINTS_PER_LOGIT,
        side_advantage_sd=side_doubt * POINTS_PER_LOGIT,
        position_advantages=[float(each - by_position.mean()) for each in by_position],
        spread=float(candidates.weights @ candidates.spreads) * POINTS_PER_LOGIT,
        drift=float(candidates.weights @ candidates.drifts) ** 0.5 * POINTS_PER_LOGIT,
        trust_in_points=float(candidates.weights @ candidates.trusts),
    )


def _team_deviations(league: RunningRatings, deviations: Floats) -> dict[Team, float]:
    found = {}
    for team, correlations in league.entrants.correlations.items():
        own = deviations[list(team)]
        covariance = correlations * own * own[:, None]
        if not any(map(league.beliefs.is_resting, team)):
            covariance = league.covariance(team) * POINTS_PER_LOGIT**2
        found[team] = float(covariance.mean()) ** 0.5
    return found
