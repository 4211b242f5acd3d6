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

    Give `groups` (numbered from 0, and -1 for none) to draw more from the small ones.
    """
    frame = open_items(labels, waves)
    chances = next_chances(size, frame, len(labels), waves, scores, groups)
    is_drawn = np.zeros(len(frame), dtype=bool)
    if len(frame):
        is_drawn[draw(chances, generator)] = True
    return Wave(frame, chances, is_drawn, None if scores is None else scores[frame])


def next_chances(
    size: float,
    frame: Ints,
    corpus: int,
    waves: Sequence[Wave],
    scores: Floats | None,
    groups: Ints | None,
) -> Floats:
    """Along `frame`. They are above zero and add up to `size`."""
    if size <= 0:
        raise ValueError("A wave needs at least one item.")
    if size >= len(frame):
        return np.ones(len(frame))
    wanted = np.ones(len(frame))
    if scores is not None:
        table = by_option(scores[frame])
        doubt = np.sqrt(np.einsum("ij,ij->i", table, 1 - table, dtype=float).clip(1e-12))
        wanted = UNIFORM + (1 - UNIFORM) * doubt / doubt.mean()
    if groups is not None:
        wanted *= _favour(groups[frame])
    wanted *= _catch_up(size, frame, wanted, corpus, waves)
    chances: Floats = wanted * size / wanted.sum()
    while chances.max() > 1:
        is_sure = chances >= 1
        chances = np.where(is_sure, 1, wanted * (size - is_sure.sum()) / wanted[~is_sure].sum())
    return chances


def cohorts_of(corpus: int, waves: Sequence[Wave]) -> Ints:
    """For each proposition, the first wave that could draw it, or else the number of waves."""
    cohorts = np.full(corpus, len(waves))
    for number in reversed(range(len(waves))):
        cohorts[waves[number].frame] = number
    return cohorts


def _favour(groups: Ints) -> Floats:
    """Half of the wave goes by the groups' sizes, and half is divided equally among them."""
    sizes = np.bincount(groups + 1)
    equal = len(groups) / max(np.count_nonzero(sizes[1:]), 1) / np.maximum(sizes, 1)
    equal[0] = 0
    favour: Floats = 1 + equal[groups + 1]
    return favour


def _catch_up(
    size: float, frame: Ints, wanted: Floats, corpus: int, waves: Sequence[Wave]
) -> Floats:
    """Factors that bring the cohorts that were drawn from least up to the others' rate."""
    cohorts, count = cohorts_of(corpus, waves), len(waves) + 1
    mass = np.bincount(cohorts[frame], wanted / wanted.mean(), count)
    had = np.zeros(count)
    for wave in waves:
        had += np.bincount(cohorts[wave.frame], wave.chances, count)
    rates = had / np.maximum(mass, 1e-9)
    order = [cohort for cohort in np.argsort(rates) if mass[cohort]]
    level = ((size + np.cumsum(had[order])) / np.cumsum(mass[order])).min()
    # Every cohort keeps a chance, however far ahead it is.
    factors: Floats = np.maximum(level - rates, 0.05 * size / len(frame))[cohorts[frame]]
    return factors
