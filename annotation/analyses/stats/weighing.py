"""How much each wave, and each answered item in it, counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import bdtr

from annotation.analyses.stats.waves import UNREACHED, Floats, Ints, Mask, Wave, cohorts_of

# A half-answered wave is reweighted within this many bands of chance, if each has enough answers.
BANDS, LEAST_IN_BAND = 3, 10
# A group this unlikely to be so far ahead or behind by chance was not worked in a shuffled order.
UNLIKELY = 1e-4
# A cell's rate is mixed with this many items at its cohort's, or it would tell which were drawn.
STEADYING = 30


class Weighing(NamedTuple):
    wave: Wave
    # Along the frame: the wave's say about the item, and the weight that it would have if answered.
    part: Floats
    stands_for: Floats
    # Along the drawn items: the say of the later waves, which take the item as known; the weight
    # of its error; and the weight of its squared error in the variance.
    later: Floats
    weights: Floats
    noise: Floats


def weigh(
    labels: Ints, waves: Sequence[Wave], groups: Ints, count: int
) -> tuple[list[Weighing], Floats]:
    """The waves with an answer, and by proposition what they leave to its own label."""
    cells = cohorts_of(len(labels), waves) * (count + 1) + groups + 1
    shape = len(waves) + 1, count + 1
    reaches = [_reach(wave, labels, groups[wave.frame] + 1) for wave in waves]
    says = []
    for wave, reach in zip(waves, reaches, strict=True):
        where = cells[wave.frame]
        sizes, expected = (
            np.bincount(where, weights, shape[0] * shape[1]).reshape(shape)
            for weights in (None, wave.chances * reach)
        )
        says.append(say_of(sizes, expected).ravel())
    all_say = np.maximum(np.sum(says, axis=0), 1e-300)
    parts = [(say / all_say)[cells[wave.frame]] for wave, say in zip(waves, says, strict=True)]
    own = np.ones(len(labels))
    for wave, part in zip(waves, parts, strict=True):
        own[wave.frame] -= part
    own[own < 1e-9] = 0

    weighings = []
    for wave, part, reach in zip(waves, parts, reaches, strict=True):
        if not reach.any():
            continue
        rows, items = wave.is_drawn, wave.drawn
        safe = np.where(reach > 0, reach, 1)
        stands_for, later = part / (wave.chances * safe), own[items] * (reach[rows] > 0)
        own[items] -= later
        is_reached = labels[items] != UNREACHED
        weights = (stands_for[rows] + later / safe[rows]) * is_reached
        of_draw = stands_for[rows] ** 2 * reach[rows] * (1 - wave.chances[rows])
        noise = (of_draw + weights**2 * (1 - reach[rows])) * is_reached
        weighings.append(Weighing(wave, part, stands_for, later, weights, noise))
    return weighings, own


def say_of(sizes: Floats | Ints, expected: Floats | Ints) -> Floats:
    """A wave's say by cohort and group, from its frame and its answers there, never from labels.

    These odds give every item of uniform waves the same weight, and a complete wave all the say.
    """
    overall = expected.sum(axis=1, keepdims=True) / np.maximum(sizes.sum(axis=1, keepdims=True), 1)
    rates = (expected + STEADYING * overall) / (sizes + STEADYING)
    return np.where((sizes > 0) & (expected == 0), 0, rates / np.maximum(1 - rates, 1e-12))


def grouping(corpus: int, groups: Ints | None, count: int | None) -> tuple[Ints, int]:
    if groups is None:
        return np.zeros(corpus, dtype=np.int64), 1
    return groups.astype(np.int64), int(groups.max(initial=-1)) + 1 if count is None else count


def sum_by(groups: Ints, count: int, rows: Floats, weights: Floats | None = None) -> Floats:
    """The weighted sum of each group's rows. Group -1 is left out."""
    weights = np.ones(len(groups)) if weights is None else weights
    if rows.shape[1] == 1:
        return np.bincount(groups + 1, rows[:, 0] * weights, count + 1)[1:, None].astype(float)
    starts = np.arange(len(groups) + 1)
    sums: Floats = csc_array((weights, groups + 1, starts), (count + 1, len(groups))) @ rows
    return sums[1:]


def _reach(wave: Wave, labels: Ints, groups: Ints) -> Floats:
    """Along the frame: the chance that people have come to an item, if it was drawn."""
    is_reached = labels[wave.drawn] != UNREACHED
    if is_reached.all() or not is_reached.any():
        return np.full(len(wave.frame), float(is_reached.any()))
    reach = np.full(len(wave.frame), is_reached.mean())
    edges = np.unique(np.quantile(wave.chances[wave.is_drawn], np.arange(1, BANDS) / BANDS))
    bands = np.searchsorted(edges, wave.chances)
    drawn, reached = _counts(bands, wave, is_reached)
    if reached.min() >= LEAST_IN_BAND:
        reach = (reached / drawn)[bands]
    drawn, reached = _counts(groups, wave, is_reached)
    rate = is_reached.mean()
    tail = np.minimum(bdtr(reached, drawn, rate), bdtr(drawn - reached, drawn, 1 - rate))
    if (tail < UNLIKELY).any():
        reach = np.where(drawn > 0, reached / np.maximum(drawn, 1), rate)[groups]
    return reach


def _counts(kinds: Ints, wave: Wave, is_reached: Mask) -> tuple[Ints, Ints]:
    drawn, length = kinds[wave.is_drawn], int(kinds.max()) + 1
    return np.bincount(drawn, minlength=length), np.bincount(drawn[is_reached], minlength=length)
