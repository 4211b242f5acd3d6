"""The paper's experiment: train on earlier years, and halve each year into dev and test."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skill.stats.catalogue import PREDICTORS
from skill.stats.logistic import Design
from skill.stats.matches import Floats, Indices, Mask, career_places
from skill.stats.predictors import History
from skill.stats.scores import LEAST_DEBATES, TooThin, require

LEAST_CAREER = 5
BLOCKS = 5
LEAST_TRAINING = 2 * LEAST_DEBATES


@dataclass(frozen=True)
class Period:
    label: str
    train: Indices
    dev: Indices
    test: Indices


def in_experiments(sides: Indices, decided: Mask, least_career: int = LEAST_CAREER) -> Mask:
    """Debates with a winner whose two debaters each have `least_career` such debates."""
    _, careers = career_places(sides, decided)
    return decided & (careers.min(axis=1) >= least_career)


class Experiment:
    def __init__(self, history: History, least_career: int = LEAST_CAREER) -> None:
        self.history = history
        self.least_career = least_career
        decided = history.decided & history.solo
        self.rows = np.flatnonzero(in_experiments(history.sides, decided, least_career))
        years = self._by_year()
        self.is_by_year = bool(years)
        blocks = np.arange(len(self.rows)) * BLOCKS // max(len(self.rows), 1) + 1
        self.periods = years or self._periods(blocks, "Block {}")
        self._forecasts: dict[str, Floats] = {}

    def require(self, count: int, least: int, what: str = "debates") -> None:
        if not self.history.solo.any() and any(match.teams for match in self.history.matches):
            raise TooThin("The paper’s experiments are one against one, and this league has teams.")
        require(count, least, f"{what} between debaters who each have {self.least_career} or more")

    def require_text(self) -> None:
        if not self.history.has_text:
            raise TooThin("This needs debates with text, and the project has only results.")

    @cached_property
    def test(self) -> Indices:
        """The test halves of all periods."""
        if not self.periods:
            self.require(len(self.rows), BLOCKS * LEAST_TRAINING)
        return np.concatenate([period.test for period in self.periods])

    @property
    def results(self) -> Floats:
        return self.history.results[self.test]

    def forecasts(self, key: str) -> Floats:
        """For the debates of `test`."""
        if key not in self._forecasts:
            self._forecasts[key] = (
                self.fit_and_forecast(self.history.design(key))
                if PREDICTORS[key].is_fitted
                else self.history.unfitted(key)[self.test]
            )
        return self._forecasts[key]

    def fit_and_forecast(self, design: Design) -> Floats:
        results, forecasts = self.history.results, np.empty(len(self.test))
        for period in self.periods:
            penalty = design.best_penalty(results, period.train, period.dev)
            weights = design.fit(results, period.train, penalty)
            forecasts[np.isin(self.test, period.test)] = design.predict(weights, period.test)
        return forecasts

    def _by_year(self) -> list[Period]:
        days = [self.history.matches[row].day for row in self.rows.tolist()]
        # An undated debate belongs to the year of the one before it.
        years = np.maximum.accumulate([0] + [day.year if day else 0 for day in days])[1:]
        return self._periods(years, "{}")

    def _periods(self, numbers: Indices, label: str) -> list[Period]:
        periods = []
        for number in np.unique(numbers):
            train, own = self.rows[numbers < number], self.rows[numbers == number]
            half = len(own) // 2
            if len(train) >= LEAST_TRAINING and half >= LEAST_DEBATES:
                periods.append(Period(label.format(number), train, own[:half], own[half:]))
        return periods
