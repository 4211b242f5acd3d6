"""What a threshold k costs and saves, and which k to propose. Items with p < k are covered."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from annotation.common.agreement import Votes, agreement
from annotation.common.intervals import lower_limit, trials_to_show

MAX_K = 0.49
# Every k on offer: 0, which covers nothing, and each number with two digits from 0.0001 up.
STEPS = (0.0, *(d / 10**e for e in (5, 4, 3, 2) for d in range(10, 100) if d / 10**e <= MAX_K))
# The coverage that a proposal gives up to stand clear of the lowest positives.
SAFETY_COVERAGE = 0.02
# Mean is the steadier ensemble, so max has to cover this much more to be proposed.
MAX_MUST_GAIN = 0.01


def step_of(k: float) -> int:
    """The index in STEPS of the highest step that is not above k."""
    return bisect_right(STEPS, k) - 1


def count_below(scores: ArrayLike, weights: np.ndarray | None = None) -> np.ndarray:
    """How many scores lie below each step and, last, how many there are. Counts can be added."""
    below = np.searchsorted(np.sort(scores), [*STEPS, math.inf])
    if weights is None:
        return below
    return np.append(0, np.cumsum(weights[np.argsort(scores)]))[below].round(4)


def _in_effect(weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Scaled so that a low-scoring item weighs 1, which makes sums effective sample sizes.

    Recall turns on the positives that score low. Those were drawn as rarely as other such items,
    so however many likely positives there are, they make it no surer.
    """
    low = weights[(weights > 0) & (scores <= np.median(scores[weights > 0]))]
    return weights * float(low.sum() / (low @ low))


@dataclass(frozen=True)
class Tally:
    """Labelled scores, as `count_below` of the positives and of the negatives.

    Where items had unequal chances of being drawn, the counts are weighted and not whole.
    """

    yes: list[float]
    no: list[float]

    @classmethod
    def of(cls, labels: ArrayLike, scores: ArrayLike, weights: np.ndarray | None = None) -> Self:
        is_yes, values = np.asarray(labels, dtype=bool), np.asarray(scores, dtype=float)
        if weights is not None and weights.any():
            weights = _in_effect(weights, values)
            return cls(*(count_below(values[it], weights[it]).tolist() for it in (is_yes, ~is_yes)))
        return cls(count_below(values[is_yes]).tolist(), count_below(values[~is_yes]).tolist())

    @property
    def positives(self) -> int:
        return round(self.yes[-1])

    @property
    def is_weighted(self) -> bool:
        return any(count % 1 for count in (self.yes[-1], self.no[-1]))

    @property
    def items(self) -> int:
        return round(self.yes[-1] + self.no[-1])

    def coverage(self, step: int) -> float:
        return (self.yes[step] + self.no[step]) / (self.yes[-1] + self.no[-1] or 1)

    def expected_recall(self, step: int) -> float:
        """The share of unseen positives at or above this step.

        An unseen positive is as likely to fall in any of the gaps between the known ones. The gap
        that holds k is lost in the measure that its items are covered. Positives grow denser as
        scores rise, so that errs on the safe side.
        """
        if step == 0:
            return 1.0
        missed = self.yes[step]
        opens = self.coverage(max(bisect_left(self.yes, missed) - 1, 0))
        closes = self.coverage(bisect_right(self.yes, missed, hi=len(STEPS)) - 1)
        part = (self.coverage(step) - opens) / (closes - opens) if closes > opens else 0.0
        # Rounded, so that a recall which equals the target is never below it by a float's error.
        return round(1 - (missed + part) / (self.yes[-1] + 1), 12)


@dataclass(frozen=True)
class Point:
    """Gold against a copy of itself in which the covered items are set to negative."""

    k: float
    coverage: float
    alpha: float | None
    accuracy: float
    missed: int
    recall: float
    recall_low: float


@dataclass(frozen=True)
class Proposal:
    ensemble: str
    point: Point


def point_at(tally: Tally, step: int) -> Point:
    missed, kept = tally.yes[step], tally.yes[-1] - tally.yes[step]
    votes: dict[Votes, float] = {(2, 0): tally.no[-1], (1, 1): missed, (0, 2): kept}
    return Point(
        k=STEPS[step],
        coverage=tally.coverage(step),
        alpha=agreement(votes, interval=False).alpha,
        accuracy=1 - missed / max(tally.items, 1),
        missed=round(missed),
        recall=tally.expected_recall(step),
        recall_low=lower_limit(kept, tally.yes[-1]) if step else 1.0,
    )


def curve(tally: Tally) -> list[Point]:
    """The trade-off at every step."""
    return [point_at(tally, step) for step in range(len(STEPS))]


def propose(tallies: Mapping[str, Tally], target: float) -> Proposal:
    """The ensemble and k whose expected recall meets the target, from "mean" and "max" tallies."""
    points = {name: point_at(tally, _step_for(tally, target)) for name, tally in tallies.items()}
    gain = points["max"].coverage - points["mean"].coverage
    ensemble = "max" if gain > MAX_MUST_GAIN else "mean"
    return Proposal(ensemble, points[ensemble])


def positives_wanted(target: float) -> tuple[int, int]:
    """The fewest positives that allow a k above 0, and that allow a lower limit at the target."""
    target = min(target, 0.9999)
    return math.ceil(round(target / (1 - target), 6)), trials_to_show(target)


def labels_for(wanted: int, positives: int, items: int) -> int:
    """About how many more labels bring the positives up to `wanted`, at the rate seen so far."""
    return math.ceil(max(wanted - positives, 0) * max(items, 1) / max(positives, 1))


def _step_for(tally: Tally, target: float) -> int:
    if tally.positives < positives_wanted(target)[0]:
        return 0
    highest = max(step for step in range(len(STEPS)) if tally.expected_recall(step) >= target)
    floor = tally.coverage(highest) - SAFETY_COVERAGE
    return min(step for step in range(highest + 1) if tally.coverage(step) >= floor)
