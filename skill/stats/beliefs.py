"""Joint Gaussian beliefs about many quantities, kept for several candidate settings at once."""

from collections import OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import sgemm

from skill.stats.matches import Floats, Indices

# Updates wait until there are this many, and then enter the covariance in one matrix product.
PENDING = 64

# A weighted sum of quantities, by their slots.
Terms = Mapping[int, float]


class Joint(NamedTuple):
    """What is believed about a few quantities."""

    slots: Indices
    mean: Floats
    covariance: Floats

    def of_sums(self, weights: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance of each row's weighted sum."""
        return self.mean @ weights.T, (weights @ self.covariance * weights).sum(axis=2)


class Evidence(NamedTuple):
    """Weighted sums of a Joint's quantities, seen with noise of variance 1."""

    # By candidate, sum and quantity.
    loadings: Floats
    # By candidate and sum: what was seen, less what was expected.
    residuals: Floats


class Beliefs:
    """Every array has one row for each candidate.

    A covariance of everything would grow with the square of the league. Only the `capacity`
    quantities that were used last have a slot in it. The others rest with their mean and variance,
    and return uncorrelated.
    """

    def __init__(self, candidates: int, capacity: int) -> None:
        self._slots: OrderedDict[Hashable, int] = OrderedDict()
        self._resting: dict[Hashable, Floats] = {}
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

    def is_resting(self, name: Hashable) -> bool:
        return name in self._resting

    def add_permanent(self, mean: float, variance: Floats | float) -> int:
        """A quantity that never gives up its slot."""
        slot = self._free_slot()
        self._start(slot, {}, variance)
        self.mean[:, slot] = mean
        return slot

    def add(self, name: Hashable, origin: Terms, variance: Floats | float) -> int:
        """A quantity that equals `origin` plus independent noise, whatever it was before."""
        self._resting.pop(name, None)
        slot = self._slots[name] = self.slot(name) if name in self._slots else self._free_slot()
        self._start(slot, origin, variance)
        return slot

    def slot(self, name: Hashable) -> int:
        if name in self._slots:
            self._slots.move_to_end(name)
            return self._slots[name]
        mean, variance = self.marginal(name)
        slot = self.add(name, {}, variance)
        self.mean[:, slot] = mean
        return slot

    def marginal(self, name: Hashable) -> tuple[Floats, Floats]:
        if name in self._slots:
            slot = self._slots[name]
            return self.mean[:, slot], self.variance[:, slot]
        mean, variance = self._resting[name]
        return mean, variance

    def loosen(self, slot: int, variance: Floats | float) -> None:
        self._settled[:, slot, slot] += variance
        self.variance[:, slot] += variance

    def correlate(self, slots: Sequence[int], correlations: Floats) -> None:
        """For quantities that have just returned, and so are correlated with nothing."""
        deviations = np.sqrt(self.variance[:, slots])
        block = correlations * deviations[:, :, None] * deviations[:, None]
        self._settled[:, np.array(slots)[:, None], slots] = block

    def joint(self, slots: Indices) -> Joint:
        pending = self._pending[:, : self._waiting].take(slots, axis=2)
        covariance = self._settled[:, slots[:, None], slots] - pending.mT @ pending
        return Joint(slots, self.mean.take(slots, axis=1), covariance.astype(float))

    def observe(self, joint: Joint, evidence: Evidence) -> None:
        """The Kalman step."""
        loadings, count = evidence.loadings, evidence.residuals.shape[1]
        spread = loadings @ joint.covariance @ loadings.mT + np.eye(count)
        whiten = spread**-0.5 if count == 1 else np.linalg.inv(np.linalg.cholesky(spread))
        gains, pending = (whiten @ loadings).astype(np.float32), self._pending[:, : self._waiting]
        steps = gains @ self._settled.take(joint.slots, axis=1)
        steps -= gains @ pending.take(joint.slots, axis=2).mT @ pending
        self.mean += (evidence.residuals[:, None] @ whiten.mT @ steps)[:, 0]
        self.variance -= np.square(steps).sum(axis=1)
        if self._waiting + count < PENDING:
            self._pending[:, self._waiting : self._waiting + count] = steps
            self._waiting += count
        else:
            self._settle(np.concatenate([pending, steps], axis=1))

    def keep(self, rows: Indices) -> None:
        """Go on with these candidates. One that is named twice is copied."""
        self.mean, self.variance = self.mean[rows], self.variance[rows]
        self._settled, self._pending = self._settled[rows], self._pending[rows]
        self._resting = {name: both[:, rows] for name, both in self._resting.items()}

    def _settle(self, steps: NDArray[np.float32]) -> None:
        # Products of vanishing correlations are subnormal numbers, which processors do slowly.
        steps[np.abs(steps) < 1e-9] = 0
        for settled, own in zip(self._settled, steps, strict=True):
            sgemm(-1.0, own.T, own.T, 1.0, settled.T, trans_b=True, overwrite_c=True)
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
            self._resting[name] = np.array([self.mean[:, slot], self.variance[:, slot]])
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
