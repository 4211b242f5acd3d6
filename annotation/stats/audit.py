"""How many positives the finished dataset will lack because k kept them from the annotate queue."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from annotation.stats.intervals import Interval, hits_in_rest
from annotation.stats.thresholds import STEPS, step_of


@dataclass(frozen=True)
class Pool:
    """One type's items of one kind: how many there are, are finished, and ended up positive."""

    items: int = 0
    finished: int = 0
    positives: int = 0

    @property
    def projected(self) -> float:
        """The positives that it will have yielded when it is finished."""
        return self.positives * self.items / max(self.finished, 1)

    def projected_interval(self) -> Interval:
        rest = hits_in_rest(self.positives, self.finished, self.items - self.finished)
        return Interval(self.positives + rest.low, self.positives + rest.high)


@dataclass(frozen=True)
class Estimate:
    missing: float
    missing_low: float
    missing_high: float
    # The share of heldout's positives that the finished dataset will hold.
    recall: float
    recall_low: float
    # The share that reached the annotate queue by their score, and the most that it can be.
    reach: float
    reach_high: float

    def breaks(self, target: float) -> bool:
        return self.recall < target or self.reach_high < target


def estimate(uncovered: Pool, audit: Pool, review: Pool) -> Estimate | None:
    """None until each pool that has items has a finished one.

    The audit is a random sample of the covered items, so it tells how many positives the review
    queue holds. Those that reviewers do not correct are missing. The two counts' exact intervals
    are joined in quadrature (Zou and Donner's MOVER).
    """
    if not audit.finished or (uncovered.items and not uncovered.finished):
        return None
    held = audit.positives * review.items / audit.finished
    held_limits = hits_in_rest(audit.positives, audit.finished, review.items)
    caught, caught_limits = review.projected, review.projected_interval()
    below = math.hypot(held - held_limits.low, caught_limits.high - caught)
    above = math.hypot(held_limits.high - held, caught - caught_limits.low)
    missing, low, high = (max(held - caught + change, 0.0) for change in (0, -below, above))

    found = uncovered.projected + audit.projected + caught
    fewest_covered = audit.positives + max(held_limits.low, caught_limits.low)
    return Estimate(
        missing=missing,
        missing_low=low,
        missing_high=high,
        recall=_share(found, missing),
        recall_low=_share(found, high),
        reach=_share(uncovered.projected, audit.projected + caught + missing),
        reach_high=_share(uncovered.projected_interval().high, fewest_covered),
    )


def lower_k(k: float, covered_positives: Sequence[float], reach: float, target: float) -> float:
    """A k under which enough of the covered positives that were found would have been annotated."""
    scores = sorted(score for score in covered_positives if score < k)
    if not scores or reach >= target:
        return k
    may_stay = int(len(scores) * (1 - target) / (1 - reach))
    return STEPS[step_of(scores[may_stay])]


def _share(part: float, rest: float) -> float:
    return part / (part + rest) if rest else 1.0
