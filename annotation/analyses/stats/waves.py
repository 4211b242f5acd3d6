"""Drawing a sample in waves, most often where the machine is least sure.

Propositions are positions 0 to n - 1. A label is its option's index, and no and yes are 0 and 1.
Scores have a column for each option. A flat array is the probability of yes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotation.common.chances import draw

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]

# In place of a label: nobody has come to the item, or it is disputed, unsure or skipped.
UNREACHED, UNSETTLED = -1, -2
# This part of a wave ignores the scores, so that a sure machine is checked too.
UNIFORM = 0.25
# However far ahead a cohort is, it keeps about this part of an even chance.
LEAST_RATE = 0.05


@dataclass(frozen=True)
class Wave:
    """One draw, as it was made. The arrays run along `frame`. Leave out deleted propositions."""

    # The propositions that it could draw: those with no label that no earlier wave drew.
    frame: Ints
    chances: Floats
    is_drawn: Mask
    # From before the draw, never from a later model. None if there was no model.
    scores: Floats | None = None

    @property
    def drawn(self) -> Ints:
        return self.frame[self.is_drawn]


def by_option(scores: Floats) -> Floats:
    return np.stack([1 - scores, scores], axis=1) if scores.ndim == 1 else scores


def open_items(labels: Ints, waves: Sequence[Wave]) -> Ints:
    """The frame of the next wave."""
    is_open = labels < 0
    for wave in waves:
        is_open[wave.drawn] = False
    return np.flatnonzero(is_open)


def covered(labels: Ints, waves: Sequence[Wave]) -> Mask:
    """The propositions that have a label or had a chance of being drawn."""
    is_covered = labels >= 0
    for wave in waves:
        is_covered[wave.frame] = True
    return is_covered


def draw_wave(
    size: int,
    labels: Ints,
    waves: Sequence[Wave],
    generator: np.random.Generator,
    scores: Floats | None = None,
    groups: Ints | None = None,
) -> Wave:
    """`size` more items, or all that are left. `scores` and `groups` are for the whole corpus.

    Give `groups` (numbered from 0, and -1 for none) to draw more from the small ones. A
    proposition whose scores are NaN gets the others' mean.
    """
    if size < 1:
        raise ValueError("A wave needs at least one item.")
    frame = open_items(labels, waves)
    if not len(frame):
        return Wave(frame, np.zeros(0), np.zeros(0, dtype=bool))
    used, cohorts = scores_of(frame, scores), cohorts_of(len(labels), waves)
    wanted = appeal(len(frame), used, None if groups is None else groups[frame])
    chances = spread(
        size, wanted, np.ones(len(frame)), cohorts[frame], drawn_so_far(cohorts, waves)
    )
    is_drawn = np.zeros(len(frame), dtype=bool)
    is_drawn[draw(chances.astype(np.float64), generator)] = True
    return Wave(frame, chances, is_drawn, used)


def scores_of(frame: Ints, scores: Floats | None) -> Floats | None:
    if scores is None:
        return None
    used = scores[frame]
    is_missing = np.isnan(used if used.ndim == 1 else used[:, 0])
    if is_missing.all():
        return None
    if is_missing.any():
        used[is_missing] = used[~is_missing].mean(axis=0, dtype=float)
    return used


def cohorts_of(corpus: int, waves: Sequence[Wave]) -> Ints:
    """For each proposition, the first wave that could draw it, or else the number of waves."""
    cohorts = np.full(corpus, len(waves))
    for number in reversed(range(len(waves))):
        cohorts[waves[number].frame] = number
    return cohorts


def drawn_so_far(cohorts: Ints, waves: Sequence[Wave]) -> Floats:
    """By cohort, as expected from the chances."""
    had = np.zeros(len(waves) + 1)
    for wave in waves:
        had += np.bincount(cohorts[wave.frame], wave.chances, len(had))
    return had


def appeal(count: int, scores: Floats | None, groups: Ints | None) -> Floats:
    """What the chances within one cohort are in proportion to."""
    wanted = np.ones(count)
    if scores is not None:
        table = by_option(scores.astype(float, copy=False))
        doubt = np.sqrt(np.einsum("ij,ij->i", table, 1 - table).clip(1e-12))
        wanted = UNIFORM + (1 - UNIFORM) * doubt / doubt.mean()
    if groups is not None:
        # Half goes by the groups' sizes, and half is divided equally among them.
        rows = groups.astype(np.int64) + 1
        sizes = np.bincount(rows)
        equal = count / max(int(np.count_nonzero(sizes[1:])), 1) / np.maximum(sizes, 1)
        equal[0] = 0
        wanted *= 1 + equal[rows]
    return wanted


def spread(size: float, wanted: Floats, counts: Floats, cohorts: Ints, had: Floats) -> Floats:
    """Chances above zero that add up to `size`, for rows that each hold `counts` like items.

    The cohorts that were drawn from least are first brought up to the others' rate.
    """
    if size >= counts.sum():
        return np.ones(len(wanted))
    mass = np.bincount(cohorts, wanted * counts, len(had))
    rates = had / np.maximum(mass, 1e-9)
    order = [cohort for cohort in np.argsort(rates) if mass[cohort]]
    level = ((size + np.cumsum(had[order])) / np.cumsum(mass[order])).min()
    wanted = wanted * np.maximum(level - rates, LEAST_RATE * size / mass.sum())[cohorts]
    chances: Floats = wanted * size / (wanted * counts).sum()
    while chances.max() > 1:
        is_sure = chances >= 1
        scale = (size - counts[is_sure].sum()) / (wanted * counts)[~is_sure].sum()
        chances = np.where(is_sure, 1, wanted * scale)
    return chances
