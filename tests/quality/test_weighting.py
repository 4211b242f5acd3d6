"""Drawing likely positives more often, and the weights that undo it."""

from collections import Counter

import numpy as np
import pytest

from annotation.common.chances import FLOOR, Draw, chances_from, draw, weights_of
from annotation.quality import weighting
from annotation.quality.measures import measure
from annotation.questions.answer import Answer
from annotation.questions.spans import Span
from benchmarks import enriched_rounds as simulation
from tests.quality.test_measures import parts_of
from tests.questions.cast import SPECS


def test_each_is_drawn_with_its_chance_and_none_under_the_floor():
    generator = np.random.default_rng(0)
    chances = chances_from(np.array([[0.99], [0.3], *[[0.0]] * 18]), 6)
    assert (chances.sum(), chances[0]) == (pytest.approx(6), 1)
    assert chances.min() >= FLOOR * 6 / 20
    rounds = [draw(chances, generator) for _ in range(3000)]
    assert {len(set(each)) for each in rounds} == {6}
    assert np.bincount(np.concatenate(rounds)) / 3000 == pytest.approx(chances, abs=0.03)


def test_plain_rounds_weigh_alike_and_so_does_a_corpus_that_is_all_drawn():
    plain = weights_of([Draw(1, 100, 10, 0.1), Draw(2, 90, 30, 1 / 3)], [10, 30])
    assert [*plain.of_corpus, *plain.of_rest] == pytest.approx([2.5, 2.5, 1.5, 1.5])
    whole = weights_of([Draw(1, 10, 2, 0.9), Draw(1, 10, 2, 0.1), Draw(2, 8, 8, 1)], [1, 1, 8])
    assert whole.of_corpus == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("key", SPECS)
def test_an_item_with_half_the_chance_counts_as_two(key, monkeypatch):
    monkeypatch.setattr(weighting, "STEP", 1.0001)
    spec = SPECS[key]
    spans = tuple(Span(each.key, 0, 3) for each in spec.span_labels[:1])
    one, other = Answer(spec.options[0].key), Answer(spec.options[1].key, spans=spans)

    def parts(units, mark=""):
        found = parts_of(spec, units, ["one two"] * len(units))
        return {part: Counter({k + mark: n for k, n in it.items()}) for part, it in found.items()}

    rare, usual = [[one, other]] * 100, [[one, one]] * 300 + [[other, other]] * 100
    marked = [
        parts(units, weighting.drawn_mark(Draw(1, 10**6, 500, chance)))
        for units, chance in ((rare, 0.0002), (usual, 0.0004))
    ]
    found = measure(
        spec, {part: marked[0].get(part, Counter()) + it for part, it in marked[1].items()}
    )
    doubled = measure(spec, parts(rare * 2 + usual))
    assert found.items == 500
    for ours, theirs in zip(
        *((it, *it.options, *it.span_labels) for it in (found, doubled)), strict=True
    ):
        assert (ours.alpha, ours.raw) == pytest.approx((theirs.alpha, theirs.raw), abs=1e-3)


def test_in_simulated_studies_only_the_weighted_figures_are_true():
    unweighted, weighted = simulation.simulate(simulation.MIXED, 8, 6000, [False, True])
    for name, near in (
        ("alpha", 0.025),
        ("F1", 0.02),
        ("prevalence, rounds", 0.006),
        ("prevalence, a third of heldout too", 0.003),
        ("coverage of heldout", 0.01),
        ("recall in heldout, where k > 0", 0.02),
    ):
        wrong, right = (np.array(each[name], dtype=float) for each in (unweighted, weighted))
        assert (
            abs(np.mean(right[:, 0] - right[:, 1])) < near < abs(np.mean(wrong[:, 0] - wrong[:, 1]))
        )
        assert not right[:, 2].mean() < 0.85
