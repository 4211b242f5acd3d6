"""How one machine's answers to one question compare with the people's."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

from annotation.common.agreement import Agreement
from annotation.quality.machines.stats import FEWEST_ITEMS, AltTest, alt_test
from annotation.quality.measures import measure
from annotation.quality.patterns import VALUES, pattern_of
from annotation.questions.answer import Answer
from annotation.questions.spec import Spec

ADVISED_PEOPLE = 3
# Below this share of answers, the items that it skipped could change the result.
MOSTLY_ANSWERED = 0.9
NOT_WEIGHTED = (
    "Some items are from rounds that drew likely positives more often. These figures are not "
    "weighted, so they describe the labelled items and not the corpus, and the people's alpha "
    "can differ from the study's."
)


@dataclass(frozen=True)
class People:
    """What people said to one question, by the id of the proposition."""

    # By member, where two or more gave an option blind.
    blind: Mapping[int, Mapping[int, Answer]]
    finals: Mapping[int, str]
    simulated: frozenset[int] = frozenset()
    # Those of rounds that drew likely positives more often.
    favoured: frozenset[int] = frozenset()


@dataclass(frozen=True)
class AgainstFinals:
    # The final labels, and those of them that the machine answered.
    labels: int
    items: int
    matches: int
    # Of positive against default, where the question has one.
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Comparison:
    # All that it answered, and where it was asked and gave no usable answer.
    answers: int
    unanswered: int
    # Those that two people answered blind, whether or not the machine did.
    blind_items: int
    test: AltTest
    # The test of a machine that always gives the people's commonest answer, which has this name.
    idle_test: AltTest
    commonest: str
    # These four are all on the test's items. The last two are of pairs that both marked spans.
    with_people: Agreement
    among_people: Agreement
    spans_with_people: float | None
    spans_among_people: float | None
    finals: AgainstFinals
    has_simulated: bool
    # Whether some of its items are from a round that drew likely positives more often.
    has_favoured: bool

    def verdict(self, epsilon: float) -> str:
        if self.test.duels:
            return "passes" if self.test.passes(epsilon) else "does not pass"
        if self.test.items:
            return f"not tested: nobody has {FEWEST_ITEMS} of its items"
        return "not tested: no item has its answer and two people's blind ones"

    def cautions(self, epsilon: float) -> list[str]:
        test, tested = self.test, len(self.test.duels)
        of_all = [NOT_WEIGHTED] * self.has_favoured
        if not tested:
            return of_all
        applies = {
            "Some of the annotators are simulated, so this says nothing about people.": (
                self.has_simulated
            ),
            f"Only {'one person was' if tested == 1 else 'two people were'} tested. The test's "
            "authors advise three or more.": tested < ADVISED_PEOPLE,
            f"{test.people - tested:,} of {test.people:,} people have under {FEWEST_ITEMS} items, "
            "and were not tested.": tested < test.people,
            f"It answered {test.items:,} of the people's {self.blind_items:,} items, and the rest "
            "may be harder.": test.items < MOSTLY_ANSWERED * self.blind_items,
            f"Always answering “{self.commonest}” would pass too, so go by alpha and recall.": (
                test.passes(epsilon) and self.idle_test.passes(epsilon)
            ),
        }
        return [words for words, is_so in applies.items() if is_so] + of_all


def compare(spec: Spec, given: Mapping[int, Answer], people: People) -> Comparison:
    """An answer in `given` that has no option is no answer, and never counts as a no."""
    answers = {pk: answer for pk, answer in given.items() if answer.option in spec.ranks}
    shared = [(answers[pk], theirs) for pk, theirs in people.blind.items() if pk in answers]
    items = [(its.option, {pk: it.option for pk, it in theirs.items()}) for its, theirs in shared]
    options = Counter(option for _, theirs in items for option in theirs.values())
    commonest = max(spec.ranks, key=options.__getitem__)
    numbers = dict(zip(spec.ranks, spec.numbers, strict=True)) if spec.numbers else None
    return Comparison(
        answers=len(answers),
        unanswered=len(given) - len(answers),
        blind_items=len(people.blind),
        test=alt_test(items, numbers),
        idle_test=alt_test(((commonest, theirs) for _, theirs in items), numbers),
        commonest=spec.name_of(commonest),
        with_people=_agreement(
            spec, ((its, option) for its, theirs in items for option in theirs.values())
        ),
        among_people=_agreement(spec, (theirs.values() for _, theirs in items)),
        spans_with_people=_spans_agree(
            spec, ((its, each) for its, theirs in shared if its.spans for each in theirs.values())
        ),
        spans_among_people=_spans_agree(
            spec,
            (
                pair
                for its, theirs in shared
                if its.spans
                for pair in combinations(theirs.values(), 2)
            ),
        ),
        finals=_against_finals(spec, answers, people.finals),
        has_simulated=any(not people.simulated.isdisjoint(theirs) for _, theirs in items),
        has_favoured=any(
            pk in people.blind or pk in people.finals for pk in people.favoured & answers.keys()
        ),
    )


def _agreement(spec: Spec, sets: Iterable[Iterable[str]]) -> Agreement:
    return measure(spec, {VALUES: Counter(map(pattern_of, sets))}, details=False, interval=False)


def _spans_agree(spec: Spec, pairs: Iterable[tuple[Answer, Answer]]) -> float | None:
    conflicts = [spec.conflict(one, other) for one, other in pairs if one.spans and other.spans]
    return 1 - sum(conflicts) / len(conflicts) if conflicts else None


def _against_finals(
    spec: Spec, answers: Mapping[int, Answer], finals: Mapping[int, str]
) -> AgainstFinals:
    pairs = Counter((answers[pk].option, final) for pk, final in finals.items() if pk in answers)
    sides: Counter[tuple[bool, bool]] = Counter()
    for (its, final), count in pairs.items() if spec.default else ():
        sides[spec.is_positive(its), spec.is_positive(final)] += count
    found = sides[True, True]
    precision, recall = (
        found / total if (total := found + wrong) else None
        for wrong in (sides[True, False], sides[False, True])
    )
    matches = sum(count for pair, count in pairs.items() if not spec.differ(*pair))
    return AgainstFinals(len(finals), pairs.total(), matches, precision, recall)
