"""Logistic regression with L2 on the gaps between two debaters.

It has no intercept and scales without centring, so swapping the debaters mirrors the forecast.
An evaluation makes thousands of small fits, some with an offset, which scikit-learn lacks.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from skill.stats.matches import Floats, Indices

PENALTIES = (1.0, 10.0, 100.0, 1_000.0, 10_000.0)
MOST_STEPS = 50


@dataclass(frozen=True)
class Design:
    """What a model reads. `offset` is in log-odds, and enters with a weight of 1."""

    columns: Floats
    offset: Floats

    def predict(self, weights: Floats, rows: Indices | slice) -> Floats:
        # A sum for each row, so that the result does not depend on how many rows are asked for.
        return expit(self.offset[rows] + (self.columns[rows] * weights).sum(axis=1))

    def fit(self, results: Floats, rows: Indices, penalty: float) -> Floats:
        """Weights in the columns' own units. The scaling comes from these rows alone."""
        columns = self.columns[rows]
        scale = np.sqrt(np.mean(columns**2, axis=0))
        used = scale > 1e-9
        weights = np.zeros(len(scale))
        scaled = columns[:, used] / scale[used]
        weights[used] = _newton(scaled, self.offset[rows], results[rows], penalty) / scale[used]
        return weights

    def best_penalty(self, results: Floats, train: Indices, dev: Indices) -> float:
        def dev_loss(penalty: float) -> float:
            forecasts = self.predict(self.fit(results, train, penalty), dev)
            return float(log_losses(forecasts, results[dev]).sum())

        return min(PENALTIES, key=dev_loss)


def log_losses(forecasts: Floats, results: Floats) -> Floats:
    return -np.log(np.maximum(np.where(results == 1, forecasts, 1 - forecasts), 1e-12))


def _newton(columns: Floats, offset: Floats, results: Floats, penalty: float) -> Floats:
    def loss(weights: Floats) -> float:
        logits = offset + columns @ weights
        return np.logaddexp(0, logits).sum() - results @ logits + penalty / 2 * weights @ weights

    weights = np.zeros(columns.shape[1])
    ridge = penalty * np.eye(len(weights))
    current = loss(weights)
    for _ in range(MOST_STEPS):
        chances = expit(offset + columns @ weights)
        slope = columns.T @ (chances - results) + penalty * weights
        step = np.linalg.solve((columns.T * (chances * (1 - chances))) @ columns + ridge, slope)
        if step @ slope < 1e-8:
            return weights - step
        while (lower := loss(weights - step)) > current + 1e-9:  # an outlier made it overshoot
            step /= 2
        weights, current = weights - step, lower
    return weights
