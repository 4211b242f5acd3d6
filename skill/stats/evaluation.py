"""Everything on the evaluation page, as JSON data."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from skill.stats import analyses
from skill.stats.catalogue import PREDICTORS
from skill.stats.experiment import LEAST_CAREER, Experiment
from skill.stats.logistic import log_losses
from skill.stats.matches import Floats
from skill.stats.outcomes import Places
from skill.stats.predictors import History
from skill.stats.scores import (
    LEAST_DEBATES,
    CalibrationBin,
    Estimate,
    ForecastScore,
    Gain,
    TooThin,
    calibration,
    gain,
    hits,
    mean_estimate,
    require,
    score,
)
from skill.stats.upsets import upset_test

LEAST_FOR_CALIBRATION = 200


@dataclass(frozen=True)
class Comparison:
    debates: int
    scores: dict[str, ForecastScore]


@dataclass(frozen=True)
class Periods:
    is_by_year: bool
    groups: analyses.Breakdown


def evaluate(
    history: History,
    forecasts: Mapping[str, Floats],
    least_career: int = LEAST_CAREER,
    report: Callable[[float], None] = lambda done: None,
    places: Mapping[int, Places] | None = None,
) -> dict[str, Any]:
    """Each figure by its name. One that the data cannot bear is `{"too_thin": the reason}`.

    `forecasts` are those that were made in the order of play, and `places` those of rooms.
    """
    experiment = Experiment(history, least_career)
    solo = [match for match in history.matches if not match.teams]
    figures: dict[str, Callable[[], Any]] = {
        "running": lambda: running(history, forecasts),
        "calibration": lambda: calibrations(history, forecasts),
        "skill_gain": lambda: skill_gain(history, forecasts),
        "types_gain": lambda: types_gain(history, forecasts),
        "language_gain": lambda: language_gain(history, forecasts),
        "tested": lambda: tested(experiment),
        "periods": lambda: periods(experiment),
        "winners": lambda: analyses.winners_against_losers(experiment),
        "ablation": lambda: analyses.ablation(experiment),
        "aggregations": lambda: analyses.aggregations(experiment),
        "newcomers": lambda: analyses.by_newcomers(experiment),
        "shorter_history": lambda: analyses.by_shorter_history(experiment),
        "cut_histories": lambda: analyses.cut_histories(experiment),
        "categories": lambda: analyses.by_category(experiment),
        "careers": lambda: analyses.careers(experiment),
        "upsets": lambda: upset_test(solo, report=lambda done: report(0.5 + done / 2)),
    }
    if places:
        figures["rooms"] = lambda: rooms(history, places)
    evaluation = {}
    with threadpool_limits(1, "blas"):
        for number, (name, figure) in enumerate(figures.items()):
            report(number / len(figures) / 2)
            try:
                evaluation[name] = _as_data(figure())
            except TooThin as lack:
                evaluation[name] = {"too_thin": str(lack)}
    return evaluation


def running(history: History, forecasts: Mapping[str, Floats]) -> Comparison:
    results = _decided_results(history, LEAST_DEBATES)
    keys = [key for key in history.informative if not PREDICTORS[key].is_oracle]
    scores = {key: score(forecasts[key][history.decided], results) for key in keys}
    return Comparison(len(results), scores)


def rooms(history: History, places: Mapping[int, Places]) -> dict[str, Estimate]:
    """Of which of two sides ends above the other. A room counts once, with its pairs' mean."""
    scores = []
    for position, room in places.items():
        ranks = np.array(history.matches[position].ranks)
        if len(set(ranks)) > 1:
            chances = room.above[ranks[:, None] < ranks]
            won = np.ones(len(chances))
            scores.append((hits(chances.round(9), won).mean(), log_losses(chances, won).mean()))
    require(len(scores), LEAST_DEBATES, "rooms with a result")
    return dict(zip(("accuracy", "log_loss"), map(mean_estimate, np.array(scores).T), strict=True))


def calibrations(
    history: History, forecasts: Mapping[str, Floats]
) -> dict[str, list[CalibrationBin]]:
    results = _decided_results(history, LEAST_FOR_CALIBRATION)
    keys = [key for key in analyses.MAIN_PREDICTORS if key in history.informative]
    return {key: calibration(forecasts[key][history.decided], results) for key in keys}


def skill_gain(history: History, forecasts: Mapping[str, Floats]) -> Gain:
    results = _decided_results(history, LEAST_DEBATES)
    return gain(forecasts["skill"][history.decided], forecasts["elo"][history.decided], results)


def types_gain(history: History, forecasts: Mapping[str, Floats]) -> Gain:
    rows = history.decided & history.type_profiles.both_known
    require(int(rows.sum()), LEAST_DEBATES, "debates between debaters whose type shares were known")
    return gain(forecasts["full_types"][rows], forecasts["full"][rows], history.results[rows])


def language_gain(history: History, forecasts: Mapping[str, Floats]) -> Gain:
    """Against Elo with a fitted weight, so that merely rescaling Elo is not taken for language."""
    profiled = history.decided & history.profiles.both_known
    require(int(profiled.sum()), LEAST_DEBATES, "debates between debaters with earlier texts")
    rows = history.decided
    return gain(forecasts["full"][rows], forecasts["elo_fitted"][rows], history.results[rows])


def tested(experiment: Experiment) -> Comparison:
    results, keys = experiment.results, experiment.history.informative
    scores = {key: score(experiment.forecasts(key), results) for key in keys}
    return Comparison(len(results), scores)


def periods(experiment: Experiment) -> Periods:
    test = experiment.test
    groups = {period.label: np.isin(test, period.test) for period in experiment.periods}
    return Periods(experiment.is_by_year, analyses.break_down(experiment, groups, PREDICTORS))


def _decided_results(history: History, least: int) -> Floats:
    has_rooms = any(match.is_room for match in history.matches)
    require(int(history.decided.sum()), least, "two-sided " * has_rooms + "debates with a winner")
    return history.results[history.decided]


def _as_data(figure: Any) -> Any:
    if isinstance(figure, list):
        return [_as_data(each) for each in figure]
    if isinstance(figure, dict):
        return {key: _as_data(each) for key, each in figure.items()}
    return asdict(figure) if is_dataclass(figure) and not isinstance(figure, type) else figure
