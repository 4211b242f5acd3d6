"""Whether upsets grow rarer over a career, and whether that means anything.

Final Elo fits the last debates best, so the paper's rate falls even where nobody improves. The
same fall with the debates in shuffled order shows how much of it is that bias.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from skill.stats.elo import START, K, win_probability
from skill.stats.matches import (
    Floats,
    Indices,
    Match,
    career_places,
    is_decided,
    results_of,
    sides_of,
)
from skill.stats.scores import Estimate, mean_estimate, paired_p, require

UPSET_BELOW = 0.45
LEAST_CAREER = 10
LEAST_DEBATERS = 20
QUINTILES = 5
SHUFFLES = 199
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Upsets:
    rates: list[Estimate]
    # The first quintile's rate less the last one's, and the paper's paired t-test of it.
    fall: Estimate
    paper_p: float
    # The mean over the shuffles, with the range that holds 95% of them.
    shuffled_rates: list[Estimate]
    shuffled_fall: Estimate
    shuffled_p: float
    debaters_improve: bool


def upset_test(
    matches: Sequence[Match],
    shuffles: int = SHUFFLES,
    seed: int = 0,
    report: Callable[[float], None] = lambda done: None,
) -> Upsets:
    results = results_of(matches)
    rated = np.isfinite(results)
    sides, results = sides_of(matches)[rated], results[rated]
    rates = _rates(sides, results)
    require(len(rates), LEAST_DEBATERS, f"debaters with {LEAST_CAREER} or more debates")
    random, shuffled = np.random.default_rng(seed), np.empty((shuffles, QUINTILES))
    for number in range(shuffles):
        order = random.permutation(len(sides))
        shuffled[number] = _rates(sides[order], results[order]).mean(axis=0)
        report(number / shuffles)
    falls, shuffled_falls = rates[:, 0] - rates[:, -1], shuffled[:, 0] - shuffled[:, -1]
    shuffled_p = float(1 + (shuffled_falls >= falls.mean()).sum()) / (1 + shuffles)
    return Upsets(
        rates=[mean_estimate(column) for column in rates.T],
        fall=mean_estimate(falls),
        paper_p=paired_p(falls),
        shuffled_rates=[_spread(column) for column in shuffled.T],
        shuffled_fall=_spread(shuffled_falls),
        shuffled_p=shuffled_p,
        debaters_improve=shuffled_p <= SIGNIFICANCE,
    )


def _spread(values: Floats) -> Estimate:
    low, high = np.quantile(values, [0.025, 0.975])
    return Estimate(float(values.mean()), float(low), float(high), len(values))


def _rates(sides: Indices, results: Floats) -> Floats:
    """The share of upsets in each quintile, with one row for each debater with a long career."""
    final = _final_elo(sides, results)[sides]
    chances = win_probability(final[:, 0] - final[:, 1])
    is_upset = np.where(results == 1, chances, 1 - chances) < UPSET_BELOW
    decided = is_decided(results)
    earlier, careers = career_places(sides, decided)
    counted = decided[:, None] & (careers >= LEAST_CAREER)
    _, debaters = np.unique(sides[counted], return_inverse=True)
    cells = debaters * QUINTILES + earlier[counted] * QUINTILES // careers[counted]
    upsets = np.bincount(cells, np.broadcast_to(is_upset[:, None], counted.shape)[counted])
    return (upsets / np.bincount(cells)).reshape(-1, QUINTILES)


def _final_elo(sides: Indices, results: Floats) -> Floats:
    """`rate_elo` without its record of each debate, which would triple the time of a shuffle."""
    ratings = [START] * (sides.max(initial=-1) + 1)
    for first, second, result in zip(*sides.T.tolist(), results.tolist(), strict=True):
        taken = K * (result - win_probability(ratings[first] - ratings[second]))
        ratings[first] += taken
        ratings[second] -= taken
    return np.array(ratings)
