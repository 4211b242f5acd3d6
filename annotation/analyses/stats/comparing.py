"""The three analyses of Jo et al. (2020): speakers, groups, and claims by premises."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from annotation.analyses.stats.clusters import SpeakerTest
from annotation.analyses.stats.means import Mean
from annotation.analyses.stats.sampling import Basis

OTHER = "other"
# A proposition's main type is the first of these that it has. A project's own types follow.
PRECEDENCE = ("normative", "desire", "reported_speech", "future")
# The usual rule: below this expected count in any cell, chi-squared's p is only rough.
LEAST_EXPECTED = 5
LEVEL = 0.05

# The paper's figure of claims (rows) by premises (columns).
PAPER_TYPES = ("normative", "future", "desire", "reported_speech", OTHER)
PAPER_Z = (
    (1.59, -0.43, -0.70, -0.37, -0.67),
    (-0.24, 1.70, -0.31, -1.35, -0.78),
    (0.26, 0.07, 1.74, 0.33, -0.74),
    (-0.96, -0.70, -0.59, 1.39, 1.11),
    (-0.65, -0.64, -0.14, 0.00, 1.08),
)

# {speaker or group: {type: (yes, labelled)}}
Tallies = Mapping[str, Mapping[str, tuple[int, int]]]
# A share from a drawn sample, and its limits. `estimated` is {type: {speaker or group: these}}.
Estimated = tuple[float | None, float | None, float | None]


@dataclass(frozen=True)
class TypeShare:
    """One type, or option, among the counted propositions of one speaker or group."""

    yes: int
    labelled: int
    share: float | None
    z: float | None
    # Only from a drawn sample: the 95% interval. `share` is then an estimate, not yes / labelled.
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class ChiSquared:
    """Pearson's test. `corrected_p` is Holm's, over all the tests of the same table."""

    statistic: float
    df: int
    p: float
    corrected_p: float
    labelled: int
    counts_too_small: bool


@dataclass(frozen=True)
class TypeTest:
    type: str
    # None with fewer than two rows to compare, or when every label is the same.
    test: ChiSquared | None


@dataclass(frozen=True)
class PairTest:
    type: str
    first: str
    second: str
    # Whichever has the larger share, however slightly.
    higher: str | None
    # None from a drawn sample too: chi-squared does not hold for weighted counts.
    test: ChiSquared | None
    # The test that allows for speakers, and its p after Holm's correction.
    speaker_test: SpeakerTest | None = None
    speaker_corrected_p: float | None = None
    # Only from a drawn sample: the 95% interval of the first share minus the second.
    low: float | None = None
    high: float | None = None
    # The p that this interval implies, after Holm's correction.
    sample_corrected_p: float | None = None

    @property
    def is_clear(self) -> bool:
        """In this corpus. Whether it holds beyond these speakers is for `speaker_test`."""
        p = self.test.corrected_p if self.test else self.sample_corrected_p
        return p is not None and p < LEVEL

    @property
    def may_be_its_speakers(self) -> bool:
        """Like groups often differ in a corpus, merely by who happens to speak for them."""
        return self.speaker_corrected_p is not None and self.speaker_corrected_p >= LEVEL


class Gap(NamedTuple):
    """What is known of two groups besides their counts."""

    speaker_test: SpeakerTest
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class SpeakerAnalysis:
    shares: dict[str, dict[str, TypeShare]]
    tests: list[TypeTest]
    basis: dict[str, Basis]
    means: dict[str, dict[str, Mean]] = field(default_factory=dict)


@dataclass(frozen=True)
class GroupAnalysis:
    shares: dict[str, dict[str, TypeShare]]
    tests: list[PairTest]
    basis: dict[str, Basis]
    means: dict[str, dict[str, Mean]] = field(default_factory=dict)


@dataclass(frozen=True)
class ClaimsByPremises:
    """Each table is {claim's main type: {premise's main type: value}}."""

    pairs: int
    counts: dict[str, dict[str, int]]
    shares: dict[str, dict[str, float | None]]
    z: dict[str, dict[str, float | None]]
    test: ChiSquared | None
    correlation_with_paper: float | None
    basis: Basis


def compare_speakers(
    tallies: Tallies, basis: dict[str, Basis], estimated: Mapping[str, Mapping[str, Estimated]] = {}
) -> SpeakerAnalysis:
    """`basis` names the types."""
    types = list(basis)
    tests = [None if key in estimated else _test_of(tallies, list(tallies), key) for key in types]
    shares = _shares(tallies, types, estimated)
    return SpeakerAnalysis(shares, list(map(TypeTest, types, _by_table(types, tests))), basis)


def compare_groups(
    tallies: Tallies,
    basis: dict[str, Basis],
    estimated: Mapping[str, Mapping[str, Estimated]] = {},
    gaps: Mapping[tuple[str, ...], Gap] = {},
) -> GroupAnalysis:
    """`gaps` are by type, first group and second group."""
    types = list(basis)
    shares = _shares(tallies, types, estimated)
    pairs = [(key, *names) for key in types for names in combinations(tallies, 2)]
    keys = [key for key, *_ in pairs]
    tests = [None if key in estimated else _test_of(tallies, names, key) for key, *names in pairs]
    by_speaker = holm(keys, [gaps[it].speaker_test.p if it in gaps else None for it in pairs])
    found = []
    for pair, test, p in zip(pairs, _by_table(keys, tests), by_speaker, strict=True):
        key, first, second = pair
        speaker_test, low, high = gaps.get(pair, (None, None, None))
        higher = _higher(shares, key, first, second)
        found.append(PairTest(key, first, second, higher, test, speaker_test, p, low, high))
    from_sample = holm(keys, [_implied_p(each, shares) for each in found])
    found = [replace(it, sample_corrected_p=p) for it, p in zip(found, from_sample, strict=True)]
    return GroupAnalysis(shares, found, basis)


def _implied_p(pair: PairTest, shares: dict[str, dict[str, TypeShare]]) -> float | None:
    """The interval's arm towards 0 is taken for a normal one. If it ends at 0, p is LEVEL."""
    first, second = (shares[name][pair.type].share for name in (pair.first, pair.second))
    if first is None or second is None or pair.low is None or pair.high is None:
        return None
    gap, normal = first - second, NormalDist()
    arm = gap - pair.low if gap > 0 else pair.high - gap
    return 2 * normal.cdf(normal.inv_cdf(LEVEL / 2) * abs(gap) / max(arm, 1e-12))


def in_precedence(types: Sequence[str]) -> list[str]:
    first = [key for key in PRECEDENCE if key in types]
    return [*first, *(key for key in types if key not in first)]


def main_types(is_yes: NDArray[np.bool_], types: Sequence[str]) -> NDArray[np.intp]:
    """From a row for each type, each column's main type as an index into `[*types, OTHER]`."""
    main = np.full(is_yes.shape[1], len(types))
    for key in reversed(in_precedence(types)):
        main[is_yes[types.index(key)]] = types.index(key)
    return main


def claims_by_premises(
    claims: NDArray[np.intp], premises: NDArray[np.intp], keys: Sequence[str], basis: Basis
) -> ClaimsByPremises:
    """Takes the main type, or the option, of each pair's two ends, as an index into `keys`."""
    counts = np.bincount(claims * len(keys) + premises, minlength=len(keys) ** 2)
    counts = counts.reshape(len(keys), len(keys))
    shares = [[int(n) / int(row.sum()) if row.any() else None for n in row] for row in counts]
    z_rows = zip(*(z_scores(column) for column in zip(*shares, strict=True)), strict=True)

    def keyed(rows: Iterable[Iterable[Any]]) -> dict[str, dict[str, Any]]:
        return {key: dict(zip(keys, row, strict=True)) for key, row in zip(keys, rows, strict=True)}

    z, test = keyed(z_rows), chi_squared(counts)
    return ClaimsByPremises(
        len(claims), keyed(counts.tolist()), keyed(shares), z, test, _like_paper(z), basis
    )


def z_scores(values: Sequence[float | None]) -> list[float | None]:
    """By the sample deviation of the values that are known. Undefined if they do not vary."""
    known = [value for value in values if value is not None]
    if len(set(known)) < 2:
        return [None] * len(values)
    mean, deviation = float(np.mean(known)), float(np.std(known, ddof=1))
    return [None if value is None else (value - mean) / deviation for value in values]


def chi_squared(table: ArrayLike) -> ChiSquared | None:
    """With no continuity correction. Empty rows and columns take no part."""
    from scipy.special import chdtrc  # slow to import, and most processes never need it

    counts = np.array(table, dtype=float, ndmin=2)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return None
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    statistic = float(((counts - expected) ** 2 / expected).sum())
    df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    p = float(chdtrc(df, statistic))
    return ChiSquared(statistic, df, p, p, int(counts.sum()), bool(expected.min() < LEAST_EXPECTED))


def corrected(tests: Sequence[ChiSquared | None]) -> list[ChiSquared | None]:
    return _by_table([""] * len(tests), tests)


def _by_table(keys: Sequence[str], tests: Sequence[ChiSquared | None]) -> list[ChiSquared | None]:
    ps = holm(keys, [test.p if test else None for test in tests])
    return [it and replace(it, corrected_p=p or 0.0) for it, p in zip(tests, ps, strict=True)]


def holm(keys: Sequence[str], ps: Sequence[float | None]) -> list[float | None]:
    """Holm's correction, within the yes-or-no types and within each other question's options."""
    tables, result = [key[: key.find(":") + 1] for key in keys], list(ps)
    for table in set(tables):
        ranked = sorted((p, n) for n, p in enumerate(ps) if p is not None and tables[n] == table)
        highest = 0.0
        for rank, (p, index) in enumerate(ranked):
            result[index] = highest = max(highest, min(1.0, p * (len(ranked) - rank)))
    return result


def _test_of(tallies: Tallies, names: Sequence[str], key: str) -> ChiSquared | None:
    rows = [tallies[name][key] for name in names]
    return chi_squared([(yes, labelled - yes) for yes, labelled in rows])


def _shares(
    tallies: Tallies, types: Sequence[str], estimated: Mapping[str, Mapping[str, Estimated]]
) -> dict[str, dict[str, TypeShare]]:
    table: dict[str, dict[str, TypeShare]] = {name: {} for name in tallies}
    for key in types:
        column = [tallies[name][key] for name in tallies]
        shares = [yes / labelled if labelled else None for yes, labelled in column]
        if key in estimated:
            shares = [estimated[key][name][0] for name in tallies]
        for name, tally, share, z in zip(tallies, column, shares, z_scores(shares), strict=True):
            _, low, high = estimated[key][name] if key in estimated else (None, None, None)
            table[name][key] = TypeShare(*tally, share, z, low, high)
    return table


def _higher(shares: dict[str, dict[str, TypeShare]], key: str, one: str, other: str) -> str | None:
    first, second = shares[one][key].share, shares[other][key].share
    if first is None or second is None or first == second:
        return None
    return one if first > second else other


def _like_paper(z: dict[str, dict[str, float | None]]) -> float | None:
    if set(z) != set(PAPER_TYPES):
        return None
    ours = [z[claim][premise] for claim in PAPER_TYPES for premise in PAPER_TYPES]
    if None in ours:
        return None
    return float(np.corrcoef(np.array(ours), np.ravel(PAPER_Z))[0, 1])
