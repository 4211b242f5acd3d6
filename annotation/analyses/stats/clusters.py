"""A test between two groups that allows for many propositions coming from one speaker."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from annotation.analyses.stats.waves import Floats, Ints
from annotation.common.intervals import CONFIDENCE

TOO_FEW = "A group has fewer than two speakers, so it cannot be told apart from its speaker."
NO_VARIATION = "Every label is the same."


@dataclass(frozen=True)
class SpeakerTest:
    """The first group's share minus the second's. If `p` is None, `reason` says why."""

    speakers: tuple[int, int]
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    t: float | None = None
    df: float | None = None
    p: float | None = None
    reason: str | None = None


def speaker_test(
    first: tuple[Floats, Ints],
    second: tuple[Floats, Ints],
    sampled: tuple[float, float, float] | None = None,
) -> SpeakerTest:
    """Each group is two arrays by speaker: how many are yes, and of how many propositions.

    From a sample, give `Estimates.total` of one option and `Estimates.size`, grouped by speaker.
    Then also give `sampled`, the two groups' `Difference` in that option: the test is never surer
    than that interval, which allows for unseen errors and for unsettled items.
    """
    pair = [(np.asarray(yes, float), np.asarray(size, float)) for yes, size in (first, second)]
    pair = [(yes[size > 0], size[size > 0]) for yes, size in pair]
    speakers = len(pair[0][1]), len(pair[1][1])
    if min(speakers) < 2:
        return SpeakerTest(speakers, reason=TOO_FEW)
    shares, variances, dfs = np.array([_group(*group) for group in pair]).T
    difference = float(shares[0] - shares[1])
    sizes = np.array([size.sum() for _, size in pair])
    pooled = np.clip(shares @ sizes / sizes.sum(), 0, 1)
    # Speakers who happen to be alike do not make propositions better than independent ones.
    variances = np.maximum(variances, pooled * (1 - pooled) / sizes)
    if not (error := float(np.sqrt(variances.sum()))):
        return SpeakerTest(speakers, difference, reason=NO_VARIATION)
    df = float(variances.sum() ** 2 / (variances**2 / dfs).sum())
    reach = float(stdtrit(df, (1 + CONFIDENCE) / 2))
    down = up = reach * error
    if sampled is not None:
        difference, low, high = map(float, sampled)
        down, up = max(down, difference - low), max(up, high - difference)
    t = difference * reach / (down if difference > 0 else up)
    low, high = max(difference - down, -1), min(difference + up, 1)
    return SpeakerTest(speakers, difference, low, high, t, df, float(2 * stdtr(df, -abs(t))))


def _group(yes: Floats, size: Floats) -> tuple[float, float, float]:
    """Its share, the jackknife's variance over speakers, and that variance's degrees of freedom."""
    share, part = yes.sum() / size.sum(), size / size.sum()
    moves = (yes - share * size) / (size.sum() - size)
    variance = (moves**2).sum() * (len(size) - 1) / len(size)
    return float(share.clip(0, 1)), float(variance), max(1 / float((part**2).sum()) - 1, 1)
