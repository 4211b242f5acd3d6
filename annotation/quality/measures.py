"""Every figure on the agreement about one question, from the patterns of its blind answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import repeat

import numpy as np

from annotation.common import agreement as alpha
from annotation.common.agreement import Agreement, Figure, Tally
from annotation.quality.patterns import (
    CHOICES,
    VALUES,
    WORDS,
    Patterns,
    WordTally,
    tally_of,
    word_tallies,
)
from annotation.quality.weighting import ByWeight, by_weight
from annotation.questions.options import Option
from annotation.questions.spec import Spec

MOST_PATTERNS_TO_REMEMBER = 500


@dataclass(frozen=True)
class OptionAgreement(Agreement):
    """On one option against all the others."""

    name: str = ""
    # How often it was chosen.
    answers: int = 0


@dataclass(frozen=True)
class LabelAgreement(Agreement):
    """On which words have one span label."""

    name: str = ""
    words: int = 0
    # Items on which anyone used the label.
    marked: int = 0

    @property
    def f1(self) -> Figure:
        return Figure(self.positive, self.positive_low, self.positive_high)


@dataclass(frozen=True)
class QuestionAgreement(Agreement):
    """Its own alpha is on the options, by the question's metric: for spans, on yes or no."""

    # A scale's interval alpha, and how often two answers are no dispute.
    interval: Agreement | None = None
    within_tolerance: Figure | None = None
    # Of a choice or a scale. The confusion table has each pair of answers from both its sides.
    options: tuple[OptionAgreement, ...] = ()
    confusion: tuple[tuple[int, ...], ...] = ()
    # Of a question with spans.
    span_labels: tuple[LabelAgreement, ...] = ()
    choice: Agreement | None = None


def measure(
    spec: Spec, parts: Mapping[str, Patterns], *, details: bool = True, interval: bool = True
) -> QuestionAgreement:
    """Without `details`, there is nothing on single options, span labels or the choice."""
    parts = parts if details else {VALUES: parts.get(VALUES, {})}
    if sum(map(len, parts.values())) > MOST_PATTERNS_TO_REMEMBER:
        return _measure(spec, parts, details, interval)
    frozen = tuple((part, tuple(sorted(each.items()))) for part, each in sorted(parts.items()))
    return _remembered(spec, frozen, details, interval)


# A finished round or split has the same counts on every visit to a page.
@lru_cache(maxsize=1024)
def _remembered(
    spec: Spec,
    frozen: tuple[tuple[str, tuple[tuple[str, int], ...]], ...],
    details: bool,
    interval: bool,
) -> QuestionAgreement:
    return _measure(spec, {part: dict(each) for part, each in frozen}, details, interval)


def _measure(
    spec: Spec, parts: Mapping[str, Patterns], details: bool, interval: bool
) -> QuestionAgreement:
    weighted = by_weight(parts)
    tally = _tally(weighted.get(VALUES), spec.options)
    if not len(tally.items):
        return QuestionAgreement(metric=spec.metric)
    found = _overall(spec, tally, interval)
    if details and not spec.is_binary:
        found = replace(found, options=_options(spec, tally), confusion=_confusion(tally))
    if details and spec.span_labels:
        groups = weighted.get(WORDS) or {1.0: {}}
        tallies = zip(
            *(word_tallies(each, spec.span_labels) for each in groups.values()), strict=True
        )
        names = [each.name for each in spec.span_labels]
        found = replace(found, span_labels=tuple(map(_label, names, tallies, repeat(list(groups)))))
    if details and spec.choices:
        chosen = _tally(weighted.get(CHOICES), spec.choices)
        choice = _without_positive(alpha.nominal(chosen)) if len(chosen.items) else Agreement()
        found = replace(found, choice=choice)
    return found


def _tally(groups: ByWeight | None, options: Sequence[Option]) -> Tally:
    groups = groups or {1.0: {}}
    tallies = [tally_of(each, options) for each in groups.values()]
    if len(tallies) == 1:
        return tallies[0]
    votes, items = (np.concatenate(each) for each in zip(*(it[:2] for it in tallies), strict=True))
    return Tally(votes, items, np.repeat(list(groups), [len(each.items) for each in tallies]))


def _overall(spec: Spec, tally: Tally, interval: bool) -> QuestionAgreement:
    if not spec.numbers:
        found = alpha.nominal(tally, interval=interval)
        return QuestionAgreement(**vars(found if spec.is_binary else _without_positive(found)))
    is_near = np.array(
        [[not spec.differ(one, other) for one in spec.ranks] for other in spec.ranks]
    )
    ordinal, on_numbers, near = alpha.ordered(tally, spec.numbers, is_near, interval=interval)
    return QuestionAgreement(**vars(ordinal), interval=on_numbers, within_tolerance=near)


def _without_positive(found: Agreement) -> Agreement:
    """Of two options, the second is no yes."""
    return replace(found, positive=None, positive_low=None, positive_high=None)


def _options(spec: Spec, tally: Tally) -> tuple[OptionAgreement, ...]:
    weights = np.ones(len(tally.items)) if tally.weights is None else tally.weights
    # Rows are alike if they have as many answers and the same weight.
    kinds, sized = np.unique(tally.votes.sum(axis=1) + 1j * weights, return_inverse=True)
    found = []
    for option, votes in zip(spec.options, tally.votes.T.astype(int, order="C"), strict=True):
        items = np.bincount(votes * len(kinds) + sized, tally.items).astype(float)
        cells = np.flatnonzero(items)
        chosen, kind = np.divmod(cells, len(kinds))
        pairs = np.column_stack([kinds.real[kind] - chosen, chosen])
        rows = np.lexsort(pairs.T[::-1])
        own = vars(alpha.nominal(Tally(pairs[rows], items[cells[rows]], kinds.imag[kind[rows]])))
        found.append(OptionAgreement(**own, name=option.name, answers=int(votes @ tally.items)))
    return tuple(found)


def _confusion(tally: Tally) -> tuple[tuple[int, ...], ...]:
    weighed = alpha.weighed(tally.votes, tally.items, tally.weights)
    pairs = (weighed.T * tally.items) @ tally.votes
    pairs -= np.diag(tally.items @ weighed)
    return tuple(map(tuple, pairs.round().astype(int).tolist()))


def _label(name: str, tallies: Sequence[WordTally], weights: Sequence[float]) -> LabelAgreement:
    """Takes a tally for each weight."""
    rows, items, words = zip(*tallies, strict=True)
    tally = WordTally(np.concatenate(rows), np.concatenate(items), sum(words))
    if not tally.words:
        return LabelAgreement(name=name)
    is_marked = tally.rows[:, 1] > 0
    # Texts of many lengths make many rows, but a rare label's interval rests on its few marks.
    is_common = bool(is_marked.sum() > alpha.MOST_ROWS_TO_DRAW)
    weighed = alpha.weighed(tally.rows, tally.items, np.repeat(weights, list(map(len, items))))
    marked, unseen = int(tally.items @ is_marked), None
    if marked:  # a mark of the usual length that two people share, and one that they do not
        length = tally.items @ tally.rows[:, 1] / marked / 2
        unseen = length * alpha.nominal_rows(np.array([[0.0, 2.0], [1.0, 1.0]]))
    sums = alpha.sums_of(weighed, tally.items, unseen, may_approximate=is_common)
    found = vars(alpha.from_sums(sums, tally.items))
    return LabelAgreement(**found, name=name, words=tally.words, marked=marked)
