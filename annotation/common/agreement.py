"""Agreement between annotators: Krippendorff's alpha, and the figures read beside it.

Nothing here depends on who gave a label or on which item, only on how many items got each
combination of labels. So the input is those counts, and a million items cost as little as ten.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# How many annotators chose each category for one item. With two categories: (no, yes).
Votes = tuple[int, ...]
Floats = NDArray[np.float64]

RESAMPLES = 2000
CONFIDENCE = 0.95
# With more different rows than this, the sums over a resample are as good as normal.
MOST_ROWS_TO_DRAW = 120
NO_OVERLAP = "undefined: no item has two labels"
NO_VARIATION = "undefined: no variation"
# Krippendorff's customary thresholds.
RELIABLE, TENTATIVE = 0.8, 0.667


@dataclass(frozen=True)
class Figure:
    """With its 95% interval."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Agreement:
    # Items with two labels or more. The others say nothing about agreement.
    items: int = 0
    alpha: float | None = None
    low: float | None = None
    high: float | None = None
    # The chance that a second label equals the first.
    raw: float | None = None
    raw_low: float | None = None
    raw_high: float | None = None
    # The same, given that the first is yes. It is also the F1 of one person against another.
    positive: float | None = None
    positive_low: float | None = None
    positive_high: float | None = None
    metric: str = "nominal"

    @property
    def undefined(self) -> str:
        """Why there is no alpha. Empty when there is one."""
        if self.alpha is not None:
            return ""
        return NO_VARIATION if self.items else NO_OVERLAP

    @property
    def reading(self) -> str:
        if self.alpha is None:
            return self.undefined
        if self.alpha >= RELIABLE:
            return "reliable"
        return "tentative" if self.alpha >= TENTATIVE else "unreliable"


class Tally(NamedTuple):
    """A row of votes for each set of items, and how many items it has. Each has two labels."""

    votes: Floats
    items: Floats
    # What each item of a row weighs, if they had unequal chances of being drawn.
    weights: Floats | None = None


def weighed(rows: Floats, items: Floats, weights: Floats | None) -> Floats:
    """The mean item weighs 1, since alpha's correction for small samples counts labels."""
    return rows if weights is None else rows * (weights * items.sum() / (items @ weights))[:, None]


def agreement(counts: Mapping[Votes, float], *, interval: bool = True) -> Agreement:
    """Nominal. `counts` gives the number of items that got each set of votes."""
    paired = sorted((votes, n) for votes, n in counts.items() if n and sum(votes) > 1)
    if not paired:
        return Agreement()
    votes, items = (np.array(each, dtype=float) for each in zip(*paired, strict=True))
    return nominal(Tally(votes, items), interval=interval)


def nominal(tally: Tally, *, interval: bool = True) -> Agreement:
    rows = weighed(nominal_rows(tally.votes), tally.items, tally.weights)
    unseen = nominal_rows(_unseen(tally)) if interval else None
    return from_sums(sums_of(rows, tally.items, unseen), tally.items)


def nominal_rows(votes: Floats) -> Floats:
    labels = votes.sum(axis=1)
    apart = (labels**2 - np.einsum("ij,ij->i", votes, votes)) / (labels - 1)
    return np.column_stack([votes, apart])


def _unseen(tally: Tally, *, is_ordered: bool = False) -> Floats:
    """Two items that a small study may lack: its rarest answer agreed on, and its worst dispute.

    Resampling alone never draws what was not seen, so its interval is too narrow on few positives.
    """
    totals = tally.items @ tally.votes
    used = np.flatnonzero(totals)
    by_count = used[totals[used].argsort(kind="stable")]
    agreed = np.eye(len(totals)) * totals.sum() / tally.items.sum()
    ends = (used if is_ordered else by_count)[[0, -1]]
    return np.array([agreed[by_count[0]], agreed[ends].mean(axis=0)])


def from_sums(sums: Floats, items: Floats) -> Agreement:
    """The columns are each category's labels, and last the coincidences off the diagonal."""
    totals, apart = sums[:, :-1], sums[:, -1]
    labels = totals.sum(axis=1)
    alpha = 1 - _over(apart * (labels - 1), labels**2 - (totals**2).sum(axis=1))
    figures = [alpha, 1 - _over(apart, labels)]
    if totals.shape[1] == 2:
        figures.append(1 - _over(apart / 2, totals[:, 1]))
    return _agreement(items, figures, "nominal")


def ordered(
    tally: Tally, numbers: Sequence[float], is_near: NDArray[np.bool_], *, interval: bool = True
) -> tuple[Agreement, Agreement, Figure]:
    """Ordinal alpha, interval alpha on `numbers`, and how often a second label `is_near`."""
    size = len(numbers)
    first, second = np.triu_indices(size, 1)

    def rows_of(votes: Floats) -> Floats:
        cells = votes[:, first] * (2 * votes / (votes.sum(axis=1, keepdims=True) - 1))[:, second]
        return np.column_stack([votes, cells])

    rows = weighed(rows_of(tally.votes), tally.items, tally.weights)
    unseen = rows_of(_unseen(tally, is_ordered=True)) if interval else None
    sums = sums_of(rows, tally.items, unseen)
    totals, apart = sums[:, :size], sums[:, size:]
    labels, by_chance = totals.sum(axis=1), 2 * totals[:, first] * totals[:, second]
    raw = 1 - apart.sum(axis=1) / labels

    def alpha_on(places: Floats, metric: str) -> Agreement:
        distance = (places[..., first] - places[..., second]) ** 2
        observed, expected = ((each * distance).sum(axis=1) for each in (apart, by_chance))
        return _agreement(tally.items, [1 - _over(observed * (labels - 1), expected), raw], metric)

    return (
        alpha_on(totals.cumsum(axis=1) - totals / 2, "ordinal"),
        alpha_on(np.array(numbers), "interval"),
        _figure(1 - apart @ ~is_near[first, second] / labels),
    )


def sums_of(
    rows: Floats, items: Floats, unseen: Floats | None, *, may_approximate: bool = True
) -> Floats:
    """The sums over all items, and below them those over each draw of a Bayesian bootstrap.

    Each `unseen` row joins the draws as half an item, as in Jeffreys' interval for a share.
    Without any there are no draws, and so no interval.
    """
    sums, total, random = items @ rows, int(items.sum()), np.random.default_rng(0)
    if unseen is None:
        return sums[None]
    added = random.standard_gamma(0.5, (RESAMPLES, len(unseen)))
    if len(rows) <= MOST_ROWS_TO_DRAW or not may_approximate:
        counts = random.standard_gamma(items, (RESAMPLES, len(items)))
        drawn, sizes = counts @ rows, counts.sum(axis=1)
    else:
        # The same mean and covariance as drawing would give, at a cost that does not grow.
        spread, axes = np.linalg.eigh((rows.T * items) @ rows - np.outer(sums, sums) / total)
        root = (axes * np.sqrt(spread.clip(0))) @ axes.T
        drawn, sizes = sums + random.standard_normal((RESAMPLES, len(sums))) @ root, total
    scale = total / (sizes + added.sum(axis=1))
    return np.vstack([sums, (drawn + added @ unseen) * scale[:, None]])


def _agreement(items: Floats, figures: Sequence[Floats], metric: str) -> Agreement:
    cells = [cell for each in figures for cell in vars(_figure(each)).values()]
    return Agreement(int(items.sum()), *cells, metric=metric)  # type: ignore[misc]


def _figure(values: Floats) -> Figure:
    """The first value, with a percentile interval from the others that are defined.

    There is none when they are all the same, as when every label is: it would claim certainty.
    """
    if np.isnan(values[0]):
        return Figure()
    drawn, tail = values[1:][~np.isnan(values[1:])], (1 - CONFIDENCE) / 2
    if not len(drawn):
        return Figure(float(values[0]))
    low, high = np.quantile(drawn.clip(None, 1), [tail, 1 - tail]).tolist()
    value = float(values[0])
    return Figure(value, *(() if np.isclose(low, high) else (min(low, value), max(high, value))))


def _over(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)
