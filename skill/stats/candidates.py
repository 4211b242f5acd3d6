"""The settings that run side by side, weighed by how well each has forecast the outcomes."""

from itertools import chain, product

import numpy as np

from skill.stats.beliefs import Beliefs
from skill.stats.matches import Floats, Indices

# How far newcomers differ (a deviation), and the variance that a debate adds to a strength.
SPREADS = (0.5, 0.9, 1.3, 1.8, 2.5)
DRIFTS = (0.001, 0.008, 0.04)
# How much speaker points count. The first leaves them out.
TRUSTS = (0.0, 0.3, 0.5, 0.7)
# After so many rated debates only so many candidates go on, which bounds the time.
CUTS = {1_000: 24, 2_500: 12, 5_000: 4, 20_000: 2}
# So few can keep a choice of drifts alone.
FEW = 4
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
        """The best of each value goes first: drift, for one, shows only in long careers."""
        ranked = np.argsort(-self._evidence, kind="stable")
        settings = (self.drifts, self.trusts, self.spreads)[: 3 if count > FEW else 1]
        leaders = [np.sort(np.unique(each[ranked], return_index=True)[1]) for each in settings]
        order = dict.fromkeys(chain(*leaders, range(len(ranked))))
        self._keep(ranked[list(order)[:count]])

    def _keep(self, rows: Indices) -> None:
        self.beliefs.keep(rows)
        self.spreads, self.drifts = self.spreads[rows], self.drifts[rows]
        self.trusts, self._evidence = self.trusts[rows], self._evidence[rows]
        self._reweigh()

    def _reweigh(self) -> None:
        weights = np.exp(self._evidence - self._evidence.max())
        self.weights = weights / weights.sum()
