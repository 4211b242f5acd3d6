"""Drawing likely positives more often, and the weights that undo it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Every proposition keeps this share of a plain round's chance, so no weight more than doubles.
FLOOR = 0.5


class Draw(NamedTuple):
    """How one proposition came into a round."""

    number: int
    # The round took `size` propositions of the `pool` that earlier rounds had left.
    pool: int
    size: int
    chance: float


class Weights(NamedTuple):
    """How many propositions each drawn one stands for."""

    of_corpus: Floats
    # Of those that no round drew, which have fewer likely positives.
    of_rest: Floats

    def beside(self, share: float) -> Floats:
        """For pooling with a plain random `share` of the rest, whose items weigh 1 each."""
        pooled: Floats = share + (1 - share) * self.of_corpus / self.of_corpus.mean()
        return pooled


def chances_from(scores: Floats, size: int) -> Floats:
    """For each row of probabilities, one for each question. The chances add up to `size`.

    Above the floor each question gets an equal part of the round, so the rarest gains most.
    """
    if size >= len(scores):
        return np.ones(len(scores))
    scores = scores.clip(1e-9, 1)
    wanted = FLOOR + (1 - FLOOR) * (scores / scores.mean(axis=0)).mean(axis=1)
    chances: Floats = wanted * size / len(scores)
    while chances.max() > 1:
        is_sure = chances >= 1
        chances = np.where(is_sure, 1, wanted * (size - is_sure.sum()) / wanted[~is_sure].sum())
    return chances


def draw(chances: Floats, generator: np.random.Generator) -> NDArray[np.intp]:
    """Positions, each with its chance and as many as the chances add up to (Madow's method)."""
    order = generator.permutation(len(chances))
    ends = np.cumsum(chances[order])
    marks = generator.random() + np.arange(round(ends[-1]))
    return order[np.searchsorted(ends, marks, side="right").clip(0, len(order) - 1)]


def weights_of(draws: Sequence[Draw], counts: Sequence[int] | None = None) -> Weights:
    """Takes the labelled part of the rounds, and how many propositions share each draw.

    A round's chances may rest on the labels of earlier ones, so they cannot be multiplied out.
    But each round gives an unbiased total by itself: all that earlier rounds drew, plus its own
    propositions over their chances. The weights are those of a mean of these totals, in the
    proportions that give every proposition of plain rounds the same weight.
    """
    labelled: Counter[tuple[int, ...]] = Counter()
    for each, count in zip(draws, counts or [1] * len(draws), strict=True):
        labelled[each[:3]] += count
    rounds = {key: index for index, key in enumerate(sorted(labelled))}
    pool, size, done = np.array([(*key[1:], labelled[key]) for key in rounds], dtype=float).T
    part = done / pool / np.maximum(pool - done, 1e-6)
    part /= part.sum()
    later = 1 - np.cumsum(part)
    which = np.array([rounds[each[:3]] for each in draws])
    # Work goes in a random order, so a round's labelled part stands for the whole of it.
    itself = np.maximum(size / done, 1)[which]
    whole = itself * (part[which] / np.array([each.chance for each in draws]) + later[which])
    return Weights(whole, (whole - itself).clip(0))
