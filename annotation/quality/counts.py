"""The counts behind the quality, rounds and team pages, and what one item adds to them.

Counts add up, so new answers cost only their own items: take away what each item added before,
and add what it adds now.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from operator import attrgetter
from typing import Any, NamedTuple

from annotation.corpus.models import Split
from annotation.labelling.outcome import (
    MACHINE_SAYS_YES_FROM,
    ItemTerms,
    Revision,
    machine_disagrees,
    standing,
)
from annotation.quality.blind import blind_answers, is_blind, own_opinions
from annotation.quality.patterns import pattern_of, patterns_of
from annotation.quality.words import words_outside_common_run
from annotation.questions.answer import UNSURE, WITHDRAWN, Answer
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.spec import Spec

Counts = Counter[tuple[Any, ...]]


class ItemFacts(NamedTuple):
    id: int
    type_id: int
    split: str
    round_id: int | None
    wanted: int
    min_guideline_version: int
    probability: float | None
    machine_option: str
    confidence: float | None
    spec: Spec
    # See `rules_of`.
    rules: str
    # Loaded only where there may be spans to compare.
    text: str
    # The guideline versions that set this item's earlier answers aside, oldest first.
    restarts: Sequence[int]
    # Ends its patterns, if its chance of being drawn matters: see `weighting`.
    mark: str
    # Drawn for the estimates, and not chosen at random for several people. It is a hard one.
    is_only_sampled: bool = False
    # Where items in doubt got more answers, agreement counts only the first so many. The others
    # were asked for because these differed, and would make hard items weigh more.
    unconditional: int | None = None


@dataclass
class RunningCounts:
    """Each table's comment gives its key. Types, members and rounds are ids."""

    # type, the rules that its items were counted by
    rules: Counts = field(default_factory=Counter)
    # type, split, part, pattern: items by their blind answers, as in `patterns`
    votes: Counts = field(default_factory=Counter)
    # type, split: blind answers that were unsure
    unsure: Counts = field(default_factory=Counter)
    # type, member, member, pattern
    pairs: Counts = field(default_factory=Counter)
    # round, type, part, pattern
    rounds: Counts = field(default_factory=Counter)
    # round, type, item: what a round leaves to discuss
    to_discuss: Counts = field(default_factory=Counter)
    # type, "before" or "after", pattern: eval items that the machine has labelled
    corrected: Counts = field(default_factory=Counter)
    # by type: those of them whose disagreement with the machine is not yet decided
    undecided: Counts = field(default_factory=Counter)
    # type, member, queue, whether they differ, whether the person's is positive, the machine's
    machine: Counts = field(default_factory=Counter)
    # type, span label, words of difference: pairs of answers
    spans: Counts = field(default_factory=Counter)
    # type, whether the choice is the same: pairs of answers
    choices: Counts = field(default_factory=Counter)
    # type, member, queue: timed items, and the milliseconds spent on them
    timed: Counts = field(default_factory=Counter)
    milliseconds: Counts = field(default_factory=Counter)
    # type, member, queue: answers that stand
    done: Counts = field(default_factory=Counter)
    # member, queue, the day's ordinal: items first answered on that day
    days: Counts = field(default_factory=Counter)
    # These two also count people who are set aside.
    # type, member, queue, seconds to two significant digits or 0: answers that stand
    paces: Counts = field(default_factory=Counter)
    # type, member, their blind answer, the commonest of the others'
    with_the_rest: Counts = field(default_factory=Counter)

    def to_json(self) -> dict[str, list[list[Any]]]:
        return {name: [[*key, n] for key, n in table.items()] for name, table in vars(self).items()}

    @classmethod
    def from_json(cls, tables: dict[str, list[list[Any]]]) -> "RunningCounts":
        return cls(
            **{
                name: Counter({tuple(row[:-1]): row[-1] for row in rows})
                for name, rows in tables.items()
            }
        )

    def remove(self, other: "RunningCounts") -> None:
        for name, table in vars(self).items():
            # `-=` would walk the whole table.
            for key, count in getattr(other, name).items():
                table[key] -= count
                if table[key] <= 0:
                    del table[key]

    def add(self, item: ItemFacts, history: Sequence[Revision], decision: str) -> None:
        """Count one item. `decision` is the adjudicator's latest value, or empty."""
        self.rules[item.type_id, item.rules] += 1
        self._add_work(item, history)
        current = [row for row in history if row.guideline_version >= item.min_guideline_version]
        answers = own_opinions(current)
        if machine := _machine_option(item):
            spec, is_positive = item.spec, item.spec.is_positive(machine)
            for each in answers:
                if each.value != UNSURE:
                    sides = spec.differ(each.value, machine), spec.is_positive(each.value)
                    self.machine[item.type_id, each.member_id, each.queue, *sides, is_positive] += 1
        if len(history) > 1 and not item.is_only_sampled:
            blind = [each for each in answers if is_blind(each)]
            self._add_agreement(item, blind[: item.unconditional], decision)
        if item.round_id is not None:
            self._add_round(item, blind_passes(item.restarts, history))

    def add_workers(
        self, item: ItemFacts, history: Sequence[Revision], set_aside: Sequence[Revision]
    ) -> None:
        """Each person against the rest, of whom nobody is set aside."""
        for each in standing([*history, *set_aside], item.min_guideline_version):
            seconds = float(f"{each.seconds:.2g}") if each.seconds else 0
            self.paces[item.type_id, each.member_id, each.queue, seconds] += 1
        if len(history) + len(set_aside) < 2:
            return
        counted, others = (_sure_and_blind(item, rows) for rows in (history, set_aside))
        votes = Counter(each.value for each in counted)
        for people, own in ((counted, 1), (others, 0)):
            rest = {it: _commonest(votes - Counter({it: own})) for it in {p.value for p in people}}
            for each in people:
                if theirs := rest[each.value]:
                    self.with_the_rest[item.type_id, each.member_id, each.value, theirs] += 1

    def _add_work(self, item: ItemFacts, history: Sequence[Revision]) -> None:
        """A revision carries the person's total time on the item, so the latest time counts."""
        passes: dict[tuple[int | None, int], Revision] = {}
        for row in history:
            which = (row.member_id, bisect_right(item.restarts, row.guideline_version))
            if which not in passes:
                self.days[row.member_id, row.queue, row.created_at.toordinal()] += 1
            if which not in passes or row.seconds:
                passes[which] = row
        for row in passes.values():
            if row.seconds:
                key = (item.type_id, row.member_id, row.queue)
                self.timed[key] += 1
                self.milliseconds[key] += round(row.seconds * 1000)
        for answer in standing(history, item.min_guideline_version):
            self.done[item.type_id, answer.member_id, answer.queue] += 1

    def _add_agreement(self, item: ItemFacts, blind: Sequence[Revision], decision: str) -> None:
        sure = sorted((each for each in blind if each.value != UNSURE), key=attrgetter("member_id"))
        if len(sure) < len(blind) > 1:
            self.unsure[item.type_id, item.split] += len(blind) - len(sure)
        if len(sure) < 2:
            return
        for part, pattern in patterns_of(item.spec, item.text, sure):
            self.votes[item.type_id, item.split, part, pattern + item.mark] += 1
        people = [(each.member_id, each.value) for each in sure]
        for (first, ours), (second, theirs) in combinations(people, 2):
            self.pairs[item.type_id, first, second, pattern_of((ours, theirs)) + item.mark] += 1
        for pair in combinations([each for each in sure if each.answer.has_details], 2):
            self._add_details(item, *pair)
        if item.split == Split.EVAL and _machine_option(item):
            self._add_corrections(item, [value for _, value in people], decision)

    def _add_details(self, item: ItemFacts, first: Revision, second: Revision) -> None:
        one, other = first.answer, second.answer
        if one.choice and other.choice:
            self.choices[item.type_id, one.choice == other.choice] += 1
        if one.spans and other.spans and not (first.spans_proposed or second.spans_proposed):
            for label in {span.label for span in (*one.spans, *other.spans)}:
                ours, theirs = (_marked(item.text, each, label) for each in (one, other))
                self.spans[item.type_id, label, words_outside_common_run(ours, theirs)] += 1

    def _add_corrections(self, item: ItemFacts, values: list[str], decided: str) -> None:
        """The adjudicator's decision replaces only the answers that the machine contradicted."""
        self.corrected[item.type_id, "before", pattern_of(values)] += 1
        terms = ItemTerms(item.spec, *(getattr(item, name) for name in ItemTerms._fields[1:-1]))
        doubted = {value for value in values if machine_disagrees(terms, value)}
        if decided not in ("", UNSURE, WITHDRAWN):
            values = [decided if value in doubted else value for value in values]
        elif doubted:
            self.undecided[item.type_id,] += 1
        self.corrected[item.type_id, "after", pattern_of(values)] += 1

    def _add_round(self, item: ItemFacts, passes: Sequence[list[Revision]]) -> None:
        """Alpha takes the first pass that two people answered, so that the trend is stable."""
        first = next((each for each in passes if len(each) > 1), [])
        sure = [each for each in first[: item.unconditional] if each.value != UNSURE]
        for part, pattern in patterns_of(item.spec, item.text, sure):
            self.rounds[item.round_id, item.type_id, part, pattern + item.mark] += 1
        answers = pass_to_discuss(passes)
        values = {each.value for each in answers}
        different = combinations({each.answer for each in answers}, 2)
        differ = any(item.spec.conflict(*pair) for pair in different)
        if differ or UNSURE in values or any(each.is_raised for each in answers):
            self.to_discuss[item.round_id, item.type_id, item.id] += 1


def blind_passes(restarts: Sequence[int], history: Sequence[Revision]) -> list[list[Revision]]:
    """An item's blind answers, with a new pass for each time that it was queued again."""
    passes: list[list[Revision]] = [[] for _ in range(len(restarts) + 1)]
    for row in history:
        passes[bisect_right(restarts, row.guideline_version)].append(row)
    return [blind_answers(each) for each in passes]


def pass_to_discuss(passes: Sequence[list[Revision]]) -> list[Revision]:
    """The latest that two people answered, or else the answers that count now."""
    return next((each for each in reversed(passes) if len(each) > 1), passes[-1])


def rules_of(spec: Spec) -> str:
    """All that the counts take from a question: its default, and which options are no dispute."""
    near = [pair for pair in combinations(sorted(spec.ranks), 2) if not spec.differ(*pair)]
    return " ".join([spec.kind, spec.default, *map("~".join, near)])


def _sure_and_blind(item: ItemFacts, history: Sequence[Revision]) -> list[Revision]:
    current = [row for row in history if row.guideline_version >= item.min_guideline_version]
    return [each for each in blind_answers(current) if each.value != UNSURE]


def _commonest(votes: Counter[str]) -> str:
    """Empty for a tie."""
    (first, most), (_, next_most) = [*votes.most_common(2), ("", 0), ("", 0)][:2]
    return first if most > next_most else ""


def _machine_option(item: ItemFacts) -> str:
    if item.spec.is_binary and item.probability is not None:
        return YES if item.probability >= MACHINE_SAYS_YES_FROM else NO
    return item.machine_option


def _marked(text: str, answer: Answer, label: str) -> str:
    return " ".join(text[start:end] for its, start, end in sorted(answer.spans) if its == label)
