"""Whether the figures stay true when rounds draw likely positives more often.

python -m benchmarks.enriched_rounds [--studies N] [--propositions N]

The corpus, the model and the two annotators are simulated. The model gets better with every
positive that a round finds, so later chances rest on earlier labels. The draws, the weights and
the figures are the product's own, and are compared with the same figures without weights.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.metrics import f1_score, roc_auc_score

from annotation.analyses.stats import sampling
from annotation.common.agreement import agreement
from annotation.common.chances import Draw, chances_from, draw, weights_of
from annotation.common.intervals import clopper_pearson
from annotation.labelling.scores.thresholds import Tally, propose
from annotation.quality.measures import measure
from annotation.quality.patterns import VALUES
from annotation.quality.weighting import drawn_mark
from annotation.questions.kinds.yes_no import YesNo

PREVALENCES = np.array([0.08, 0.05, 0.10, 0.03])
PATTERNS = ("no no", "no yes", "yes yes")
TARGET = 0.95
CANDIDATES = 5000
# Each round's size, and whether it favours likely positives.
Rounds = Sequence[tuple[int, bool]]
PLAIN: Rounds = [(50, False), *[(250, False)] * 5]
MIXED: Rounds = [(50, False), *[(250, True)] * 2, (250, False), *[(250, True)] * 2]
# By figure: (estimate, truth, whether the interval held the truth) of each study and question.
Results = dict[str, list[tuple[float, float, float]]]


@dataclass
class Study:
    """A row for each proposition, and a column for each question."""

    truth: Any
    # How plainly the text shows a positive, and the model's own error in reading that.
    cue: Any
    error: Any
    # How many of the two annotators say yes.
    yeses: Any
    draws: dict[int, Draw]

    @classmethod
    def of(cls, size: int, chance: np.random.Generator) -> "Study":
        truth = chance.random((size, len(PREVALENCES))) < PREVALENCES
        cue = 3.2 * truth + chance.standard_normal(truth.shape)
        # People err on the same hard items as the model.
        says_yes = np.where(truth, expit(cue - 1.5), expit(cue - 5))
        return cls(
            truth, cue, chance.standard_normal(truth.shape), chance.binomial(2, says_yes), {}
        )

    def scores(self) -> Any:
        noise = 3 / np.sqrt(10 + self.truth[list(self.draws)].sum(axis=0))
        seen = self.cue + noise * self.error
        return expit(logit(PREVALENCES) + 3.2 * (seen - 1.6) / (1 + noise**2))

    @property
    def rest(self) -> Any:
        return np.setdiff1d(np.arange(len(self.truth)), list(self.draws))

    def open_round(self, number: int, size: int, is_enriched: bool, chance: Any) -> None:
        pool = self.rest
        ids = chance.permutation(pool)[:CANDIDATES]
        chances = chances_from(self.scores()[ids] if is_enriched else np.ones((len(ids), 1)), size)
        for n in draw(chances, chance):
            own = float(chances[n] * len(ids) / len(pool))
            self.draws[int(ids[n])] = Draw(number, len(pool), size, own)


def figures(study: Study, column: int, is_weighted: bool, chance: Any) -> Iterator[tuple]:
    ids, rest = np.array(list(study.draws)), study.rest
    truth, p, yeses = study.truth[:, column], study.scores()[:, column], study.yeses[:, column]
    weights = weights_of(list(study.draws.values())) if is_weighted else (None, None)

    marks = [drawn_mark(each) if is_weighted else "" for each in study.draws.values()]
    patterns = Counter(PATTERNS[n] + mark for n, mark in zip(yeses[ids], marks, strict=True))
    found = measure(YesNo(), {VALUES: patterns})
    real = agreement(Counter((2 - n, n) for n in yeses.tolist()), interval=False)
    yield "alpha", found.alpha, real.alpha, found.low <= real.alpha <= found.high
    is_held = found.positive_low <= real.positive <= found.positive_high
    yield "positive agreement", found.positive, real.positive, is_held

    for name, share in (("rounds", 0), ("a third of heldout too", 1 / 3), ("all", 1)):
        counted = truth[_counted(study, truth, share, is_weighted, chance)]
        low, high = clopper_pearson(counted.sum(), len(counted))
        yield f"prevalence, {name}", counted.mean(), truth.mean(), low <= truth.mean() <= high

    for name, score, of in (("AUC", roc_auc_score, p), ("F1", f1_score, p >= 0.5)):
        yield name, score(truth[ids], of[ids], sample_weight=weights[0]), score(truth, of), np.nan

    tally = Tally.of(truth[ids], p[ids], weights[1])
    point = propose({"mean": tally, "max": tally}, TARGET).point
    yield "positives in the rounds", truth[ids].sum(), np.nan, np.nan
    yield "of which recall can count", tally.positives, np.nan, np.nan
    yield "coverage of heldout", point.coverage, np.mean(p[rest] < point.k), np.nan
    if point.k:
        recall = np.mean(p[rest][truth[rest]] >= point.k)
        yield "recall in heldout, where k > 0", point.recall, recall, recall >= point.recall_low


def _counted(study: Study, truth: Any, share: float, is_weighted: bool, chance: Any) -> Any:
    """What the analyses count when the rounds and this share of heldout are final."""
    size = len(truth)
    position, splits = chance.random(size), np.full(size, sampling.HELDOUT)
    splits[list(study.draws)] += [each.number for each in study.draws.values()]
    is_final = (splits > sampling.HELDOUT) | (position < share)
    layout = sampling.layout_of(position, np.arange(size), splits, np.zeros(size, dtype=int))
    layout = replace(layout, draws=study.draws if is_weighted else {})
    progress = sampling.progress_of(layout, np.zeros(size, dtype=np.int8), is_final, truth)
    return sampling.sample_propositions(progress, is_final).is_counted


def simulate(rounds: Rounds, studies: int, size: int, ways: Sequence[bool]) -> list[Results]:
    """The results of the same studies for each of `ways`: weighted or not."""
    results: list[Results] = [defaultdict(list) for _ in ways]
    for seed in range(studies):
        chance = np.random.default_rng(seed)
        study = Study.of(size, chance)
        for number, each in enumerate(rounds, 1):
            study.open_round(number, *each, chance)
        for is_weighted, found in zip(ways, results, strict=True):
            for column in range(len(PREVALENCES)):
                for name, *row in figures(study, column, is_weighted, chance):
                    found[name].append(tuple(row))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--propositions", type=int, default=8000)
    options = parser.parse_args()
    given = options.studies, options.propositions
    results = [*simulate(PLAIN, *given, [False]), *simulate(MIXED, *given, [False, True])]
    for title, found in zip(("Plain", "Unweighted", "Weighted"), results, strict=True):
        print(f"\n{title:34} estimate    truth     bias   its SE   spread  held      n")
        for name, rows in found.items():
            estimate, truth, held = np.array(rows, dtype=float).T
            error = estimate - truth
            cells = estimate.mean(), truth.mean(), error.mean(), error.std() / len(rows) ** 0.5
            shown = "".join(f"{each:9.4f}" for each in (*cells, error.std()))
            print(f"{name:34}{shown} {held.mean():5.1%} {len(rows):6}")
        positives = np.array(found["positives in the rounds"])[:, 0].reshape(-1, len(PREVALENCES))
        print("positives by question:", positives.mean(axis=0).round(1))


if __name__ == "__main__":
    main()
