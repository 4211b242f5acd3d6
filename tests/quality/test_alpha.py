import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.common.agreement import agreement
from annotation.quality.words import words_outside_common_run
from tests.quality.votes import count_votes

WORKED_EXAMPLES = [
    (["0100000010", "1110010000"], 2 / 21),
    (["112243335441", "212223335444"], 155 / 224),
    (["123321412...", "1233224125.3", ".3332342251.", "12332441251."], 113 / 152),
]


@pytest.mark.parametrize(("coders", "expected"), WORKED_EXAMPLES)
def test_alpha_matches_krippendorffs_worked_examples(coders, expected):
    counts = count_votes(zip(*coders, strict=True), "012345")
    assert agreement(counts).alpha == pytest.approx(expected, abs=1e-12)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.sampled_from([None, 0, 1, 2])] * 4), max_size=30))
def test_alpha_matches_an_independent_implementation(units):
    units = [*units, (0, 1, None, None)]
    expected = krippendorff.alpha(np.array(units, dtype=float).T, level_of_measurement="nominal")
    assert agreement(count_votes(units, (0, 1, 2))).alpha == pytest.approx(expected)


def test_alpha_is_undefined_when_everyone_says_no():
    found = agreement(count_votes([(False, False)] * 20))
    assert (found.alpha, found.undefined) == (None, "undefined: no variation")
    assert (found.items, found.raw, found.positive, found.low) == (20, 1.0, None, None)


def test_a_lone_label_is_neither_an_item_nor_variation():
    assert agreement(count_votes([(True, None)])).undefined == "undefined: no item has two labels"
    found = agreement(count_votes([(True, None), (False, False)]))
    assert (found.items, found.undefined) == (1, "undefined: no variation")


def test_full_agreement_on_two_positives_does_not_show_that_alpha_is_high():
    few, many = agreement({(0, 2): 2, (2, 0): 11}), agreement({(0, 2): 200, (2, 0): 1100})
    assert (few.alpha, few.high, many.high) == (1, 1, 1)
    assert few.low < 0.6 < 0.98 < many.low < 1


def test_the_interval_holds_with_a_handful_of_positives():
    votes, shares = [(0, 2), (1, 1), (2, 0)], [0.006, 0.018, 0.976]
    truth = 1 - 0.018 / (2 * 0.015 * 0.985)
    samples = np.random.default_rng(1).multinomial(200, shares, size=300)
    found = [agreement(dict(zip(votes, sample, strict=True))) for sample in samples]
    assert np.mean([it.low <= truth <= it.high for it in found if it.alpha is not None]) >= 0.92


def test_raw_and_positive_agreement_follow_the_two_by_two_table():
    found = agreement({(0, 2): 6, (1, 1): 4, (2, 0): 90})
    assert found.raw == pytest.approx(0.96)
    assert found.positive == pytest.approx(2 * 6 / (2 * 6 + 4))


def test_the_interval_covers_the_true_alpha_about_as_often_as_it_says():
    votes, shares = [(0, 2), (1, 1), (2, 0)], [0.08, 0.05, 0.87]
    truth = 1 - 0.05 / (2 * 0.105 * 0.895)
    samples = np.random.default_rng(1).multinomial(400, shares, size=300)
    found = [agreement(dict(zip(votes, sample, strict=True))) for sample in samples]
    assert 0.91 <= np.mean([each.low <= truth <= each.high for each in found]) <= 0.98


@pytest.mark.parametrize(
    ("first", "second", "outside"),
    [
        ("the fund is empty", "the fund is empty.", 0),
        ("that the fund is empty", "the fund is empty now", 2),
        ("The auditor", "", 2),
        ("a b x c d e", "a b y c d e", 6),
    ],
)
def test_spans_differ_by_the_words_outside_their_longest_common_run(first, second, outside):
    assert words_outside_common_run(first, second) == outside
