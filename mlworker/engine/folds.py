"""Divides examples into folds."""

from collections.abc import Sequence

import numpy as np

from mlworker.engine.questions import Question, as_questions
from mlworker.engine.records import Example, duplicate_key


def label_matrix(examples: Sequence[Example], types: Sequence[str]) -> np.ndarray:
    """Examples x types, holding 1, 0, or NaN where there is no label."""
    rows = [[example.labels.get(key) for key in types] for example in examples]
    return np.array(rows, dtype=np.float32).reshape(len(examples), len(types))


def target_matrix(examples: Sequence[Example], types: Sequence[str]) -> np.ndarray:
    """What is learnt: `label_matrix`, with the share of yeses where people differed."""
    targets = label_matrix(examples, types)
    for row, example in enumerate(examples):
        for key in example.shares.keys() & types:
            targets[row, types.index(key)] = example.shares[key].get("yes", 0)
    return targets


def duplicate_groups(examples: Sequence[Example]) -> np.ndarray:
    """A number for each example, which it shares with its duplicates."""
    numbers: dict[str, int] = {}
    keys = (duplicate_key(example.text) for example in examples)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)


def assign_folds(
    examples: Sequence[Example], questions: Sequence[str | Question], folds: int = 5, seed: int = 0
) -> list[int]:
    """Each example's fold. Duplicates share one, and every question's labels are spread evenly.

    This is iterative stratification: the rarest label is assigned first, each text going to the
    fold that has least of it.
    """
    groups = duplicate_groups(examples)
    asked = as_questions(questions)
    labels = label_matrix(examples, [each.key for each in asked if not each.options])
    options = (each.ranks(examples)[:, None] == np.arange(len(each.options)) for each in asked)
    strata = np.hstack([labels == 1, labels == 0, *options, np.ones((len(examples), 1))])
    counts = np.zeros((len(set(groups)), strata.shape[1]))
    np.add.at(counts, groups, strata)

    shuffled = np.random.default_rng(seed).permutation(len(counts))
    fold_of = np.full(len(counts), -1)
    assigned = np.zeros((folds, strata.shape[1]))
    for stratum in np.argsort(counts.sum(axis=0), kind="stable"):
        for group in shuffled[(counts[shuffled, stratum] > 0) & (fold_of[shuffled] < 0)]:
            fold = np.lexsort((assigned[:, -1], assigned[:, stratum]))[0]
            fold_of[group] = fold
            assigned[fold] += counts[group]
    return fold_of[groups].tolist()
