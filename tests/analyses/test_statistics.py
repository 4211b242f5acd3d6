from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from annotation.analyses.stats import comparing
from annotation.analyses.stats.sampling import Basis

TYPES = ["normative", "desire", "future", "reported_speech"]


@given(st.lists(st.tuples(st.integers(1, 500), st.integers(1, 500)), min_size=2, max_size=8))
def test_chi_squared_agrees_with_scipy(table):
    found, expected = comparing.chi_squared(table), stats.chi2_contingency(table, correction=False)
    assert (found.statistic, found.p) == pytest.approx((expected.statistic, expected.pvalue))
    assert found.df == expected.dof
    assert found.counts_too_small == (expected.expected_freq.min() < 5)


@pytest.mark.parametrize("table", [[], [(3, 4)], [(0, 9), (0, 7)], [(2, 5), (0, 0)]])
def test_there_is_no_test_without_variation_or_a_second_row(table):
    assert comparing.chi_squared(table) is None


def test_holms_correction_keeps_the_order_and_skips_missing_tests():
    tests = [
        p and comparing.ChiSquared(1, 1, p, p, 9, False) for p in (0.04, None, 0.01, 0.03, 0.6)
    ]
    found = [each and each.corrected_p for each in comparing.corrected(tests)]
    assert found == pytest.approx([0.09, None, 0.04, 0.09, 0.6])


def test_z_scores_use_the_sample_deviation_of_the_known_values():
    assert comparing.z_scores([1.0, None, 2.0, 3.0]) == [-1, None, 0, 1]
    assert comparing.z_scores([0.1, 0.1, 0.1]) == [None] * 3


@pytest.mark.parametrize(("groups", "is_clear"), [("ab", True), ("abcdef", False)])
def test_a_narrow_finding_from_a_sample_is_not_clear_among_many_pairs(groups, is_clear):
    shares = dict.fromkeys(groups, 0.2) | {"a": 0.31}
    by_speaker = SimpleNamespace(p=None)
    gaps = {
        ("t", a, b): comparing.Gap(by_speaker, (gap := shares[a] - shares[b]) - 0.1, gap + 0.2)
        for a, b in combinations(groups, 2)
    }
    first = comparing.compare_groups(
        {name: {"t": (0, 9)} for name in groups},
        {"t": Basis(200, 200, 200, 200)},
        {"t": {name: (share, 0, 1) for name, share in shares.items()}},
        gaps,
    ).tests[0]
    p = 2 * stats.norm.sf(1.1 * stats.norm.isf(0.025))
    assert first.sample_corrected_p == pytest.approx(p * len(gaps))
    assert (first.higher, first.is_clear) == ("a", is_clear)


def test_a_pair_of_groups_gets_its_direction():
    tallies = {"a": {"t": (10, 100)}, "b": {"t": (30, 100)}, "c": {"t": (0, 0)}}
    tests = comparing.compare_groups(tallies, {"t": Basis(200, 200, 200, 200)}).tests
    assert [(each.first, each.second, each.higher) for each in tests] == [
        ("a", "b", "b"),
        ("a", "c", None),
        ("b", "c", None),
    ]
    assert tests[0].test.statistic == pytest.approx(12.5)


def test_reported_speech_outranks_future_and_a_projects_own_type_comes_last():
    types = ["own", *TYPES]
    having = [types, ["desire", "reported_speech"], ["future", "reported_speech"]]
    having += [["own", "future"], ["own"], []]
    main = comparing.main_types(
        np.array([[key in each for each in having] for key in types]), types
    )
    assert [[*types, "other"][place] for place in main] == [
        *("normative", "desire", "reported_speech", "future", "own", "other")
    ]


def test_a_type_that_is_never_a_claim_has_no_z_scores_and_moves_no_others():
    ends = np.array([[0, 0, 4, 4], [0, 4, 4, 4]])
    found = comparing.claims_by_premises(*ends, [*TYPES, "other"], Basis(4, 4, 4, 4))
    assert set(found.z["desire"].values()) == {None}
    assert found.z["normative"]["normative"] == pytest.approx(2**-0.5)
    assert found.correlation_with_paper is None
