"""What does the machine gain by learning from a crowd's vote shares?

    python -m benchmarks.vote_shares stance.csv published_label 'worker_*'

Each text is scored by a model that never saw it, and compared with the column of labels and with
the crowd's shares.
"""

import argparse
import csv
import tempfile
from dataclasses import replace
from fnmatch import filter as matching
from pathlib import Path

import numpy as np

from mlworker import engine

KEY = "label"


def unseen_chances(
    learnt: list[engine.Example],
    others: list[engine.Example],
    question: engine.Question,
    model: str,
) -> np.ndarray:
    """Texts x options: out of fold for those that are learnt, and then for the others."""
    with tempfile.TemporaryDirectory() as folder:
        found = engine.train(Path(folder), learnt, [question], model=model)[KEY].probabilities
        scores = [
            each.scores[KEY].probabilities for each in engine.Scorer(Path(folder)).score(others)
        ]
    return np.vstack([found, *([each[it] for it in question.options] for each in scores)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("column")
    parser.add_argument("annotators")
    parser.add_argument("--model", default="default")
    given = parser.parse_args()
    with given.table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    question = engine.Question(KEY, tuple(sorted({row[given.column] for row in rows})))
    rng, voted = np.random.default_rng(0), []
    for row in rows:
        votes = rng.permutation(
            [row[it] for it in matching(row, given.annotators) if row[it]]
        ).tolist()
        shares = {option: votes.count(option) / len(votes) for option in votes}
        example = engine.Example(
            row["text"], {KEY: max(votes, key=votes.count)}, shares={KEY: shares}
        )
        voted.append((example, question.options.index(row[given.column])))
    voted.sort(key=lambda pair: len(pair[0].shares[KEY]) > 1)
    examples, truth = [each for each, _ in voted], [rank for _, rank in voted]
    unanimous = sum(len(each.shares[KEY]) == 1 for each in examples)
    for name, learnt, others in (
        (f"The {unanimous} unanimous labels", examples[:unanimous], examples[unanimous:]),
        ("The commonest answers", [replace(each, shares={}) for each in examples], []),
        ("Vote shares", examples, []),
    ):
        chances = unseen_chances(learnt, others, question, given.model)
        error = np.square(chances - question.targets(examples)).sum(axis=1).mean()
        accuracy = np.mean(chances.argmax(axis=1) == truth)
        print(
            f"{name}: accuracy {accuracy:.1%}, squared error of the shares {error:.3f}", flush=True
        )


if __name__ == "__main__":
    main()
