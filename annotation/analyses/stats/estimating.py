"""Shares and means in the whole corpus, from the machine's scores corrected by a sample.

docs/estimates-method.md has the reasoning. `waves.py` says how labels and scores are given.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from annotation.analyses.stats.limits import margins
from annotation.analyses.stats.waves import (
    UNREACHED,
    UNSETTLED,
    Floats,
    Ints,
    Mask,
    Wave,
    by_option,
    cohorts_of,
)


class Difference(NamedTuple):
    """One group's figures minus another's, by option, with 95% limits."""

    value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Estimates:
    """Figures by group and option, with 95% limits. They are NaN for a group with no item."""

    value: Floats
    low: Floats
    high: Floats
    # By group: its propositions, those with a label, and the drawn ones with a label.
    size: Ints
    labelled: Ints
    sampled: Ints
    # By group: those that widen the limits by all that they could be. The first were drawn and
    # are unsettled. The second have no label, and no answered wave stands for them.
    unsettled: Ints
    uncovered: Ints
    # By group and option: the part of the distance to each limit that is not due to chance.
    slack_below: Floats
    slack_above: Floats
    # By group and option: the unbiased count, which may lie below 0 or above the group's size.
    total: Floats

    def difference(self, first: int | Ints, second: int | Ints) -> Difference:
        """Takes two groups' numbers, or two arrays of them for many pairs at once."""
        below = self.value - self.low - self.slack_below
        above = self.high - self.value - self.slack_above
        value = self.value[first] - self.value[second]
        down = np.hypot(below[first], above[second])
        up = np.hypot(above[first], below[second])
        return Difference(
            value,
            value - down - self.slack_below[first] - self.slack_above[second],
            value + up + self.slack_above[first] + self.slack_below[second],
        )


def estimate_shares(
    labels: Ints,
    options: int,
    waves: Sequence[Wave],
    groups: Ints | None = None,
    group_count: int | None = None,
) -> Estimates:
    """`groups` are numbered from 0, and -1 leaves a proposition out. By default there is one."""
    return _estimate(labels, np.eye(options), waves, groups, group_count)


def estimate_means(
    labels: Ints,
    numbers: Sequence[float],
    waves: Sequence[Wave],
    groups: Ints | None = None,
    group_count: int | None = None,
) -> Estimates:
    """A scale's mean, as the only column. `numbers` has each option's worth."""
    least, span = min(numbers), (max(numbers) - min(numbers)) or 1
    worth = (np.array(numbers, dtype=float)[:, None] - least) / span
    it = _estimate(labels, worth, waves, groups, group_count)
    return replace(
        it,
        value=least + span * it.value,
        low=least + span * it.low,
        high=least + span * it.high,
        slack_below=span * it.slack_below,
        slack_above=span * it.slack_above,
        total=least * it.size[:, None] + span * it.total,
    )


def machine_shares(
    scores: Floats, groups: Ints | None = None, group_count: int | None = None
) -> Floats:
    """The mean score by group and option. No label corrects it, so it has no interval."""
    groups, count = grouping(len(scores), groups, group_count)
    with np.errstate(invalid="ignore"):
        sizes = sum_by(groups, count, np.ones((len(groups), 1)))
        return sum_by(groups, count, by_option(scores)) / sizes


def grouping(corpus: int, groups: Ints | None, count: int | None) -> tuple[Ints, int]:
    if groups is None:
        return np.zeros(corpus, dtype=np.int64), 1
    return groups.astype(np.int64), int(groups.max(initial=-1)) + 1 if count is None else count


def sum_by(groups: Ints, count: int, rows: Floats, weights: Floats | None = None) -> Floats:
    """The weighted sum of each group's rows."""
    weights = np.ones(len(groups)) if weights is None else weights
    starts = np.arange(len(groups) + 1)
    sums: Floats = csc_array((weights, groups + 1, starts), (count + 1, len(groups))) @ rows
    return sums[1:]


def _estimate(
    labels: Ints, worth: Floats, waves: Sequence[Wave], groups: Ints | None, count: int | None
) -> Estimates:
    """`worth` has a row for each option: what that label adds to each figure, from 0 to 1."""
    groups, count = grouping(len(labels), groups, count)
    shape = count, worth.shape[1]

    def tally(which: Mask | Ints) -> Ints:
        return np.bincount(groups[which] + 1, minlength=count + 1)[1:]

    def labels_by(weights: Floats) -> Floats:
        cells = (groups[has_label] + 1) * len(worth) + labels[has_label]
        counts = np.bincount(cells, weights[has_label], (count + 1) * len(worth))
        totals: Floats = counts.reshape(count + 1, -1)[1:] @ worth
        return totals

    has_label = labels >= 0
    reach = [_reach(wave, labels) for wave in waves]
    cells = cohorts_of(len(labels), waves) * (count + 1) + groups + 1
    parts = _parts(waves, reach, cells, (len(waves) + 1) * (count + 1))
    # What no wave speaks for is left to the proposition's own label.
    own = np.ones(len(labels))
    for wave, part in zip(waves, parts, strict=True):
        own[wave.frame] -= part[cells[wave.frame]]
    own[own < 1e-9] = 0

    total, slack = np.zeros(shape), np.zeros((2, *shape))
    sums, variances, phantoms, room = np.zeros((4, 2, *shape))
    sampled, unsettled = np.zeros((2, count), dtype=np.int64)
    for wave, part, reached in zip(waves, parts, reach, strict=True):
        sampled += tally(wave.drawn[has_label[wave.drawn]])
        unsettled += tally(wave.drawn[labels[wave.drawn] == UNSETTLED])
        if not reached:
            continue
        where, share = groups[wave.frame], part[cells[wave.frame]]
        guess = _guesses(wave, worth)
        total += sum_by(where, count, guess, share)
        stands_for = share / (wave.chances * reached)
        for side, gap in enumerate((1 - guess, guess)):
            room[side] += sum_by(where, count, gap, share)
            phantoms[side] += sum_by(where, count, gap * gap, share * (stands_for - share))

        rows = np.flatnonzero(wave.is_drawn)
        items, where, guess = wave.drawn, where[rows], guess[rows]
        # Later waves take these items as known, so those reached stand for the others there too.
        total += sum_by(where, count, guess, own[items])
        weights = (stands_for[rows] + own[items] / reached) * (labels[items] != UNREACHED)
        own[items] = 0
        errors = (worth[labels[items].clip(0)] - guess) * has_label[items, None]
        total += sum_by(where, count, errors, weights)
        for side, error in enumerate((errors.clip(0), (-errors).clip(0))):
            sums[side] += sum_by(where, count, error, weights)
            variances[side] += sum_by(where, count, error**2, weights * (weights - 1).clip(0))
        waiting = weights * (labels[items] == UNSETTLED)
        slack[0] += sum_by(where, count, guess, waiting)
        slack[1] += sum_by(where, count, 1 - guess, waiting)

    size, labelled = tally(np.ones(len(labels), dtype=bool)), tally(has_label)
    total += labels_by(own)
    unknown = sum_by(groups, count, (own * ~has_label)[:, None])
    rest = size[:, None] - unknown
    # The figure takes them to be like the rest of their group, and the limits take nothing.
    like = np.where(rest > 1e-6, total / np.maximum(rest, 1e-6), worth.mean(axis=0)).clip(0, 1)
    total += unknown * like
    slack += np.stack([unknown * like, unknown * (1 - like)])
    below, above = margins(sums, variances, phantoms / np.maximum(room, 1e-9))

    least = labels_by(np.ones(len(labels)))
    most = least + (size - labelled)[:, None]
    per_item = 1 / np.where(size, size, np.nan)[:, None]
    value = total.clip(least, most)
    low = np.minimum(value, (total - below - slack[0]).clip(least, most))
    high = (np.maximum(value, total) + above + slack[1]).clip(least, most)
    return Estimates(
        value * per_item,
        low * per_item,
        high * per_item,
        size,
        labelled,
        sampled,
        unsettled,
        tally((own > 0) & ~has_label),
        np.minimum(slack[0], value - low) * per_item,
        np.minimum(slack[1], high - value) * per_item,
        np.where(least == most, least, total),
    )


def _reach(wave: Wave, labels: Ints) -> float:
    """The part of the wave that people have come to. Work goes in a shuffled order."""
    return float((labels[wave.drawn] != UNREACHED).mean()) if wave.is_drawn.any() else 0.0


def _parts(waves: Sequence[Wave], reach: Sequence[float], cells: Ints, count: int) -> Floats:
    """Each wave's say in each cell, a cohort's part of a group. It rests on no label's value."""
    say = np.zeros((len(waves), count))
    for number, wave in enumerate(waves):
        where = cells[wave.frame]
        size = np.bincount(where, minlength=count)
        expected = np.bincount(where, wave.chances, count) * reach[number]
        say[number] = expected / np.maximum(size - expected, 1e-9)
    parts: Floats = say / np.maximum(say.sum(axis=0), 1e-300)
    return parts


def _guesses(wave: Wave, worth: Floats) -> Floats:
    if wave.scores is None:
        return np.zeros((len(wave.frame), worth.shape[1]))
    return by_option(wave.scores.astype(float)) @ worth
