"""An upper limit on the positives that nobody has seen, which holds however often it is read.

Suppose that the audited items hold T positives in all. The chance π that the next random draw is
one is then known: those not yet found, over the items not yet seen. A bet that the chance is only
rπ multiplies its stake by r at a positive, and by (1 - rπ) / (1 - π) at a negative. Under the true
T that is a fair game, so by Ville's inequality the stake ever grows twentyfold in at most 5% of
audits. Every T under which it has is ruled out.

No bet is made on items that are read out of turn, as when k is lowered. They only change what is
left, so lowering k in the light of earlier draws costs no confidence.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ENOUGH = math.log(1 / 0.05)
# Each r, and its share of the stake. A low one wins soonest where there is nothing to find.
RATIOS = np.array([0.1, 0.3, 0.6, 0.85])
STAKES = np.log([0.4, 0.4, 0.15, 0.05])

# The rest only sizes the work. A wrong guess costs time, never confidence.
# Positives for each unit of p among covered items, until the audit has seen some.
PRIOR_YIELD = 0.4
SHARES_TO_REVIEW = (0, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8)
# The audit may end sooner than expected, so only a part of the expected draws is handed out.
# People wait between two batches, so none is tiny.
AT_ONCE, LEAST_SHARE, FEWEST_DRAWS = 0.7, 0.005, 25


class Stretch(NamedTuple):
    """Items that were read because k was lowered, and then the random draws that followed."""

    reviewed: int
    reviewed_positives: int
    draws: Sequence[bool]


class Evidence:
    """All that people have seen of the audited items, in order. `unseen` are left."""

    def __init__(self, stretches: Sequence[Stretch], unseen: int) -> None:
        self.unseen = unseen
        sizes, finds, is_draw = [], [], []
        for reviewed, positives, draws in stretches:
            sizes += [reviewed, *[1] * len(draws)]
            finds += [positives, *draws]
            is_draw += [False, *[True] * len(draws)]
        found, drawn = np.array(finds, dtype=int), np.array(is_draw, dtype=bool)
        self.draws, self.drawn_positives = int(drawn.sum()), int(found[drawn].sum())
        self.positives = int(found.sum())
        is_negative = drawn & (found == 0)
        # Just before each negative draw: the items left, and the positives that were found later.
        self._left = unseen + np.cumsum(sizes[::-1])[::-1][is_negative]
        self._later = np.cumsum(found[::-1])[::-1][is_negative]

    def winnings(self, missed: float) -> Floats:
        """The logarithm of each bet's, if so many of the unseen are positive."""
        chance = (min(missed, self.unseen) + self._later) / self._left
        gains = np.log1p(-np.outer(RATIOS, chance)).sum(axis=1) - np.log1p(-chance).sum()
        total: Floats = STAKES + gains + self.drawn_positives * np.log(RATIOS)
        return total

    def limit(self) -> int:
        """The most positives that the unseen may hold. Winnings rise with their number."""
        counts = range(1, self.unseen + 1)
        return bisect_left(
            counts, True, key=lambda n: np.logaddexp.reduce(self.winnings(n)) >= ENOUGH
        )


def may_miss(found: float, target: float) -> int:
    """The most positives that can be missed with the recall target still met."""
    return math.floor(found * (1 - target) / target + 1e-9)


class Plan(NamedTuple):
    """The cheapest way on: review what scores k or more, and draw from the others."""

    k: float
    reviews: int
    draws: int
    # In reviewed items.
    cost: float
    # Those of the draws to hand out now.
    next_draws: int


def plan(
    evidence: Evidence,
    scores: Floats,
    seen_score: float,
    found: float,
    target: float,
    draw_cost: float = 1.0,
) -> Plan | None:
    """None if reviewing all of the unseen is expected to cost no more.

    `scores` are their p, and `seen_score` is the sum of p over the evidence's items.
    """
    size = len(scores)
    if not size:
        return None
    scores = np.sort(scores)
    rate = (1 + evidence.positives) / (1 / PRIOR_YIELD + seen_score)
    expected = rate * np.concatenate([[0], np.cumsum(scores)])
    allowed = (1 - target) / target
    least = may_miss(found, target) + 1
    grid = np.linspace(least, least + 1 + expected[-1] * (1 + allowed), 6)
    so_far = np.array([evidence.winnings(each) for each in grid]).T
    plans = []
    for share in SHARES_TO_REVIEW:
        k = float(scores[min(int(size * (1 - share)), size - 1)]) if share else 1.0
        if (kept := int(np.searchsorted(scores, k))) < 2:
            continue
        drawn = np.geomspace(1 / kept, 0.95, 150)
        in_draws = expected[kept] * drawn
        to_find = expected[-1] - expected[kept] + in_draws
        too_many = np.floor((found + to_find) * allowed + 1e-9) + 1
        exposure = -(too_many + in_draws / 2) * np.log1p(-drawn)
        winnings = np.array([np.interp(too_many + to_find, grid, each) for each in so_far])
        winnings += np.outer(1 - RATIOS, exposure) + np.outer(np.log(RATIOS), in_draws)
        if (is_enough := np.logaddexp.reduce(winnings) >= ENOUGH).any():
            draws = math.ceil(kept * drawn[is_enough.argmax()])
            now = math.ceil(max(draws * AT_ONCE, size * LEAST_SHARE, FEWEST_DRAWS))
            plans.append(Plan(k, size - kept, draws, size - kept + draws * draw_cost, now))
    return min((it for it in plans if it.cost < size), key=lambda it: it.cost, default=None)
