"""The settings that run side by side, weighed by how well each has forecast the outcomes."""

from itertools import product

import numpy as np

from skill.stats.beliefs import Beliefs
from skill.stats.matches import Floats, Indices

# How far newcomers differ (a deviation), and the variance that a debate adds to a strength.
SPREADS = (0.5, 1.0, 1.6, 2.4)
DRIFTS = (0.001, 0.008, 0.04)
# How much speaker points count. The first leaves them out.
TRUSTS = (0.0, 0.3, 1.0)
# After so many rated debates only so many candidates go on, which bounds the time.
CUTS = {2_000: 12, 5_000: 4, 20_000: 2}
# Old evidence fades, so that the weights can follow a league that changes.
MEMORY = 0.9998


class Candidates:
    def __init__(self, capacity: int) -> None:
        self.spreads, self.drifts = np.array(list(product(SPREADS, DRIFTS))).T
        self.trusts = np.zeros(len(self.spreads))
        self.beliefs = Beliefs(len(self.spreads), capacity)
        self._evidence = np.zeros(len(self.spreads))
        self._rated = 0
        self._reweigh()

    def try_points(self) -> None:
        """At the first speaker points, each candidate becomes one for each trust in them."""
        count = len(self.spreads)
        self._keep(np.repeat(np.arange(count), len(TRUSTS)))
        self.trusts, self._rated = np.tile(TRUSTS, count), 0

    def weigh(self, log_chances: Floats, rated: int) -> None:
        """`log_chances` is what each gave the outcomes of a round with `rated` debates."""
        self._evidence = MEMORY**rated * self._evidence + log_chances
        for size, count in CUTS.items():
            if self._rated < size <= self._rated + rated and count < len(self.spreads):
                self._cut(count)
        self._rated += rated
        self._reweigh()

    def _cut(self, count: int) -> None:
        """Drift shows only in long careers, so the best candidate of each drift goes first."""
        ranked = np.argsort(-self._evidence, kind="stable")
        leaders = np.sort(np.unique(self.drifts[ranked], return_index=True)[1])
        self._keep(np.concatenate([ranked[leaders], np.delete(ranked, leaders)])[:count])

    def _keep(self, rows: Indices) -> None:
        self.beliefs.keep(rows)
        self.spreads, self.drifts = self.spreads[rows], self.drifts[rows]
        self.trusts, self._evidence = self.trusts[rows], self._evidence[rows]
        self._reweigh()

    def _reweigh(self) -> None:
        weights = np.exp(self._evidence - self._evidence.max())
        self.weights = weights / weights.sum()
