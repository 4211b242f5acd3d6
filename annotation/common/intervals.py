"""Exact confidence limits for shares and counts. They hold at least as often as they claim."""

import math
from bisect import bisect_left
from typing import NamedTuple

from scipy.special import betainc, betaincinv

CONFIDENCE = 0.95


class Interval(NamedTuple):
    low: float
    high: float


def upper_limit(hits: float, trials: float, confidence: float = CONFIDENCE) -> float:
    """The one-sided Clopper-Pearson upper limit of a share."""
    if not 0 <= hits <= trials:
        raise ValueError(f"{hits} of {trials} is not a share.")
    return 1.0 if hits == trials else float(betaincinv(hits + 1, trials - hits, confidence))


def lower_limit(hits: float, trials: float, confidence: float = CONFIDENCE) -> float:
    """The one-sided Clopper-Pearson lower limit of a share."""
    return 1 - upper_limit(trials - hits, trials, confidence)


def clopper_pearson(hits: int, trials: int, confidence: float = CONFIDENCE) -> Interval:
    """The two-sided interval of a share. With no trials it is all of 0 to 1."""
    one_sided = (1 + confidence) / 2
    return Interval(lower_limit(hits, trials, one_sided), upper_limit(hits, trials, one_sided))


def trials_to_show(share: float, confidence: float = CONFIDENCE) -> int:
    """How many hits in a row it takes for the lower limit to reach `share`."""
    return math.ceil(math.log(1 - confidence) / math.log(share))


def hits_in_rest(hits: int, seen: int, rest: int, confidence: float = CONFIDENCE) -> Interval:
    """How many hits lie among `rest` items, given `hits` among a random `seen` others.

    Each hit fell into the sample with the same chance, so the limits are the smallest and the
    largest total under which the sample is not in a binomial tail.
    """
    if not seen or not rest:
        return Interval(0, rest)
    chance, tail = seen / (seen + rest), (1 - confidence) / 2

    def at_least(count: int, others: int) -> float:
        """The chance of `count` or more hits in the sample, if there are `hits + others` in all."""
        total = hits + others
        return float(betainc(count, total - count + 1, chance)) if 0 < count <= total else count < 1

    candidates = range(rest + 1)
    low = bisect_left(candidates, True, key=lambda others: at_least(hits, others) > tail)
    past = bisect_left(candidates, True, key=lambda others: at_least(hits + 1, others) >= 1 - tail)
    return Interval(min(low, rest), past - 1)
