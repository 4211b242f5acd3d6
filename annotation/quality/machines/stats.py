"""The alternative annotator test (Calderon, Reichart and Dror, ACL 2025)."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

from scipy.special import stdtr

# How much worse than a person a machine may be, for being cheaper, by whom it stands in for.
EPSILONS = {0.1: "a crowd", 0.15: "skilled people", 0.2: "experts"}
STRICTEST = min(EPSILONS)
FEWEST_ITEMS = 30
FALSE_DISCOVERY_RATE = 0.05
PASSES_FROM = 0.5

# One item's answers: the machine's, and each person's by their id.
Answers = tuple[str, Mapping[int, str]]


@dataclass(frozen=True)
class Duel:
    """The machine against one person, over that person's items. On the rest, both win."""

    items: int
    only_machine_wins: int
    only_person_wins: int

    @property
    def advantage(self) -> float:
        return 1 - self.only_person_wins / self.items

    def p_value(self, epsilon: float) -> float:
        """Of the one-sided t-test that the mean of (their win - its win) is below epsilon."""
        n, total = self.items, self.only_person_wins - self.only_machine_wins
        squares = self.only_person_wins + self.only_machine_wins
        variance, mean = (n * squares - total**2) / (n * (n - 1)), total / n
        if not variance:
            return float(mean >= epsilon)
        return float(stdtr(n - 1, (mean - epsilon) / math.sqrt(variance / n)))


@dataclass(frozen=True)
class AltTest:
    # Those with the machine's answer and two people's.
    items: int
    # Everyone who answered them, and by id those who answered enough to be tested.
    people: int
    duels: dict[int, Duel]

    @property
    def advantage_probability(self) -> float | None:
        return fmean(each.advantage for each in self.duels.values()) if self.duels else None

    def won(self, epsilon: float) -> set[int]:
        """The people for whom the test rejects, corrected by Benjamini-Yekutieli."""
        ranked = sorted((duel.p_value(epsilon), person) for person, duel in self.duels.items())
        scale = len(ranked) * sum(1 / rank for rank in range(1, len(ranked) + 1))
        below = (n for n, (p, _) in enumerate(ranked, 1) if p <= FALSE_DISCOVERY_RATE * n / scale)
        return {person for _, person in ranked[: max(below, default=0)]}

    def winning_rate(self, epsilon: float) -> float | None:
        return len(self.won(epsilon)) / len(self.duels) if self.duels else None

    def passes(self, epsilon: float) -> bool | None:
        rate = self.winning_rate(epsilon)
        return None if rate is None else rate >= PASSES_FROM


def alt_test(items: Iterable[Answers], numbers: Mapping[str, float] | None = None) -> AltTest:
    """With `numbers` for its options, the question is a scale.

    Someone with too few items is not tested, and still counts among the others.
    """
    kept = 0
    outcomes: dict[int, Counter[int]] = defaultdict(Counter)
    for machine, people in items:
        if len(people) < 2:
            continue
        kept += 1
        votes = Counter(people.values())
        leads = {own: _lead(machine, own, votes, numbers) for own in votes}
        for person, own in people.items():
            outcomes[person][leads[own]] += 1
    duels = {
        person: Duel(counts.total(), counts[1], counts[-1])
        for person, counts in outcomes.items()
        if counts.total() >= FEWEST_ITEMS
    }
    return AltTest(kept, len(outcomes), duels)


def _lead(machine: str, own: str, votes: Counter[str], numbers: Mapping[str, float] | None) -> int:
    """1 if the machine is nearer to the others than the person who said `own`, -1 if further.

    Both face the same others, so sums rank them as a share or a root mean square would.
    """

    def distance(answer: str) -> float:
        others = ((other, count - (other == own)) for other, count in votes.items())
        if numbers is None:
            return sum(count for other, count in others if other != answer)
        return sum(count * (numbers[answer] - numbers[other]) ** 2 for other, count in others)

    its, theirs = distance(machine), distance(own)
    return 0 if math.isclose(its, theirs) else 1 if its < theirs else -1
