"""How precise more labels would make the estimates, and how many a precision takes."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from annotation.analyses.stats.limits import margins
from annotation.analyses.stats.waves import (
    Floats,
    Ints,
    Wave,
    appeal,
    by_option,
    cohorts_of,
    drawn_so_far,
    open_items,
    scores_of,
    spread,
)
from annotation.analyses.stats.weighing import grouping, say_of, sum_by

# Before any label, this part of the labels is taken to be unrelated to the scores. That belief
# weighs as much as so many labels.
UNRELATED, BELIEF = 0.03, 10
# The errors seen are compared with those expected, after adding this squared error to both.
STEADYING = 3
# Items are planned for in bins, within which chances differ by at most this factor.
BIN_RATIO = 1.3
# Exact limits are slow, so only the groups that look least precise get them.
WORST = 6


class _Bins(NamedTuple):
    """Like items of one frame, and by option their sums of the score and its next two powers."""

    cohorts: Ints
    groups: Ints
    counts: Floats
    # For a wave that was drawn, its chances. For the next, what they will be in proportion to.
    chances: Floats
    powers: Floats


class Planner:
    """Takes what `draw_wave` and `estimate_shares` take. Half-widths are shares, as 0.02.

    A half-width is that of the widest interval: over the options, and over the groups or, with
    `differences`, the pairs of groups. It assumes that all that is drawn gets answered.
    """

    def __init__(
        self,
        labels: Ints,
        options: int,
        waves: Sequence[Wave],
        scores: Floats | None = None,
        groups: Ints | None = None,
        differences: bool = False,
    ) -> None:
        frame, cohorts = open_items(labels, waves), cohorts_of(len(labels), waves)
        self.left = len(frame)
        used = scores_of(frame, scores)
        of, self._count = grouping(len(labels), groups, None)
        self._sizes = np.bincount(of + 1, minlength=self._count + 1)[1:]
        self._differences = differences and np.count_nonzero(self._sizes) > 1
        if not self.left:
            return
        self._unrelated, self._base = _trust(labels, options, waves, used)
        self._scale = 1.0 if used is None else _scale(labels, waves, self._unrelated, self._base)
        self._had = drawn_so_far(cohorts, waves)

        def bins(items: Ints, chances: Floats, scores: Floats | None) -> _Bins:
            return _bin(cohorts[items], of[items], chances, scores, self._base)

        wanted = appeal(self.left, used, None if groups is None else of[frame])
        self._next = bins(frame, wanted, used)
        self._open = self._by_cell(self._next, self._next.counts[:, None])
        self._expected = self._by_cell(self._next, self._likely(self._next)[0]).sum(axis=0)
        drawn = [bins(it.frame, it.chances, it.scores) for it in waves if len(it.frame)]
        self._past = [self._outlook(each, each.chances) for each in drawn]

    def half_width(self, more: int) -> float:
        """What `more` labels, beyond those already drawn, are expected to give."""
        if more >= self.left or not self._sizes.any():
            return 0.0
        outlooks, it = list(self._past), self._next
        if more > 0:
            chances = spread(more, it.chances, it.counts, it.cohorts, self._had)
            outlooks.append(self._outlook(it, chances))
        all_say = sum((say for say, _ in outlooks), np.zeros_like(self._open))
        totals = np.zeros((4, 2, *self._expected.shape))
        for say, sums in outlooks:
            part = say / np.maximum(all_say, 1e-300)
            totals += (sums * np.stack([part, part**2, part, part**2])[:, None]).sum(axis=2)
        errors, variances, room, phantoms = totals[:, :, 1:]
        errors, variances = self._scale * errors, self._scale * variances
        phantoms = phantoms / np.maximum(room, 1e-9)
        uncovered = (self._open * (all_say == 0)).sum(axis=0)[1:]

        sizes = np.maximum(self._sizes, 1)[:, None]
        left, yes = self._open.sum(axis=0)[1:], self._expected[1:]
        rough = 2 * np.sqrt((variances + phantoms**2).sum(axis=0)) + phantoms.sum(axis=0) / 2
        rough = (np.minimum(rough + uncovered / 2, left / 2) / sizes).max(axis=1)
        worst = np.argsort(np.where(self._sizes, -rough, 1))[:WORST]
        below, above = margins(errors[:, worst], variances[:, worst], phantoms[:, worst])
        # A limit stops where the labels leave no room.
        slack = (uncovered / 2 / sizes)[worst]
        below = np.minimum(below, yes[worst]) / sizes[worst]
        above = np.minimum(above, (left - yes)[worst]) / sizes[worst]
        if not self._differences:
            return min(float(((below + above) / 2 + slack).max()), 0.5)
        first, second = np.triu_indices(int(np.count_nonzero(self._sizes[worst])), 1)
        width = np.hypot(below[first], above[second]) + np.hypot(above[first], below[second])
        return min(float((width / 2 + slack[first] + slack[second]).max()), 1.0)

    def labels_for(self, half_width: float) -> int:
        """How many more to draw. At most `left`, which labels everything."""
        return bisect_left(range(self.left), True, key=lambda n: self.half_width(n) <= half_width)

    def _likely(self, bins: _Bins) -> list[Floats]:
        """The sums of q, qp and qp², where p is the score and q the chance of the label."""
        powers = [bins.counts[:, None], *bins.powers]
        trusted, other = 1 - self._unrelated, self._unrelated * self._base
        return [trusted * powers[n + 1] + other * powers[n] for n in range(3)]

    def _outlook(self, bins: _Bins, chances: Floats) -> tuple[Floats, Floats]:
        """By cell: a wave's say, and its expected errors, variances, room and phantoms."""
        count, (p, pp, _), (q, qp, qpp) = bins.counts[:, None], bins.powers, self._likely(bins)
        odds = (1 / chances - 1)[:, None]
        sums = [
            (q - qp, p - qp),
            ((q - 2 * qp + qpp) * odds, (pp - qpp) * odds),
            (count - p, p),
            ((count - 2 * p + pp) * odds, pp * odds),
        ]
        columns = np.hstack([count, count * chances[:, None], *chain(*sums)])
        summed = self._by_cell(bins, columns)
        by_cell = (
            summed[..., 2:].reshape(*summed.shape[:2], len(sums), 2, -1).transpose(2, 3, 0, 1, 4)
        )
        return say_of(summed[..., 0], summed[..., 1])[..., None], by_cell.clip(0)

    def _by_cell(self, bins: _Bins, rows: Floats) -> Floats:
        """Summed by cohort and group. The first group is those in none."""
        cells = bins.cohorts * (self._count + 1) + bins.groups + 1
        sums = sum_by(cells, len(self._had) * (self._count + 1), rows)
        return sums.reshape(len(self._had), self._count + 1, -1)


def _bin(
    cohorts: Ints, groups: Ints, chances: Floats, scores: Floats | None, base: Floats
) -> _Bins:
    steps = (np.log(chances / chances.min()) / np.log(BIN_RATIO)).astype(np.int64)
    keys = (cohorts * (groups.max() + 2) + groups + 1) * (steps.max() + 1) + steps
    _, first, which, counts = np.unique(keys, True, True, True)
    powers: list[Floats]
    if scores is None:
        powers = [counts[:, None] * base**n for n in (1, 2, 3)]
    else:
        table = by_option(scores.astype(float, copy=False))
        squares = table**2
        powers = [sum_by(which, len(counts), rows) for rows in (table, squares, squares * table)]
    means = np.bincount(which, chances) / counts
    return _Bins(cohorts[first], groups[first], counts.astype(float), means, np.array(powers))


def _trust(
    labels: Ints, options: int, waves: Sequence[Wave], scores: Floats | None
) -> tuple[float, Floats]:
    """The part of the labels that is unrelated to the scores, and the options' shares in it.

    It is fitted by EM to the drawn labels and the scores that they were drawn with.
    """
    if scores is None:
        counts = np.bincount(labels[labels >= 0], minlength=options) + 4 / options
        return 1.0, counts / counts.sum()
    found, table = _checked(labels, waves, options)
    scored = table[np.arange(len(found)), found]
    prior = by_option(scores).mean(axis=0, dtype=float).clip(1e-4)
    unrelated, base = UNRELATED, prior
    for _ in range(100):
        other = unrelated * base[found]
        blame = other / (other + (1 - unrelated) * scored)
        counts = np.bincount(found, blame, options) + BELIEF * UNRELATED * prior
        unrelated, base = float(counts.sum() / (len(found) + BELIEF)), counts / counts.sum()
    return unrelated, base


def _scale(labels: Ints, waves: Sequence[Wave], unrelated: float, base: Floats) -> float:
    """The squared errors seen over those expected. It is below 1 for a model that is too modest."""
    found, table = _checked(labels, waves, len(base))
    likely = (1 - unrelated) * table + unrelated * base
    seen = ((np.eye(len(base))[found] - table) ** 2).sum()
    expected = (likely - 2 * likely * table + table**2).sum()
    return float((seen + STEADYING) / (expected + STEADYING))


def _checked(labels: Ints, waves: Sequence[Wave], options: int) -> tuple[Ints, Floats]:
    """The drawn labels, and the scores that they were drawn with."""
    found: list[Ints] = [np.zeros(0, dtype=np.int64)]
    tables: list[Floats] = [np.zeros((0, options))]
    for wave in waves:
        if wave.scores is not None:
            own = labels[wave.drawn]
            found.append(own[own >= 0])
            tables.append(by_option(wave.scores[wave.is_drawn].astype(float))[own >= 0])
    return np.concatenate(found), np.concatenate(tables)
