"""Elo and margin Elo, as Luu, Tan and Smith (2019) define them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from skill.stats.matches import Floats, Match, debater_count

START = 1500.0
K = 32.0
POINTS_PER_LOGIT = 400 / math.log(10)

Gap = TypeVar("Gap", float, Floats)


@dataclass(frozen=True)
class EloRatings:
    """`before` and `after` have a row for each match and a column for each side."""

    before: Floats
    after: Floats
    final: Floats

    @property
    def gaps(self) -> Floats:
        return self.before[:, 0] - self.before[:, 1]


def win_probability(gap: Gap) -> Gap:
    return 1 / (1 + 10 ** (-gap / 400))


def rate_elo(matches: Sequence[Match], *, by_margin: bool = False) -> EloRatings:
    ratings = [START] * debater_count(matches)
    rows = []
    for match in matches:
        first, second = ratings[match.instigator], ratings[match.contender]
        taken = 0.0
        if match.result is not None:
            taken = K * (match.result - win_probability(first - second))
            if by_margin:
                taken *= math.log(match.margin + 1)
        ratings[match.instigator], ratings[match.contender] = first + taken, second - taken
        rows.append((first, second, first + taken, second - taken))
    table = np.array(rows).reshape(-1, 4)
    return EloRatings(table[:, :2], table[:, 2:], np.array(ratings))
