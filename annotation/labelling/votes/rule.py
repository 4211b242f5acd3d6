"""What an item's own answers say under a question's way of voting, and whether to ask for more."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from annotation.labelling.votes.stats import Model
from annotation.questions.spec import Spec

MAJORITY, DAWID_SKENE = "majority", "dawid-skene"
# Chances are compared after rounding, so that the order of a sum breaks no tie.
PLACES = 9


class Workers(NamedTuple):
    """A fitted model, with the keys of its options and each member's place in it."""

    model: Model
    options: list[str]
    places: dict[int | None, int]


@dataclass(frozen=True)
class Voting:
    method: str
    min_confidence: float
    # 0 if no further answer is asked for.
    most_answers: int = 0
    # Called only once an item is in dispute.
    load_workers: Callable[[], Workers | None] = lambda: None

    @cached_property
    def workers(self) -> Workers | None:
        return self.load_workers()

    @property
    def settles_all(self) -> bool:
        return self.min_confidence == 0


class Verdict(NamedTuple):
    method: str
    option: str
    # That the truth is this option or, on a scale, within the tolerance of it.
    confidence: float
    is_tie: bool


def verdict_on(
    spec: Spec, voting: Voting, cast: Sequence[tuple[int | None, str]], text: Callable[[], str]
) -> Verdict | None:
    """`cast` has each member's value. Only an option that someone gave can win.

    A tie is drawn by lot from the text: that favours no option and no place in a file, and falls
    the same way wherever the study is imported.
    """
    chances = _chances(spec, voting, cast)
    given = [key for key in spec.ranks if key in chances and any(key == it for _, it in cast)]
    if not given:
        return None
    strength = {
        key: (round(chances[key], PLACES), round(_near(spec, chances, key), PLACES))
        for key in given
    }
    best = max(strength.values())
    tied = [key for key in given if strength[key] == best]
    if len(tied) > 1 and not voting.settles_all:
        return None
    lot = int.from_bytes(hashlib.sha256(text().encode()).digest()[:8]) if len(tied) > 1 else 0
    return Verdict(voting.method, tied[lot % len(tied)], best[1], len(tied) > 1)


def commonest(spec: Spec, counts: Mapping[str, int], text: str) -> str:
    """What a majority vote that settles every item would choose. Someone has voted."""
    cast = [(None, option) for option in Counter(counts).elements()]
    verdict = verdict_on(spec, Voting(MAJORITY, 0), cast, lambda: text)
    assert verdict is not None
    return verdict.option


def is_in_doubt(spec: Spec, values: Sequence[str], least: int, most: int) -> bool:
    """Until one option leads by `least` answers, as if all had agreed, or cannot be caught.

    It counts heads under either method. Dawid-Skene's own confidence saved no more answers, and
    would open items again at each refit.
    """
    if len(values) >= most:
        return False
    given: dict[str, float] = dict(Counter(each for each in values if each in spec.ranks))
    leads = (
        _near(spec, given, key)
        - max((n for other, n in given.items() if spec.differ(key, other)), default=0)
        for key in given
        if given[key] == max(given.values())
    )
    lead = max(leads, default=0)
    return lead < least and lead <= most - len(values)


def tally(spec: Spec, values: Sequence[str]) -> list[str]:
    """Such as "yes: 5", the commonest first."""
    return [f"{spec.name_of(value)}: {n}" for value, n in Counter(values).most_common()]


def _chances(
    spec: Spec, voting: Voting, cast: Sequence[tuple[int | None, str]]
) -> dict[str, float]:
    sure = [(member, value) for member, value in cast if value in spec.ranks]
    if voting.method == MAJORITY:
        # One yes beside seven unsure answers is not a sure yes.
        return {key: n / len(cast) for key, n in Counter(value for _, value in sure).items()}
    known = voting.workers
    # An option that the model has never met waits for the next fit.
    if not sure or known is None or any(value not in known.options for _, value in sure):
        return {}
    posterior = known.model.posterior(
        [known.places.get(member, -1) for member, _ in sure],
        [known.options.index(value) for _, value in sure],
    )
    return dict(zip(known.options, posterior.tolist(), strict=True))


def _near(spec: Spec, amounts: dict[str, float], option: str) -> float:
    return sum(amount for key, amount in amounts.items() if not spec.differ(key, option))
