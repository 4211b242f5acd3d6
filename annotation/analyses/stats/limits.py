"""How far a weighted sum of rare errors may be from its expectation."""

import numpy as np
from scipy.special import gammaincinv

from annotation.analyses.stats.waves import Floats, Ints
from annotation.analyses.stats.weighing import sum_by
from annotation.common.intervals import CONFIDENCE

TAIL = (1 - CONFIDENCE) / 2
# An upper limit allows for one more error, which the sample happened to miss. Well beyond a few
# errors a whole one is too cautious, and it shrinks to this part of one.
PHANTOM, FEW = 0.7, 5
TINY = 1e-12


def margins(sums: Floats, variances: Floats, phantoms: Floats) -> tuple[Floats, Floats]:
    """How far below and above the estimate the limits lie.

    The first axis of each array has the machine's misses, and then its false alarms. Each sum gets
    gamma limits (Fay and Feuer), and their distances are joined as squares (MOVER).
    """
    less = (sums - _gamma(sums, variances, TAIL)).clip(0)
    seen = sums**2 / np.maximum(variances, TINY)
    unseen = PHANTOM + (1 - PHANTOM) / (1 + (seen / FEW) ** 2)
    high = _gamma(sums + unseen * phantoms, variances + unseen * phantoms**2, 1 - TAIL)
    more = (high - sums).clip(0)
    return np.hypot(less[0], more[1]), np.hypot(more[0], less[1])


def phantom_sums(
    groups: Ints, count: int, guesses: Floats, parts: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The room for each kind of error, and that times what such an error would weigh.

    Their ratio is the phantom: a typical error, were the model as wrong in one place as another.
    """
    ones, weights = np.ones((len(groups), 1)), parts * weights
    guessed = sum_by(groups, count, guesses, parts)
    alarms = sum_by(groups, count, guesses**2, weights)
    misses = sum_by(groups, count, ones, weights) - 2 * sum_by(groups, count, guesses, weights)
    room = np.stack([sum_by(groups, count, ones, parts) - guessed, guessed])
    return room.clip(0), np.stack([misses + alarms, alarms]).clip(0)


def _gamma(mean: Floats, variance: Floats, level: float) -> Floats:
    """A quantile of the gamma distribution with this mean and variance."""
    scale = np.maximum(variance, TINY**2) / np.maximum(mean, TINY)
    quantile: Floats = gammaincinv(np.maximum(mean, TINY) / scale, level) * scale
    return np.where(variance > TINY, quantile, mean)
