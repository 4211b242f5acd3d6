"""The statistics of estimates from a sample. benchmarks/estimates.py has the long simulations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom, ttest_ind

from annotation.analyses.stats.clusters import NO_VARIATION, TOO_FEW, speaker_test
from annotation.analyses.stats.estimating import estimate_means, estimate_shares, machine_shares
from annotation.analyses.stats.planning import Planner
from annotation.analyses.stats.waves import UNREACHED, UNSETTLED, Wave, covered, draw_wave
from annotation.common.intervals import clopper_pearson

SIZE = 3000


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def scores(random):
    return random.beta(0.1, 0.6, SIZE)


@pytest.fixture
def truth(random, scores):
    return (random.random(SIZE) < scores).astype(int)


def unlabelled(size=SIZE):
    return np.full(size, UNREACHED)


def answered(random, truth, scores, size=200, groups=None):
    labels = unlabelled(len(truth))
    wave = draw_wave(size, labels, [], random, scores, groups)
    labels[wave.drawn] = truth[wave.drawn]
    return labels, [wave]


def yes(it, group=0):
    return it.low[group, 1], it.value[group, 1], it.high[group, 1]


def test_a_wave_favours_doubt_and_gives_every_open_item_a_chance(random):
    scores = np.tile([0, 0.5, 1, np.nan], 250)
    labels = np.where(np.arange(1000) < 100, 0, UNREACHED)
    first = draw_wave(90, labels, [], random, scores)
    assert len(first.drawn) == 90 and first.frame.min() == 100
    sure_no, unsure, sure_yes, unscored = first.chances[:4]
    assert sure_no == sure_yes == pytest.approx(0.025, rel=1e-3)
    assert unsure == unscored == pytest.approx(0.175, rel=1e-3)
    rest = draw_wave(5000, labels, [first], random, scores)
    assert sorted([*first.drawn, *rest.drawn]) == list(range(100, 1000))
    assert not len(draw_wave(5, labels, [first, rest], random, scores).drawn)


def test_a_later_import_is_bounded_until_a_wave_gives_it_its_share(random, truth):
    labels, waves = answered(random, truth[:2000], None)
    labels = np.append(labels, unlabelled(1000))
    before = estimate_shares(labels, 2, waves)
    assert before.uncovered[0] == 1000 == (~covered(labels, waves)).sum()
    assert before.high[0, 1] - before.low[0, 1] > 1 / 3
    waves.append(draw_wave(110, labels, waves, random))
    assert (waves[1].drawn >= 2000).sum() > 90
    assert estimate_shares(labels, 2, waves).uncovered[0] == 1000
    labels[waves[1].drawn] = truth[waves[1].drawn]
    after = estimate_shares(labels, 2, waves)
    assert after.uncovered[0] == 0 and after.high[0, 1] - after.low[0, 1] < 0.1


def test_small_groups_can_be_favoured(random):
    groups = (np.arange(SIZE) < 300).astype(int)
    wave = draw_wave(100, unlabelled(), [], random, None, groups)
    assert wave.chances[:300].sum() == pytest.approx(30)


def test_one_wave_is_the_mean_score_plus_the_weighted_errors(random, truth, scores):
    labels, [wave] = answered(random, truth, scores)
    errors = ((truth - scores) / wave.chances)[wave.drawn].sum()
    it = estimate_shares(labels, 2, [wave])
    assert it.value[0, 1] == pytest.approx(scores.mean() + errors / SIZE)
    assert it.value.sum() == pytest.approx(1)
    assert it.low[0, 0] == pytest.approx(1 - it.high[0, 1])


def test_with_no_model_the_limits_hold_for_every_share():
    size, drawn = 20_000, 100
    wave = Wave(np.arange(size), np.full(size, drawn / size), np.arange(size) < drawn)
    limits = []
    for hits in range(drawn + 1):
        labels = np.where(wave.is_drawn, np.arange(size) < hits, UNREACHED)
        limits.append(yes(estimate_shares(labels, 2, [wave])))
    low, value, high = np.array(limits).T
    assert value == pytest.approx(np.arange(drawn + 1) / drawn)
    assert (low[12], high[12]) == pytest.approx(clopper_pearson(12, drawn), abs=0.012)
    shares = np.arange(0.01, 0.5, 0.001)[:, None]
    held = binom.pmf(np.arange(drawn + 1), drawn, shares) * ((low <= shares) & (shares <= high))
    assert held.sum(axis=1).min() >= 0.945


def test_retraining_hand_picking_and_half_answering_leave_no_bias(random, truth, scores):
    speakers, results = np.arange(SIZE) // 2, []
    for _ in range(300):
        labels, waves, model = unlabelled(), [], scores / 5
        for done in (150, 75):
            waves.append(draw_wave(150, labels, waves, random, model))
            items = random.permutation(waves[-1].drawn)[:done]
            labels[items] = truth[items]
            model = np.where(labels >= 0, labels, scores)
            if len(waves) == 1:
                labels[(truth == 1) & (random.random(SIZE) < 0.3)] = 1
        total = estimate_shares(labels, 2, waves, speakers).total[:, 1].sum()
        results.append((*yes(estimate_shares(labels, 2, waves)), total / SIZE))
    low, value, high, by_speaker = np.array(results).T
    assert abs(value.mean() - truth.mean()) < 3 * value.std() / np.sqrt(300)
    assert by_speaker.mean() == pytest.approx(truth.mean(), abs=0.006)
    assert np.mean((low <= truth.mean()) & (truth.mean() <= high)) >= 0.945


def test_unsettled_items_are_bounded_both_ways(random, truth, scores):
    labels, waves = answered(random, truth, scores)
    waiting = waves[0].drawn[:20]
    labels[waiting] = UNSETTLED
    it = estimate_shares(labels, 2, waves)
    assert (it.unsettled[0], it.sampled[0]) == (20, 180)
    for label in (0, 1):
        labels[waiting] = label
        low, _, high = yes(estimate_shares(labels, 2, waves))
        assert it.low[0, 1] <= low + 0.002 and high - 0.002 <= it.high[0, 1]


def test_a_group_that_nobody_has_reached_is_not_stood_for(random, truth, scores):
    groups = (np.arange(SIZE) >= 1500).astype(int)
    labels, waves = answered(random, truth, scores)
    whole = estimate_shares(labels, 2, waves, groups)
    labels[1500:] = UNREACHED
    half = estimate_shares(labels, 2, waves, groups)
    assert yes(half) == pytest.approx(yes(whole))
    assert (half.low[1, 1], half.high[1, 1], half.uncovered[1]) == (0, 1, 1500)
    assert half.difference(0, 1).low[1] == pytest.approx(half.low[0, 1] - 1)


def test_a_fully_labelled_corpus_gives_exact_figures(random, truth, scores):
    groups = np.arange(SIZE) % 3 - 1
    for waves in ([], answered(random, truth, scores)[1]):
        it = estimate_shares(truth, 2, waves, groups, 3)
        assert yes(it, 1) == pytest.approx([truth[2::3].mean()] * 3)
        assert it.difference(0, 1).high[1] == pytest.approx(truth[1::3].mean() - truth[2::3].mean())
        assert np.isnan(it.value[2]).all()


def test_a_scales_mean_follows_its_shares(random):
    scores, numbers = random.dirichlet([1, 1, 1], SIZE), [-1, 2, 7]
    labels, waves = answered(random, scores.argmax(axis=1), scores)
    for each in (waves, [replace(waves[0], scores=None)]):
        mean = estimate_means(labels, numbers, each)
        assert mean.value[0, 0] == pytest.approx(
            estimate_shares(labels, 3, each).value[0] @ numbers
        )
        assert -1 < mean.low[0, 0] < mean.value[0, 0] < mean.high[0, 0] < 7
    assert machine_shares(scores)[0] == pytest.approx(scores.mean(axis=0))


@pytest.mark.parametrize("differences", [False, True])
def test_the_planned_labels_give_the_precision(random, truth, scores, differences):
    groups = (np.arange(SIZE) < 600).astype(int)
    labels, waves = answered(random, truth, scores, 100, groups)
    planner = Planner(labels, 2, waves, scores, groups, differences)
    more = planner.labels_for(0.03)
    assert planner.half_width(more) <= 0.03 < planner.half_width(more - 1)
    assert planner.half_width(planner.left) == 0 == planner.labels_for(0.9)
    waves.append(draw_wave(more, labels, waves, random, scores, groups))
    labels[waves[1].drawn] = truth[waves[1].drawn]
    it = estimate_shares(labels, 2, waves, groups)
    it = it.difference(0, 1) if differences else it
    assert (it.high - it.low).max() / 2 == pytest.approx(0.03, rel=0.2)


def test_with_nothing_known_the_planner_takes_the_worst_share():
    planner = Planner(unlabelled(200_000), 2, [])
    assert planner.half_width(0) == 0.5
    assert planner.labels_for(0.05) == pytest.approx(384, rel=0.1)
    assert Planner(np.zeros(9, dtype=int), 2, []).labels_for(0.01) == 0


def test_the_speaker_test_is_welchs_for_equal_speakers():
    first, second, sizes = np.array([10, 30, 22, 41]), np.array([50, 72, 45, 66]), np.full(4, 200)
    it, welch = (
        speaker_test((first, sizes), (second, sizes)),
        ttest_ind(first, second, equal_var=False),
    )
    assert (it.t, it.df, it.p) == pytest.approx((welch.statistic, welch.df, welch.pvalue))
    assert it.p < 0.05 < speaker_test((first, sizes), (second, sizes), (-0.16, -0.4, 0.01)).p
    assert speaker_test((first[:1], sizes[:1]), (second, sizes)).reason == TOO_FEW
    assert speaker_test((0 * first, sizes), (0 * second, sizes)).reason == NO_VARIATION
