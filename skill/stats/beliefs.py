"""Joint Gaussian beliefs about many quantities, kept for several candidate settings at once."""

from collections import OrderedDict
from collections.abc import Hashable, Mapping

import numpy as np
from scipy.linalg.blas import sgemm

from skill.stats.matches import Floats, Indices

# Updates wait until there are this many, and then enter the covariance in one matrix product.
PENDING = 64

# A weighted sum of quantities, by their slots.
Terms = Mapping[int, float]


class Beliefs:
    """Every array has one row for each candidate.

    A covariance of everything would grow with the square of the league. Only the `capacity`
    quantities that were used last have a slot in it. The others rest with their mean and variance,
    and return uncorrelated.
    """

    def __init__(self, candidates: int, capacity: int) -> None:
        self._slots: OrderedDict[Hashable, int] = OrderedDict()
        self._resting: dict[Hashable, tuple[Floats, Floats]] = {}
        self._kept = np.arange(candidates)
        self._candidates = candidates
        self._capacity = capacity
        self._used = 0
        self._waiting = 0
        self.mean = np.zeros((candidates, 0))
        self.variance = np.zeros((candidates, 0))
        # The covariance is `_settled` less the outer product of each row of `_pending`.
        self._settled = np.zeros((candidates, 0, 0), np.float32)
        self._pending = np.zeros((candidates, PENDING, 0), np.float32)

    def __contains__(self, name: Hashable) -> bool:
        return name in self._slots or name in self._resting

    def add_permanent(self, mean: float, variance: Floats | float) -> int:
        """A quantity that never gives up its slot."""
        slot = self._free_slot()
        self._start(slot, {}, variance)
        self.mean[:, slot] = mean
        return slot

    def add(self, name: Hashable, origin: Terms, variance: Floats | float) -> int:
        """A quantity that equals `origin` plus independent noise."""
        slot = self._slots[name] = self._free_slot()
        self._start(slot, origin, variance)
        return slot

    def slot(self, name: Hashable) -> int:
        if name in self._slots:
            self._slots.move_to_end(name)
            return self._slots[name]
        mean, variance = self.marginal(name)
        del self._resting[name]
        slot = self.add(name, {}, variance)
        self.mean[:, slot] = mean
        return slot

    def marginal(self, name: Hashable) -> tuple[Floats, Floats]:
        if name in self._slots:
            slot = self._slots[name]
            return self.mean[:, slot], self.variance[:, slot]
        mean, variance = self._resting[name]
        return mean[self._kept], variance[self._kept]

    def loosen(self, slot: int, variance: Floats | float) -> None:
        self._settled[:, slot, slot] += variance
        self.variance[:, slot] += variance

    def contrast(self, plus: int, minus: int, offset: int) -> tuple[Floats, Floats, Floats]:
        """Of plus - minus + offset: its mean, its variance and its covariance with every slot."""
        settled, pending = self._settled, self._pending[:, : self._waiting]
        overlap = pending[:, :, plus] - pending[:, :, minus] + pending[:, :, offset]
        row = settled[:, plus] - settled[:, minus] + settled[:, offset]
        row -= (overlap[:, None] @ pending)[:, 0]
        covariance = row.astype(float)
        return (
            self.mean[:, plus] - self.mean[:, minus] + self.mean[:, offset],
            covariance[:, plus] - covariance[:, minus] + covariance[:, offset],
            covariance,
        )

    def learn(self, covariance: Floats, pull: Floats, shrink: Floats) -> None:
        """The Kalman step: means move by `pull`, and covariances fall by `shrink`, along it."""
        self.mean += covariance * pull[:, None]
        step = covariance * np.sqrt(shrink)[:, None]
        self.variance -= step * step
        self._pending[:, self._waiting] = step
        self._waiting += 1
        if self._waiting == PENDING:
            self._settle()

    def keep(self, rows: Indices) -> None:
        """Give up every other candidate."""
        self._kept = self._kept[rows]
        self.mean, self.variance = self.mean[rows], self.variance[rows]
        self._settled, self._pending = self._settled[rows], self._pending[rows]

    def _settle(self) -> None:
        # Products of vanishing correlations are subnormal numbers, which processors do slowly.
        self._pending[np.abs(self._pending) < 1e-9] = 0
        for settled, pending in zip(self._settled, self._pending, strict=True):
            sgemm(-1.0, pending.T, pending.T, 1.0, settled.T, trans_b=True, overwrite_c=True)
        self._waiting = 0

    def _start(self, slot: int, origin: Terms, variance: Floats | float) -> None:
        row = np.zeros(self.mean.shape, np.float32)
        column = np.zeros(self._pending.shape[:2], np.float32)
        mean = np.zeros(len(row))
        for source, weight in origin.items():
            row += weight * self._settled[:, source]
            column += weight * self._pending[:, :, source]
            mean += weight * self.mean[:, source]
        row[:, slot] = variance + sum(weight * row[:, source] for source, weight in origin.items())
        self._settled[:, slot] = self._settled[:, :, slot] = row
        self._pending[:, :, slot] = column
        self.mean[:, slot] = mean
        self.variance[:, slot] = row[:, slot] - np.square(column[:, : self._waiting]).sum(axis=1)

    def _free_slot(self) -> int:
        if self._used == self._capacity:
            name, slot = self._slots.popitem(last=False)
            resting = np.empty((2, self._candidates))
            resting[:, self._kept] = self.mean[:, slot], self.variance[:, slot]
            self._resting[name] = (resting[0], resting[1])
            return slot
        if self._used == self.mean.shape[1]:
            self._grow(min(max(32, self._used // 4), self._capacity - self._used))
        self._used += 1
        return self._used - 1

    def _grow(self, slots: int) -> None:
        same, more = (0, 0), (0, slots)
        self.mean = np.pad(self.mean, (same, more))
        self.variance = np.pad(self.variance, (same, more))
        self._settled = np.pad(self._settled, (same, more, more))
        self._pending = np.pad(self._pending, (same, same, more))
