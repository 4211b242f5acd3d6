"""Elo and margin Elo, as Luu, Tan and Smith (2019) define them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from skill.stats.matches import Floats, Match, Team, debater_count, rounds_of

START = 1500.0
K = 32.0
POINTS_PER_LOGIT = 400 / math.log(10)

Gap = TypeVar("Gap", float, Floats)


@dataclass(frozen=True)
class EloRatings:
    # One for each person in each match, side after side.
    before: Floats
    after: Floats
    final: Floats
    # For each match, its first side less its second: as its round began, and as Elo forecasts it.
    round_gaps: Floats
    gaps: Floats


def win_probability(gap: Gap) -> Gap:
    return 1 / (1 + 10 ** (-gap / 400))


def rate_elo(matches: Sequence[Match], *, by_margin: bool = False) -> EloRatings:
    """A team has the mean of its people, and each of them takes its whole change.

    A side in a room takes the mean of what it would take from each of the others.
    """
    ratings = [START] * debater_count(matches)
    before, after, round_gaps, gaps = (list[float]() for _ in range(4))
    for positions in rounds_of(matches):
        round_gaps += [gap_of(matches[position], ratings) for position in positions]
        for position in positions:
            match = matches[position]
            # The paper knows no rounds. That matters only if someone debates twice in one.
            gaps.append(round_gaps[position] if match.teams else gap_of(match, ratings))
            scale = math.log(match.margin + 1) if by_margin else 1
            for team, taken in zip(match.sides, _taken(match, ratings), strict=True):
                for person in team:
                    before.append(ratings[person])
                    ratings[person] += taken * scale
                    after.append(ratings[person])
    return EloRatings(*(np.array(each) for each in (before, after, ratings, round_gaps, gaps)))


def gap_of(match: Match, ratings: Sequence[float]) -> float:
    if not match.teams:
        return ratings[match.instigator] - ratings[match.contender]
    return _mean(match.teams[0], ratings) - _mean(match.teams[1], ratings)


def _mean(team: Team, ratings: Sequence[float]) -> float:
    return sum(ratings[person] for person in team) / len(team)


def _taken(match: Match, ratings: Sequence[float]) -> list[float]:
    if match.result is not None:
        taken = K * (match.result - win_probability(gap_of(match, ratings)))
        return [taken, -taken]
    if not match.ranks:
        return [0.0] * len(match.sides)
    means = [_mean(team, ratings) for team in match.teams]
    expected = [sum(win_probability(own - other) for other in means) - 0.5 for own in means]
    shares = zip(match.shares, expected, strict=True)
    return [K * (share - wins / (len(means) - 1)) for share, wins in shares]
