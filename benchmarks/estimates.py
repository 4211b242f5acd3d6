"""Are estimates from a sample precise, and do their intervals, plans and tests hold?

    python -m benchmarks.estimates propositions.csv [--draws N] [--parts NAME...] [--scores FILE]

The scores are the starter's, for the rows that have all four labels. `--scores` names a file in
which they are kept between runs. Rows for `ppi-python` appear if it is installed.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit

from annotation.analyses.stats.clusters import speaker_test
from annotation.analyses.stats.comparing import chi_squared
from annotation.analyses.stats.estimating import Estimates, estimate_means, estimate_shares
from annotation.analyses.stats.planning import Planner
from annotation.analyses.stats.waves import UNREACHED, UNSETTLED, Floats, Ints, Wave, draw_wave

TYPES = ("normative", "desire", "future", "reported_speech")
LABELS, CORPUS, SMALL_CORPUS = 400, 100_000, 10_000
random = np.random.default_rng(0)
# By type: the true labels, and the starter's scores.
Real = dict[str, tuple[Ints, Floats]]


@dataclass
class Study:
    truth: Ints
    scores: Floats | None
    groups: Ints | None = None
    options: int = 2
    waves: list[Wave] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.waves, self.labels = [], np.full(len(self.truth), UNREACHED)

    def draw(self, size: int = LABELS, answered: float = 1, favour: bool = False) -> "Study":
        groups = self.groups if favour else None
        wave = draw_wave(size, self.labels, self.waves, random, self.scores, groups)
        self.waves.append(wave)
        items = random.permutation(wave.drawn)[: round(answered * size)]
        self.labels[items] = self.truth[items]
        return self

    def estimate(self) -> Estimates:
        return estimate_shares(self.labels, self.options, self.waves, self.groups)

    def plan(self, differences: bool = False) -> Planner:
        return Planner(self.labels, self.options, self.waves, self.scores, self.groups, differences)

    def shares(self) -> Floats:
        groups = np.zeros_like(self.truth) if self.groups is None else self.groups
        cells = np.zeros((groups.max() + 1, self.options))
        np.add.at(cells, (groups, self.truth), 1)
        return cells / cells.sum(axis=1, keepdims=True)


def read_real(corpus: Path, kept: Path | None) -> Real:
    table: Floats
    if kept and kept.exists():
        table = np.loadtxt(kept, delimiter=",", skiprows=1)
    else:
        table = starter_scores(corpus)
        if kept:
            header = ",".join(f"label_{key},p_{key}" for key in TYPES)
            np.savetxt(kept, table, delimiter=",", header=header, comments="")
    return {key: (table[:, 2 * n].astype(int), table[:, 2 * n + 1]) for n, key in enumerate(TYPES)}


def starter_scores(corpus: Path) -> Floats:
    from benchmarks.machine_corpus import QUESTIONS, read_corpus
    from mlworker import engine

    rows = [row for row in read_corpus(corpus).values() if None not in row.labels.values()]
    with tempfile.TemporaryDirectory() as folder:
        engine.train(Path(folder), [], QUESTIONS, model="default", seed=0)
        found = list(engine.Scorer(Path(folder)).score(row.text for row in rows))
    return np.array(
        [
            [x for key in TYPES for x in (row.labels[key], each.scores[key].mean)]
            for row, each in zip(rows, found, strict=True)
        ],
        dtype=float,
    )


def resampled(real: Real, key: str, size: int = SMALL_CORPUS) -> Study:
    rows = random.integers(len(real[key][0]), size=size)
    return Study(real[key][0][rows], real[key][1][rows])


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def precision(real: Real, draws: int) -> None:
    try:
        from ppi_py import ppi_mean_ci
    except ImportError:
        ppi_mean_ci = None
    row("type", "method", "times by squared error", "times by width", "hold, %")
    for key in TYPES:
        study = resampled(real, key, CORPUS)
        y, p, share = study.truth, study.scores, study.truth.mean()
        found: dict[str, list[Any]] = {}
        for _ in range(draws // 2):
            done = replace(study).draw()
            it, wave = done.estimate(), done.waves[0]
            found.setdefault("ours", []).append((it.value[0, 1], it.low[0, 1], it.high[0, 1]))
            if ppi_mean_ci and p is not None:
                even, ours = random.choice(CORPUS, LABELS, replace=False), wave.drawn
                for name, rows, weights in (
                    ("ppi-python, uniform draw", even, None),
                    ("ppi-python, our draw", ours, 1 / wave.chances[ours]),
                ):
                    low, high = np.ravel(ppi_mean_ci(y[rows], p[rows], p, alpha=0.05, w=weights))
                    found.setdefault(name, []).append(((low + high) / 2, low, high))
        for name, results in found.items():
            value, low, high = np.array(results).T
            by_error = share * (1 - share) / np.mean((value - share) ** 2) / LABELS
            by_width = wilson_labels(share, np.mean(high - low)) / LABELS
            held = 100 * np.mean((low <= share) & (share <= high))
            row(key, name, f"{by_error:.1f}", f"{by_width:.1f}", f"{held:.1f}")


def wilson_labels(share: float, width: float) -> float:
    """How many random labels give Wilson's interval this width."""
    n, z = np.arange(1, CORPUS), 1.96
    widths = 2 * z * np.sqrt(share * (1 - share) * n + z**2 / 4) / (n + z**2)
    return float(n[np.argmax(widths <= width)])


def with_share(share: float) -> Ints:
    return (random.permutation(SMALL_CORPUS) < share * SMALL_CORPUS).astype(int)


def biased(study: Study) -> Study:
    """The odds in a fifth of the corpus are a thirtieth of what they should be."""
    groups = (random.random(len(study.truth)) < 0.2).astype(int)
    assert study.scores is not None
    return Study(study.truth, expit(logit(study.scores) - np.log(30) * groups), groups)


def until_narrow(study: Study, half_width: float) -> Study:
    while True:
        it = study.draw(100).estimate()
        if (it.high - it.low).max() <= 2 * half_width:
            return study


def retrained(study: Study) -> Study:
    """Each model learns the labels so far by heart, and moves the rest by their mean error."""
    for _ in range(3):
        assert study.scores is not None
        drawn = study.draw(130).waves[-1].drawn
        shift = 5 * np.mean(study.truth[drawn] - study.scores[drawn])
        moved = expit(logit(study.scores) + shift)
        study.scores = np.where(study.labels >= 0, study.labels.clip(0.001, 0.999), moved)
    return study


def imported_later(study: Study, drawn_again: bool) -> Study:
    assert study.scores is not None
    first = len(study.truth) * 7 // 10
    early = Study(study.truth[:first], study.scores[:first]).draw()
    study.waves, study.labels[:first] = early.waves, early.labels
    return study.draw(200) if drawn_again else study


def disputed(study: Study) -> Study:
    """Half of the answers that differ from the machine's wait for the adjudicator."""
    study.draw(answered=0.5)
    assert study.scores is not None
    differs = (study.labels >= 0) & (study.labels != (study.scores >= 0.5))
    study.labels[differs & (random.random(len(differs)) < 0.5)] = UNSETTLED
    return study


def hand_picked(study: Study) -> Study:
    """A third of the positives got a label without being drawn, before or between the waves."""
    for _ in range(2):
        study.labels[(study.truth == 1) & (random.random(len(study.truth)) < 0.18)] = 1
        study.draw(200)
    return study


def five_options() -> Study:
    scores = random.dirichlet([0.5, 0.3, 0.1, 0.05, 0.01], SMALL_CORPUS)
    truth = ((0.9 * scores + 0.02).cumsum(axis=1) < random.random((SMALL_CORPUS, 1))).sum(axis=1)
    return Study(truth, scores, options=5)


def scenarios(real: Real) -> Iterator[tuple[str, Study, Callable[[Study], Study]]]:
    good, rare, once = resampled(real, "normative"), with_share(0.01), Study.draw
    assert good.scores is not None
    yield "the starter", good, once
    y, p = real["desire"]
    rows = np.where(rare, *(random.choice(np.flatnonzero(y == n), len(rare)) for n in (1, 0)))
    yield "1% share", Study(rare, p[rows]), once
    yield "1% share, no model", Study(rare, None), once
    yield "1% share, useless model", Study(rare, good.scores), once
    yield "1% share, model sure of no", Study(rare, np.full(len(rare), 0.001)), once
    yield "30% share, useless model", Study(with_share(0.3), good.scores), once
    for share in (0.01, 0.03):
        hidden = with_share(share) & (good.scores < 0.01)
        yield f"{share:.0%} more, all sure misses", Study(good.truth | hidden, good.scores), once
    yield "biased against a group", biased(good), once
    small = np.searchsorted([20, 100, 400, 1400], np.arange(SMALL_CORPUS), side="right")
    yield "groups of 20 to 8,600", Study(good.truth, good.scores, small), once
    yield "the same, no model", Study(good.truth, None, small), once
    yield "the same, favoured", Study(good.truth, good.scores, small), lambda s: s.draw(favour=True)
    yield "retrained twice", good, retrained
    later = np.where(np.arange(SMALL_CORPUS) < 7000, good.truth, good.truth | with_share(0.1))
    yield "later import, drawn from", Study(later, good.scores), lambda s: imported_later(s, True)
    yield "later import, not yet", Study(later, good.scores), lambda s: imported_later(s, False)
    yield "a quarter answered", good, lambda s: s.draw(answered=0.25)
    yield "two waves, half answered", good, lambda s: s.draw(200, 0.7).draw(200, 0.3)
    yield "half answered, with disputes", good, disputed
    yield "positives picked by hand", good, hand_picked
    yield "until ±2 points", resampled(real, "reported_speech"), lambda s: until_narrow(s, 0.02)
    yield "until ±1 point, 1% share, no model", Study(rare, None), lambda s: until_narrow(s, 0.01)
    blind = Study(with_share(0.02), np.full(len(rare), 0.001))
    yield "until ±1.5 points, 2% share, sure of no", blind, lambda s: until_narrow(s, 0.015)
    yield "five options, and their mean", five_options(), once


def coverage(real: Real, draws: int) -> None:
    row("case", "worst share holds, %", "worst difference or mean, %", "mean half-width, points")
    for name, study, run in scenarios(real):
        truth, held, others, widths = study.shares(), [], [], []
        pairs = np.triu_indices(len(truth), 1)
        for _ in range(draws):
            done = run(replace(study))
            it = done.estimate()
            held.append(holds(it, truth))
            widths.append((it.high - it.low).mean() / 2)
            if len(truth) > 1:
                others.append(holds(it.difference(*pairs), truth[pairs[0]] - truth[pairs[1]]))
            elif study.options > 2:
                mean = estimate_means(done.labels, range(study.options), done.waves)
                others.append(holds(mean, study.truth.mean()))
        worst = [f"{100 * np.mean(x, axis=0).min():.1f}" if x else "" for x in (held, others)]
        row(name, *worst, f"{100 * np.mean(widths):.1f}")


def holds(it: Any, truth: Any) -> Any:
    return (it.low - 1e-12 <= truth) & (truth <= it.high + 1e-12)


def plans(real: Real, draws: int) -> None:
    row("case", "wanted, points", "labels before", "labels in all", "median got", "90th percentile")
    good = resampled(real, "normative", 3 * SMALL_CORPUS)
    thirds = np.searchsorted([2000, 12000], np.arange(len(good.truth)))
    cases = [(key, resampled(real, key, 3 * SMALL_CORPUS), 0.015) for key in TYPES] + [
        ("no model", Study(good.truth, None), 0.03),
        ("useless model", Study(random.permutation(good.truth), good.scores), 0.03),
        ("differences of three groups", Study(good.truth, good.scores, thirds), 0.04),
    ]
    for name, study, wanted in cases:
        for before in (0, 150):
            sizes, got, paired = [], [], study.groups is not None
            for _ in range(draws // 40):
                done = replace(study).draw(before, favour=True) if before else replace(study)
                more = done.plan(paired).labels_for(wanted)
                it: Any = (done.draw(more, favour=True) if more else done).estimate()
                it = it.difference(*np.triu_indices(3, 1)) if paired else it
                sizes.append(before + more)
                got.append(50 * (it.high - it.low).max())
            middle, high = (f"{x:.2f}" for x in np.quantile(got, [0.5, 0.9]))
            row(name, f"{100 * wanted:.1f}", before, round(np.median(sizes)), middle, high)


def speakers(real: Real, draws: int) -> None:
    """Two groups whose speakers come from one population, so that every finding is false."""
    row("speakers", "their spread in log odds", "chi-squared, %", "by speaker", "from a sample")
    for first, second, spread in (
        (2, 2, 0.5),
        (3, 5, 0.5),
        (3, 40, 0.5),
        (10, 10, 0),
        (10, 10, 0.5),
        (10, 10, 1),
        (100, 100, 1),
    ):
        found: list[list[bool]] = [[], [], []]
        side = (np.arange(first + second) >= first).astype(int)
        for number in range(draws):
            sizes = random.lognormal(0, 1, len(side))
            sizes = np.ceil(5000 * sizes / sizes.sum()).astype(int)
            who = np.repeat(np.arange(len(side)), sizes)
            truth = (random.random(len(who)) < expit(random.normal(-2, spread, len(side)))[who]) * 1
            yes = np.bincount(who, truth)
            naive = chi_squared([np.bincount(side, yes), np.bincount(side, sizes - yes)])
            found[0].append(naive is not None and naive.p < 0.05)
            found[1].append(is_significant(yes, sizes, side, None))
            if number % 2:
                y, p = real["normative"]
                rows = np.where(
                    truth, *(random.choice(np.flatnonzero(y == n), len(who)) for n in (1, 0))
                )
                study = Study(truth, p[rows] / (1 + side[who]), side[who]).draw()
                value, low, high = (x[1] for x in study.estimate().difference(0, 1))
                totals = estimate_shares(study.labels, 2, study.waves, who).total[:, 1]
                found[2].append(is_significant(totals, sizes, side, (value, low, high)))
        row(f"{first} and {second}", spread, *(f"{100 * np.mean(x):.1f}" for x in found))


def is_significant(yes: Any, sizes: Ints, side: Ints, sampled: Any) -> bool:
    first, second = ((yes[side == n], sizes[side == n]) for n in (0, 1))
    p = speaker_test(first, second, sampled).p
    return p is not None and p < 0.05


def speed(_: Real, __: int) -> None:
    row("200,000 items, 500 groups, 3 waves", "draw, CPU ms", "estimate", "plan")
    for options in (2, 20):
        scores = random.dirichlet(np.full(options, 0.1), 200_000).astype(np.float32)
        study = Study(scores.argmax(axis=1), scores, random.integers(500, size=200_000), options)
        study.draw().draw()
        times = [time.process_time()]
        study.draw(favour=True)
        times.append(time.process_time())
        study.estimate()
        times.append(time.process_time())
        study.plan().labels_for(0.1)
        times.append(time.process_time())
        row(f"{options} options", *(round(1000 * x) for x in np.diff(times)))


PARTS = {part.__name__: part for part in (precision, coverage, plans, speakers, speed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--draws", type=int, default=2000)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--scores", type=Path)
    options = parser.parse_args()
    real = read_real(options.corpus, options.scores)
    for name in options.parts:
        random.bit_generator.state = np.random.default_rng(0).bit_generator.state
        print(f"\n{name}")
        PARTS[name](real, options.draws)


if __name__ == "__main__":
    main()
