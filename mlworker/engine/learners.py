"""What training and scoring need from a kind of model."""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

import numpy as np

from mlworker.engine.options.inputs import OptionLogits
from mlworker.engine.recipes import Recipe
from mlworker.engine.records import Example, Progress, RawScores, Text
from mlworker.engine.runs import Run, fold_folder, plan_folder


class Reader(Protocol):
    """The fold models of a run, loaded."""

    def read(self, texts: Sequence[str]) -> list[RawScores]: ...


class Learner(Protocol):
    # Given the plan's folder and the folds'.
    Reader: Callable[[Path, Sequence[Path], Run], Reader]

    def prepare(self, plan: Path, run: Run, texts: Sequence[str], progress: Progress) -> str:
        """Store in `plan` what all folds share, and return the model's revision."""

    def fit(
        self,
        plan: Path,
        target: Path,
        run: Run,
        examples: Sequence[Example],
        fold: int,
        progress: Progress,
    ) -> np.ndarray:
        """Train without `fold`, store the weights in `target`, and return that fold's logits."""


class OptionReader(Protocol):
    def read(self, texts: Sequence[Text], way: int) -> list[OptionLogits]: ...


class OptionLearner(Protocol):
    """As `Learner`, for the questions that have options."""

    Reader: Callable[[Path, Sequence[Path], Run], OptionReader]

    def prepare(
        self, plan: Path, run: Run, examples: Sequence[Example], progress: Progress
    ) -> str: ...

    def fit(
        self,
        plan: Path,
        target: Path,
        run: Run,
        examples: Sequence[Example],
        fold: int,
        progress: Progress,
    ) -> np.ndarray:
        """The logits are examples x ways x columns."""


def learner_for(recipe: Recipe) -> Learner:
    # Imported late: the web process must not load torch, and a fork after torch has run hangs.
    module = {"linear": "linear", "frozen": "frozen"}.get(recipe.method, "finetuning")
    return cast(Learner, import_module(f"mlworker.engine.{module}"))


def option_learner_for(recipe: Recipe) -> OptionLearner:
    module = "pooled" if recipe.method in ("linear", "frozen") else "finetuning"
    return cast(OptionLearner, import_module(f"mlworker.engine.options.{module}"))


def hardware_record(plan: Path, recipe: Recipe) -> dict[str, str]:
    if recipe.method == "linear":
        return {}
    return import_module("mlworker.engine.devices").record(plan, recipe.method)


def load_reader(folder: Path, run: Run) -> Reader:
    return learner_for(run.recipe).Reader(plan_folder(folder), _folds(folder, run), run)


def load_option_reader(folder: Path, run: Run) -> OptionReader:
    return option_learner_for(run.recipe).Reader(plan_folder(folder), _folds(folder, run), run)


def _folds(folder: Path, run: Run) -> list[Path]:
    return [fold_folder(folder, fold) for fold in range(run.folds)]
