"""The first five analyses of the paper. The sixth is in `upsets`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from skill.stats.experiment import Experiment
from skill.stats.features import FEATURES
from skill.stats.logistic import Design
from skill.stats.matches import Floats, Indices, Mask, career_places, seats_of
from skill.stats.predictors import design_of
from skill.stats.profiles import AGGREGATIONS
from skill.stats.scores import (
    LEAST_DEBATES,
    Estimate,
    TooThin,
    accuracy,
    hits,
    mean_estimate,
    paired_p,
    require,
)
from skill.stats.upsets import QUINTILES, SIGNIFICANCE

MAIN_PREDICTORS = ("skill", "full", "elo")
ABLATION_SAMPLES = 100
ABLATION_SIZE = 1_000
ABLATION_TEST_SHARE = 0.25
ABLATION_LEAST = 400
HISTORY_BINS = {"0": 0, "1": 1, "2–4": 2, "5–9": 5, "10–19": 10, "20 or more": 20}
CUT_HISTORY = 10
MOST_CATEGORIES = 15
EXTREMES = 100
LEAST_EXTREMES = 10

# An accuracy for each predictor, for each group of debates. None where the group is too small.
Breakdown = list["DebateGroup"]


@dataclass(frozen=True)
class DebateGroup:
    label: str
    debates: int
    accuracy: dict[str, Estimate | None]


@dataclass(frozen=True)
class FeatureGap:
    feature: str
    winners: float
    losers: float
    # The winner's value less the loser's, in standard deviations of that difference.
    effect: Estimate
    corrected_p: float
    is_significant: bool


@dataclass(frozen=True)
class Ablation:
    samples: int
    sample_size: int
    accuracy: float
    # By "elo" or a feature. The interval is over the test debates.
    drops: dict[str, Estimate]


@dataclass(frozen=True)
class Careers:
    debaters: int
    # For each feature, a mean for each quintile.
    best: dict[str, list[Estimate]]
    worst: dict[str, list[Estimate]]


def winners_against_losers(experiment: Experiment) -> list[FeatureGap]:
    experiment.require_text()
    history, rows = experiment.history, experiment.rows
    rows = rows[np.isfinite(history.features[rows]).all(axis=(1, 2))]
    experiment.require(len(rows), LEAST_DEBATES, "debates with text")
    loser = history.results[rows].astype(int)
    winners, losers = history.features[rows, 1 - loser], history.features[rows, loser]
    gaps = []
    for feature, won, lost in zip(FEATURES, winners.T, losers.T, strict=True):
        differences = won - lost
        p = min(1.0, paired_p(differences) * len(FEATURES))
        effect = mean_estimate(differences / (differences.std(ddof=1) or 1))
        means = float(won.mean()), float(lost.mean())
        gaps.append(FeatureGap(feature, *means, effect, p, p < SIGNIFICANCE))
    return gaps


def ablation(experiment: Experiment, samples: int = ABLATION_SAMPLES) -> Ablation:
    """Training samples come from the earlier debates, and the test set is the latest quarter."""
    experiment.require_text()
    rows, results = experiment.rows, experiment.history.results
    experiment.require(len(rows), ABLATION_LEAST)
    pool, test = np.split(rows, [round(len(rows) * (1 - ABLATION_TEST_SHARE))])
    size = min(ABLATION_SIZE, len(pool) * 3 // 4)
    random, full = np.random.default_rng(0), experiment.history.design("full")
    penalty = full.best_penalty(results, *np.split(random.permutation(pool), [size]))
    draws = [random.choice(pool, size, replace=False) for _ in range(samples)]

    def mean_hits(design: Design) -> Floats:
        forecasts = (design.predict(design.fit(results, draw, penalty), test) for draw in draws)
        return np.mean([hits(each, results[test]) for each in forecasts], axis=0)

    whole = mean_hits(full)
    drops = {
        name: mean_estimate(whole - mean_hits(design_of(np.delete(full.columns, column, axis=1))))
        for column, name in enumerate(["elo", *FEATURES])
    }
    return Ablation(samples, size, float(whole.mean()), drops)


def aggregations(experiment: Experiment) -> Breakdown:
    experiment.require_text()
    history, results, groups = experiment.history, experiment.results, []
    for name in AGGREGATIONS:
        gaps = history.profiles_of(history.features, name).gaps
        designs = {"full": design_of(history.elo.round_gaps, gaps), "profile": design_of(gaps)}
        scores = {
            key: accuracy(experiment.fit_and_forecast(design), results)
            for key, design in designs.items()
        }
        groups.append(DebateGroup(name.capitalize(), len(results), scores))
    return groups


def by_newcomers(experiment: Experiment) -> Breakdown:
    newcomers = (_histories(experiment) == 0).sum(axis=1)
    labels = {"Both new": 2, "One new": 1, "Neither new": 0}
    return break_down(experiment, {label: newcomers == count for label, count in labels.items()})


def by_shorter_history(experiment: Experiment) -> Breakdown:
    bins = np.digitize(_histories(experiment).min(axis=1), list(HISTORY_BINS.values())) - 1
    return break_down(experiment, {label: bins == n for n, label in enumerate(HISTORY_BINS)})


def by_category(experiment: Experiment) -> Breakdown:
    names = [experiment.history.matches[row].category for row in experiment.test]
    common = Counter(filter(None, names)).most_common(MOST_CATEGORIES)
    large = [name for name, count in common if count >= LEAST_DEBATES]
    require(len(large), 2, f"categories with {LEAST_DEBATES} or more test debates")
    return break_down(experiment, {name: np.array(names, dtype=object) == name for name in large})


def cut_histories(experiment: Experiment) -> Breakdown:
    """Elo and the profile, each frozen after a debater's tenth debate, against the whole."""
    history, results = experiment.history, experiment.results
    if (_histories(experiment).max(axis=1) > CUT_HISTORY).sum() < LEAST_DEBATES:
        raise TooThin(f"Too few test debates have a debater with over {CUT_HISTORY} earlier ones.")
    earlier, _ = career_places(history.sides, history.solo)
    frozen = np.zeros(len(history.elo.final))
    tenth = (earlier == CUT_HISTORY - 1) & history.solo[:, None]
    seats = seats_of(history.matches)[:-1, None] + np.arange(2)
    frozen[history.sides[tenth]] = history.elo.after[seats[tenth]]
    elo = np.where(earlier >= CUT_HISTORY, frozen[history.sides], history.elo.before[seats])
    designs = {"elo_fitted": design_of(elo[:, 0] - elo[:, 1])}
    if history.has_text:
        profile = history.profiles_of(history.features, first=CUT_HISTORY).gaps
        designs |= {"full": design_of(elo[:, 0] - elo[:, 1], profile)}
    whole = {key: accuracy(experiment.forecasts(key), results) for key in designs}
    cut = {key: accuracy(experiment.fit_and_forecast(designs[key]), results) for key in designs}
    return [
        DebateGroup("Whole history", len(results), whole),
        DebateGroup("First ten", len(results), cut),
    ]


def careers(experiment: Experiment) -> Careers:
    """The best and worst by final Elo, among debaters with text in every quintile."""
    experiment.require_text()
    history = experiment.history
    has_text = np.asarray(np.isfinite(history.features).all(axis=(1, 2)))
    earlier, lengths = career_places(history.sides, has_text)
    counted = has_text[:, None] & (lengths >= QUINTILES)
    debaters, numbers = np.unique(history.sides[counted], return_inverse=True)
    require(len(debaters), 3 * LEAST_EXTREMES, f"debaters with {QUINTILES} or more texts")
    cells = (numbers, earlier[counted] * QUINTILES // lengths[counted])
    sums = np.zeros((len(debaters), QUINTILES, len(FEATURES)))
    counts = np.zeros((len(debaters), QUINTILES, 1))
    np.add.at(sums, cells, history.features[counted])
    np.add.at(counts, cells, 1)
    ranked = (sums / counts)[np.argsort(-history.elo.final[debaters], kind="stable")]
    size = min(EXTREMES, len(debaters) // 3)
    return Careers(size, _by_quintile(ranked[:size]), _by_quintile(ranked[-size:]))


def _by_quintile(means: Floats) -> dict[str, list[Estimate]]:
    return {
        feature: [mean_estimate(means[:, quintile, column]) for quintile in range(QUINTILES)]
        for column, feature in enumerate(FEATURES)
    }


def _histories(experiment: Experiment) -> Indices:
    earlier, _ = career_places(experiment.history.sides, experiment.history.solo)
    return earlier[experiment.test]


def break_down(
    experiment: Experiment, groups: dict[str, Mask], predictors: Iterable[str] = MAIN_PREDICTORS
) -> Breakdown:
    keys = [key for key in predictors if key in experiment.history.informative]
    results = experiment.results
    return [
        DebateGroup(
            label,
            int(inside.sum()),
            {key: accuracy(experiment.forecasts(key)[inside], results[inside]) for key in keys},
        )
        for label, inside in groups.items()
    ]
