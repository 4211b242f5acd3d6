"""What one worker's counts say, and which workers stand out by more than chance."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from statistics import median

from scipy.special import bdtr

TOO_FAST, ONE_ANSWER = "much too fast", "one answer for everything"
AT_CHANCE, FAILS_CHECKS = "no better than chance", "fails checks"

# For each sign, over all the workers together.
FALSE_DISCOVERIES = 0.05
# Honest workers differ. So a sign takes proof of being past these, and not merely of being low.
FAST_SHARE_OF_TIME = 1 / 3
POOR_SHARE_OF_KAPPA = 0.5
POOR_SHARE_OF_CHECKS = 0.8
NEARLY_ALWAYS = 0.9
ABOVE_CHANCE = 0.01
# The rest are taken to have passed 8 of 10 checks before any, so that a few cannot set the bar.
PRIOR_RIGHT, PRIOR_SEEN = 8, 10
# Fewer people have no usual pace or agreement.
FEWEST_WORKERS = 3

# Items by a worker's answer to one question, and the commonest of the others' answers.
Confusion = Counter[tuple[str, str]]


@dataclass
class Record:
    # Items on which the rest have one commonest answer; on how many the worker gave it; and on
    # how many they would have, had they dealt out the same answers blindly.
    compared: int = 0
    agreed: int = 0
    by_chance: float = 0.0
    # Items on which the rest did not give this worker's favourite answer, and they still did.
    unfitting: int = 0
    insisted: int = 0
    # By queue: items by their seconds.
    seconds: dict[str, Counter[float]] = field(default_factory=dict)
    checks_right: int = 0
    checks_seen: int = 0

    def compare(self, confusion: Confusion, differ: Callable[[str, str], bool]) -> None:
        own, rest = Counter[str](), Counter[str]()
        for (ours, theirs), n in confusion.items():
            own[ours] += n
            rest[theirs] += n
            self.agreed += n * (not differ(ours, theirs))
        self.compared += own.total()
        alike = sum(own[a] * rest[b] for a in own for b in rest if not differ(a, b))
        self.by_chance += alike / own.total()
        ((favourite, _),) = own.most_common(1)
        for theirs in (each for each in rest if differ(favourite, each)):
            self.unfitting += rest[theirs]
            self.insisted += confusion[favourite, theirs]

    @property
    def kappa(self) -> float | None:
        room = self.compared - self.by_chance
        return (self.agreed - self.by_chance) / room if room > 0 else None


def median_of(counts: Counter[float]) -> float | None:
    return median(counts.elements()) if counts else None


def signs(records: Mapping[int, Record]) -> dict[int, list[str]]:
    """What stands out about each worker. Each test is exact, and corrected for their number."""
    found: dict[int, list[str]] = {who: [] for who in records}
    for sign, test in (
        (TOO_FAST, _too_fast),
        (ONE_ANSWER, _one_answer),
        (AT_CHANCE, _at_chance),
        (FAILS_CHECKS, _fails_checks),
    ):
        for who in _discoveries(test(records)):
            if not (sign == AT_CHANCE and ONE_ANSWER in found[who]):
                found[who].append(sign)
    return found


def _discoveries(p_values: Mapping[int, float]) -> list[int]:
    """Benjamini and Hochberg's. `scipy.stats` has it, but is slow to load."""
    ranked = sorted(p_values, key=p_values.__getitem__)
    step = FALSE_DISCOVERIES / (len(ranked) or 1)
    passing = (n for n, who in enumerate(ranked, 1) if p_values[who] <= n * step)
    return ranked[: max(passing, default=0)]


def _too_fast(records: Mapping[int, Record]) -> dict[int, float]:
    """A sign test, against the median worker of the same queue."""
    medians: dict[str, list[float]] = {}
    for record in records.values():
        for queue, counts in record.seconds.items():
            medians.setdefault(queue, []).append(median(counts.elements()))
    limits = {
        queue: FAST_SHARE_OF_TIME * median(some)
        for queue, some in medians.items()
        if len(some) >= FEWEST_WORKERS
    }
    p_values = {}
    for who, record in records.items():
        is_slow = Counter[bool]()
        for queue in record.seconds.keys() & limits.keys():
            for seconds, n in record.seconds[queue].items():
                is_slow[seconds >= limits[queue]] += n
        if is_slow:
            p_values[who] = bdtr(is_slow[True], is_slow.total(), 0.5)
    return p_values


def _one_answer(records: Mapping[int, Record]) -> dict[int, float]:
    """Where nearly every text is a no, saying no nearly always is right. Only the others count."""
    return {
        who: bdtr(it.unfitting - it.insisted, it.unfitting, 0.5)
        if it.insisted >= NEARLY_ALWAYS * it.unfitting
        else 1.0
        for who, it in records.items()
        if it.unfitting
    }


def _at_chance(records: Mapping[int, Record]) -> dict[int, float]:
    """Far below the median worker, and not above chance."""
    kappas = {who: it.kappa for who, it in records.items() if it.kappa is not None}
    if len(kappas) < FEWEST_WORKERS or (usual := median(kappas.values())) <= 0:
        return {}
    p_values = {}
    for who in kappas:
        it = records[who]
        chance = it.by_chance / it.compared
        poor = chance + POOR_SHARE_OF_KAPPA * usual * (1 - chance)
        is_above = bdtr(it.compared - it.agreed, it.compared, 1 - chance) < ABOVE_CHANCE
        p_values[who] = 1.0 if is_above else bdtr(it.agreed, it.compared, poor)
    return p_values


def _fails_checks(records: Mapping[int, Record]) -> dict[int, float]:
    """Against the rest, since some checks are hard for everyone."""
    right = PRIOR_RIGHT + sum(it.checks_right for it in records.values())
    seen = PRIOR_SEEN + sum(it.checks_seen for it in records.values())
    return {
        who: bdtr(
            it.checks_right,
            it.checks_seen,
            POOR_SHARE_OF_CHECKS * (right - it.checks_right) / (seen - it.checks_seen),
        )
        for who, it in records.items()
        if it.checks_seen
    }
