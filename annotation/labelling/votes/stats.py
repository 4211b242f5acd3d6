"""What many answers to one question say: their shares, and Dawid and Skene's (1979) model."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Places = NDArray[np.intp]

# Made-up answers in each row of a worker's confusion matrix. They are spread as the whole crowd's
# are, so someone who has given few answers counts as an average worker, not as a perfect one.
PRIOR_ANSWERS = 2.0
# Added to each count of the crowd's own matrix and of the classes, so that nothing is impossible.
SMOOTHING = 0.1
MOST_STEPS = 200
CLOSE_ENOUGH = 1e-4


class Votes(NamedTuple):
    """One entry for each answer. `item` and `worker` are places in `items` and `workers`."""

    items: list[Any]
    workers: list[Any]
    options: int
    item: Places
    worker: Places
    option: Places

    @classmethod
    def of(cls, answers: Iterable[tuple[Hashable, Hashable, int]], options: int) -> "Votes":
        """From (item, worker, the option's position), at most one for each item and worker."""
        items: dict[Hashable, int] = {}
        workers: dict[Hashable, int] = {}
        rows = [
            (items.setdefault(item, len(items)), workers.setdefault(worker, len(workers)), option)
            for item, worker, option in answers
        ]
        item, worker, option = np.array(rows, dtype=np.intp).reshape(-1, 3).T.copy()
        return cls(list(items), list(workers), options, item, worker, option)


class Model(NamedTuple):
    priors: Floats
    # By true option, worker and given option. One more at the end stands for any newcomer.
    confusion: Floats

    def accuracy(self) -> Floats:
        """The chance that each worker gives the true option."""
        return np.asarray(np.einsum("t,twt->w", self.priors, self.confusion))

    def posterior(self, workers: Sequence[int], options: Sequence[int]) -> Floats:
        """Of one item, from who gave which option."""
        logs = np.log(self.priors) + np.log(self.confusion[:, workers, options]).sum(axis=1)
        return _summing_to_one(np.exp(logs - logs.max()))


class Fit(NamedTuple):
    # By item and option, in the order of `Votes.items`.
    posteriors: Floats
    # The chance that a worker gives the true option, in the order of `Votes.workers`.
    accuracy: Floats
    model: Model


def counts(votes: Votes) -> Floats:
    """By item and option."""
    cells = votes.item * votes.options + votes.option
    found = np.bincount(cells, minlength=len(votes.items) * votes.options)
    return found.reshape(-1, votes.options).astype(np.float64)


def shares(votes: Votes) -> Floats:
    return _summing_to_one(counts(votes))


def dawid_skene(votes: Votes) -> Fit:
    """EM from the vote shares. A step costs answers times options, however many workers there are.

    A scale's points are classes like any others: the matrices learn which lie near each other.
    """
    posteriors = shares(votes)
    cells = votes.worker * votes.options + votes.option
    for _ in range(MOST_STEPS):
        priors = _summing_to_one(posteriors.sum(axis=0) + SMOOTHING)
        confusion = _confusion(votes, cells, posteriors)
        by_cell = np.log(confusion).reshape(votes.options, -1)
        logs = np.log(priors) + np.column_stack(
            [np.bincount(votes.item, row[cells], len(votes.items)) for row in by_cell]
        )
        before = posteriors
        posteriors = _summing_to_one(np.exp(logs - logs.max(axis=1, keepdims=True)))
        if np.abs(posteriors - before).max(initial=0) < CLOSE_ENOUGH:
            break
    model = Model(priors, confusion)
    return Fit(posteriors, model.accuracy()[:-1], model)


def _confusion(votes: Votes, cells: Places, posteriors: Floats) -> Floats:
    size = (len(votes.workers) + 1) * votes.options
    seen = np.stack([np.bincount(cells, truth[votes.item], size) for truth in posteriors.T])
    seen = seen.reshape(votes.options, -1, votes.options)
    # One more right answer for each option: on a handful of items, the crowd still beats chance.
    right = np.eye(votes.options)[:, np.newaxis]
    crowd = _summing_to_one(seen.sum(axis=1, keepdims=True) + right + SMOOTHING)
    return _summing_to_one(seen + PRIOR_ANSWERS * crowd)


def _summing_to_one(rows: NDArray[Any]) -> Floats:
    return np.asarray(rows / rows.sum(axis=-1, keepdims=True), dtype=np.float64)
