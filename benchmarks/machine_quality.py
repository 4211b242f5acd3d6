"""How good is the machine annotator on rows that it has not seen?

    python -m benchmarks.machine_quality TRAIN.csv CORPUS.csv [--model NAME] [--seeds 0 1 2]
                                                              [--labels 0 200 1497]

Trains on that many rows of the first file, lets the product choose k, and tests on the rows of the
second file that are not in the first. The starter's k is read off the first file alone. Figures are
in percent: the mean over the seeds and, in brackets, their range.
"""

import argparse
import random
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from annotation.labelling.scores.thresholds import Tally, propose
from benchmarks.machine_corpus import QUESTIONS, REPORT, TYPES, read_corpus
from mlworker import engine
from mlworker.engine.starter import building, shipped
from mlworker.engine.starter.threshold import starters_tallies
from mlworker.engine.words import find_words, inside

TARGET_RECALL = 0.95


def type_figures(
    dev: engine.OutOfFold, started: str, labels: np.ndarray, scores: dict[str, np.ndarray]
) -> dict[str, float]:
    tallies = {"mean": Tally.of(dev.labels, dev.mean), "max": Tally.of(dev.labels, dev.max)}
    if started and (starters := starters_tallies(started, tallies["mean"], TARGET_RECALL)):
        tallies = {ensemble: Tally(**each) for ensemble, each in starters.items()}
    proposal = propose(tallies, TARGET_RECALL)
    p = scores[proposal.ensemble]
    return {
        "AUC": roc_auc_score(labels, p),
        "F1 at 0.5": f1_score(labels, p >= 0.5),
        "coverage at k": np.mean(p < proposal.point.k),
        "recall at k": np.mean(p[labels] >= proposal.point.k),
    }


def word_f1(example: engine.Example, prediction: engine.Prediction, label: str) -> float | None:
    """None if the example has no such span."""
    words = find_words(example.text)

    def marked(spans: Sequence[tuple[str, int, int]]) -> np.ndarray:
        own = [inside(words, engine.Span(*at)) for name, *at in spans if name == label]
        return np.any(own, axis=0)

    gold = marked(example.spans.get(REPORT.key, ()))
    if not gold.any():
        return None
    found = marked(prediction.scores[REPORT.key].spans)
    return 2 * (gold & found).sum() / (gold.sum() + found.sum())


def measure(
    train: list[engine.Example],
    test: list[engine.Example],
    model: str,
    seed: int,
    keep: Path | None,
) -> dict[tuple[str, str], float]:
    """Each figure by its name and type, as a fraction."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        dev = engine.train(Path(folder), train, QUESTIONS, model=model, seed=seed)
        trained = time.process_time()
        scorer = engine.Scorer(Path(folder))
        predictions = list(scorer.score(example.text for example in test))
    rate = len(test) / (time.process_time() - trained)
    print(f"Seed {seed}: {trained - started:.0f} CPU s to train, {rate:.0f} scored per CPU s")

    pairs = list(zip(test, predictions, strict=True))
    figures, arrays, positives = {}, {}, []
    for key in TYPES:
        known = [(e.labels[key], p.scores[key]) for e, p in pairs if e.labels[key] is not None]
        labels = np.array([label for label, _ in known])
        scores = {way: np.array([getattr(s, way) for _, s in known]) for way in ("mean", "max")}
        found = type_figures(dev[key], key if key in scorer.run.started else "", labels, scores)
        figures |= {(name, key): x for name, x in found.items()}
        positives.append(labels.sum())
        arrays |= {f"{key}_oof_{name}": array for name, array in vars(dev[key]).items()}
        arrays |= {f"{key}_test_{name}": x for name, x in (scores | {"labels": labels}).items()}
    recalls = [figures["recall at k", key] for key in TYPES]
    figures["recall at k", "all"] = np.average(recalls, weights=positives)
    for part in REPORT.span_labels:
        scored = [f1 for pair in pairs if (f1 := word_f1(*pair, part)) is not None]
        figures[f"{part}, word F1 (n = {len(scored)})", "reported_speech"] = np.mean(scored)
    if keep:
        np.savez(keep / f"{Path(model).name}-seed{seed}.npz", **arrays)
    return figures


def print_table(runs: list[dict[tuple[str, str], float]]) -> None:
    def cell(name: str, column: str) -> str:
        values = [100 * run[name, column] for run in runs if (name, column) in run]
        spread = f" ({min(values):.1f}-{max(values):.1f})" if len(values) > 1 else ""
        return f"{np.mean(values):.1f}{spread}" if values else ""

    columns = [*TYPES, "all"]
    print("| |", " | ".join(columns), "|\n|" + "---|" * (len(columns) + 1))
    for name in dict.fromkeys(name for name, _ in runs[0]):
        print("|", name, "|", " | ".join(cell(name, column) for column in columns), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--labels", type=int, nargs="+", help="all of the first file, by default")
    parser.add_argument("--keep", type=Path, help="a folder in which to save the scores")
    options = parser.parse_args()
    train = read_corpus(options.train)
    test = [example for key, example in read_corpus(options.corpus).items() if key not in train]
    counts = ", ".join(f"{sum(bool(e.labels[key]) for e in test)} {key}" for key in TYPES)
    print(f"{len(train)} rows to train on and {len(test)} to test on, with {counts}")
    rows = list(train.values())
    with tempfile.TemporaryDirectory() as copy:
        if engine.recipe_for(options.model).has_starter:
            shipped.FOLDER = Path(shutil.copytree(shipped.FOLDER, Path(copy) / "starter"))
            building.measure(rows)
        for size in options.labels or [len(rows)]:
            print(f"With {size:,} labels")
            seeds = options.seeds if size else options.seeds[:1]
            drawn = {
                seed: sorted(random.Random(seed).sample(range(len(rows)), size)) for seed in seeds
            }
            samples = {seed: [rows[n] for n in each] for seed, each in drawn.items()}
            print_table([measure(samples[s], test, options.model, s, options.keep) for s in seeds])


if __name__ == "__main__":
    main()
