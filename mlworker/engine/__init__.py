"""Trains the machine annotator and scores with it. Knows nothing of Django.

A run lives in one folder and is made in three steps, each safe to repeat or to run twice at once:

    run = prepare_run(folder, examples, types, model="default", seed=0)
    for fold in range(run.folds):
        train_fold(folder, fold)
    out_of_fold = finish_run(folder)

`Scorer(folder).score(texts)` then streams predictions. Importing this package does not import
torch: that waits until a transformer is trained or loaded.
"""

from mlworker.engine.folds import assign_folds, duplicate_key
from mlworker.engine.recipes import PRESETS, recipe_for
from mlworker.engine.records import Example, OutOfFold, Prediction, Progress, Score, Span
from mlworker.engine.runs import Run, finished_folds, read_run
from mlworker.engine.scoring import Scorer
from mlworker.engine.training import MIN_PER_CLASS, finish_run, prepare_run, train, train_fold

__all__ = [
    "MIN_PER_CLASS",
    "PRESETS",
    "Example",
    "OutOfFold",
    "Prediction",
    "Progress",
    "Run",
    "Score",
    "Scorer",
    "Span",
    "assign_folds",
    "duplicate_key",
    "finish_run",
    "finished_folds",
    "prepare_run",
    "read_run",
    "recipe_for",
    "train",
    "train_fold",
]
