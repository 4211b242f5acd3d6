"""Shares and means in the whole corpus, from the machine's scores corrected by a sample.

docs/estimates-method.md has the reasoning. `waves.py` says how labels and scores are given.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annotation.analyses.stats.limits import margins, phantom_sums
from annotation.analyses.stats.waves import UNSETTLED, Floats, Ints, Mask, Wave, by_option
from annotation.analyses.stats.weighing import Weighing, grouping, sum_by, weigh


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


def _estimate(
    labels: Ints, worth: Floats, waves: Sequence[Wave], groups: Ints | None, count: int | None
) -> Estimates:
    """`worth` has a row for each option: what that label adds to each figure, from 0 to 1."""
    groups, count = grouping(len(labels), groups, count)
    has_label = labels >= 0
    is_drawn = np.zeros(len(labels), dtype=bool)
    for wave in waves:
        is_drawn[wave.drawn] = True

    def tally(which: Mask) -> Ints:
        return np.bincount(groups[which] + 1, minlength=count + 1)[1:]

    def labels_by(weights: Floats) -> Floats:
        cells = (groups[has_label] + 1) * len(worth) + labels[has_label]
        counts = np.bincount(cells, weights[has_label], (count + 1) * len(worth))
        totals: Floats = counts.reshape(count + 1, -1)[1:] @ worth
        return totals

    sums = _Sums(labels, worth, groups, count)
    weighings, own = weigh(labels, waves, groups, count)
    for weighing in weighings:
        sums.add(weighing)
    size, labelled = tally(np.ones(len(labels), dtype=bool)), tally(has_label)
    total = sums.total + labels_by(own)
    # The figure takes uncovered items to be like the rest of their group. The limits do not.
    unknown = sum_by(groups, count, (own * ~has_label)[:, None])
    rest = size[:, None] - unknown
    like = np.where(rest > 1e-6, total / np.maximum(rest, 1e-6), worth.mean(axis=0)).clip(0, 1)
    total += unknown * like
    slack = sums.waiting + np.stack([unknown * like, unknown * (1 - like)])
    below, above = sums.margins()

    least = labels_by(np.ones(len(labels)))
    most = least + (size - labelled)[:, None]
    value = total.clip(least, most)
    low = np.maximum(value - below - slack[0], least)
    high = np.minimum(value + above + slack[1], most)
    divisor = np.where(size, size, np.nan)[:, None]
    return Estimates(
        value / divisor,
        low / divisor,
        high / divisor,
        size,
        labelled,
        tally(is_drawn & has_label),
        tally(is_drawn & (labels == UNSETTLED)),
        tally((own > 0) & ~has_label),
        np.minimum(slack[0], value - low) / divisor,
        np.minimum(slack[1], high - value) / divisor,
        np.where(least == most, least, total + sums.unshrunk),
    )


class _Sums:
    """What the waves add up to, by group and figure. A first axis has misses, then false alarms."""

    def __init__(self, labels: Ints, worth: Floats, groups: Ints, count: int) -> None:
        self._labels, self._worth, self._groups, self._count = labels, worth, groups, count
        shape = count, worth.shape[1]
        self.total, self.unshrunk = np.zeros((2, *shape))
        self._errors, self._variances, self._phantoms, self._room = np.zeros((4, 2, *shape))
        # How far the unsettled items could lower the total, and raise it.
        self.waiting, self._waiting_variances = np.zeros((2, 2, *shape))

    def add(self, it: Weighing) -> None:
        wave, count = it.wave, self._count
        where, found = self._groups[wave.frame], self._labels[wave.drawn]
        at, truth = where[wave.is_drawn], self._worth[found.clip(0)]
        settled = it.weights * (found >= 0)
        if wave.scores is None:
            guess = self._plain_guesses(it, where, truth, settled)
        else:
            guess = by_option(wave.scores.astype(float, copy=False))
            guess = guess if guess.shape[1] == self._worth.shape[1] else guess @ self._worth
        room, phantoms = phantom_sums(where, count, guess, it.part, it.stands_for - it.part)
        self._room += room
        self._phantoms += phantoms

        guess = guess[wave.is_drawn]
        self.total += room[1] + sum_by(at, count, guess, it.later)
        self.total += sum_by(at, count, truth - guess, settled)
        for side, error in enumerate(((truth - guess).clip(0), (guess - truth).clip(0))):
            self._errors[side] += sum_by(at, count, error, settled)
            self._variances[side] += sum_by(at, count, error**2, it.noise * (found >= 0))
        waits = found == UNSETTLED
        for side, gap in enumerate((guess, 1 - guess)):
            self.waiting[side] += sum_by(at, count, gap, it.weights * waits)
            self._waiting_variances[side] += sum_by(at, count, gap**2, it.noise * waits)

    def margins(self) -> tuple[Floats, Floats]:
        """Each takes every unsettled item to be an error in its own direction."""
        phantoms = self._phantoms / np.maximum(self._room, 1e-9)
        if not self.waiting.any():
            return margins(self._errors, self._variances, phantoms)
        worst = [
            margins(
                self._errors + only * self.waiting[::-1],
                self._variances + only * self._waiting_variances[::-1],
                phantoms,
            )
            for only in np.eye(2)[:, :, None, None]
        ]
        return worst[1][0], worst[0][1]

    def _plain_guesses(self, it: Weighing, where: Ints, truth: Floats, weights: Floats) -> Floats:
        """With no model, each group's mean in the sample, or the whole sample's if it has none."""
        at, count = where[it.wave.is_drawn], self._count
        overall = weights @ truth / weights.sum() if weights.any() else self._worth.mean(axis=0)
        mass = sum_by(at, count, weights[:, None])
        sums = sum_by(at, count, truth, weights)
        means = np.where(mass > 0, sums / np.maximum(mass, 1e-300), overall)
        # That pulls the groups with few labels together, which sums over them must not inherit.
        size = sum_by(where, count, it.part[:, None]) + sum_by(at, count, it.later[:, None])
        self.unshrunk += (size - mass) * (overall - means)
        guesses: Floats = np.vstack([means, overall])[where]
        return guesses
