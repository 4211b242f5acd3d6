"""Turns logits into probabilities, and one fold's score into what the ensemble would say."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.optimize import minimize
from scipy.special import expit, logit

from mlworker.engine.records import Text

PROBES = 400
# A miss costs more than a false alarm, and F1 peaks below an even chance: 0.5 stands for 0.4.
POSITIVE_ODDS = 1.5
KNOTS = np.linspace(0.025, 0.975, 20)
FILE = "calibration.safetensors"


def probe_texts(texts: Sequence[Text], seed: int) -> list[Text]:
    """Texts that no fold has seen: the opening of one example joined to the close of another."""
    pairs = np.random.default_rng(seed).integers(len(texts), size=(min(PROBES, len(texts)), 2))
    halves = ((texts[a].text.split(), texts[b].text.split(), texts[a].context) for a, b in pairs)
    return [
        Text(" ".join(a[: (len(a) + 1) // 2] + b[len(b) // 2 :])[:1000], context=context)
        for a, b, context in halves
    ]


class Prior(NamedTuple):
    """What is known of Platt's slope and intercept beforehand, as a normal distribution."""

    line: np.ndarray
    precision: np.ndarray
    odds: float = POSITIVE_ODDS


@dataclass(frozen=True)
class Calibration:
    """Per type, Platt's slope and intercept, and matching quantiles of three calibrated logits.

    An example has one unbiased score, from the fold that left it out, but k is applied to the mean
    or the max of all folds, and both run higher than a single fold among the low scores where k
    lies. Matching quantiles on unseen texts moves a single score to where the ensemble covers the
    same share. The ensemble ranks at least as well as a fold, so recall errs on the safe side.
    """

    slope: np.ndarray
    intercept: np.ndarray
    single: np.ndarray  # knots x types, as are the next two
    mean: np.ndarray
    max: np.ndarray

    @classmethod
    def fit(
        cls,
        logits: np.ndarray,
        labels: np.ndarray,
        probes: np.ndarray,
        priors: Sequence[Prior | None],
    ) -> Self:
        """`logits` and `labels` are examples x types; `probes` is texts x folds x types."""
        slope, intercept = np.array(list(map(platt, logits.T, labels.T, priors))).T
        odds = [prior.odds if prior else POSITIVE_ODDS for prior in priors]
        return cls.matching(slope, intercept + np.log(odds), probes)

    @classmethod
    def matching(cls, slope: np.ndarray, intercept: np.ndarray, probes: np.ndarray) -> Self:
        folds = _squash(probes * slope + intercept)
        scores = folds.reshape(-1, len(slope)), folds.mean(axis=1), folds.max(axis=1)
        return cls(slope, intercept, *(np.quantile(logit(s), KNOTS, axis=0) for s in scores))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return _squash(logits * self.slope + self.intercept)

    def as_ensemble(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Single folds' logits, examples x types, on the scales of the mean and of the max."""
        single = logit(self.probabilities(logits))

        def moved(onto: np.ndarray) -> np.ndarray:
            shifts = map(np.interp, single.T, self.single.T, (onto - self.single).T)
            return _squash(single + np.array(list(shifts)).T)

        return moved(self.mean), moved(self.max)

    def save(self, folder: Path, name: str = FILE) -> None:
        save_file({k: np.ascontiguousarray(v) for k, v in vars(self).items()}, folder / name)

    @classmethod
    def load(cls, folder: Path, name: str = FILE) -> Self:
        return cls(**load_file(folder / name))


def _squash(logits: np.ndarray) -> np.ndarray:
    # Kept off 0 and 1, whose logits are infinite.
    return expit(np.clip(logits, -30, 30))


def platt(logits: np.ndarray, labels: np.ndarray, prior: Prior | None = None) -> np.ndarray:
    """Slope and intercept. Platt's softened targets keep them finite when the classes separate."""
    known = ~np.isnan(labels)
    x, positive = logits[known].astype(float), labels[known] == 1
    yes, no = positive.sum(), (~positive).sum()
    target = np.where(positive, (yes + 1) / (yes + 2), 1 / (no + 2))
    start, precision, _ = prior or Prior(np.array([1.0, 0.0]), np.zeros((2, 2)))
    if prior:
        target = positive.astype(float)

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        z = line[0] * x + line[1]
        error, pull = expit(z) - target, precision @ (line - start)
        misfit = (np.logaddexp(0, z) - target * z).sum() + (line - start) @ pull / 2
        return misfit, np.array([error @ x, error.sum()]) + pull

    # The slope stays positive, so that calibration never turns a ranking upside down.
    return minimize(loss, start, jac=True, bounds=[(0.01, None), (None, None)]).x
