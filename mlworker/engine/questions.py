"""What the engine needs to know of a question, and how many labels it takes to learn one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mlworker.engine.records import Example, duplicate_key

MIN_PER_CLASS = 5


@dataclass(frozen=True)
class Question:
    """Without `options` it is answered True or False, and a True may come with spans.

    A spans question's further choice is left to people, so the engine is not told of it.
    """

    key: str
    options: tuple[str, ...] = ()
    default: str = ""
    is_ordered: bool = False
    # Of ordered options: how many steps from the truth still count as right.
    tolerance: int = 0
    span_labels: tuple[str, ...] = ()
    # False keeps the starter out, though it knows a question of this key.
    may_start: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "options", tuple(self.options))
        object.__setattr__(self, "span_labels", tuple(self.span_labels))

    def ranks(self, examples: Sequence[Example]) -> np.ndarray:
        """The position of each example's option, or -1 where it has none."""
        ranks: dict[object, int] = {option: rank for rank, option in enumerate(self.options)}
        return np.array([ranks.get(each.labels.get(self.key), -1) for each in examples], dtype=int)

    def targets(self, examples: Sequence[Example]) -> np.ndarray:
        """What is learnt: examples x options of shares, all 0 where there is no label."""
        targets = (self.ranks(examples)[:, None] == np.arange(len(self.options))).astype(np.float32)
        for row, example in enumerate(examples):
            if shares := example.shares.get(self.key):
                targets[row] = [shares.get(option, 0) for option in self.options]
        return targets


def as_questions(given: Sequence[str | Question]) -> list[Question]:
    """A bare key stands for a yes-no question."""
    return [Question(each) if isinstance(each, str) else each for each in given]


def has_enough(counts: Mapping[str, int], default: str = "", has_spans: bool = False) -> bool:
    """Whether the default, or else the commonest option, and all others together have enough.

    Any other option may be rare or absent. Spans are learnt from the yeses alone, since in a corpus
    of arguments every text may have a claim.
    """
    if has_spans:
        return counts.get("yes", 0) >= MIN_PER_CLASS
    usual = counts.get(default, 0) if default else max(counts.values(), default=0)
    return min(usual, sum(counts.values()) - usual) >= MIN_PER_CLASS


def can_learn(question: Question, examples: Sequence[Example]) -> bool:
    counts = distinct_counts(question, examples)
    return has_enough(counts, question.default, bool(question.span_labels))


def calibrating(question: Question, examples: Sequence[Example]) -> np.ndarray:
    """Which examples set the scale of p. Stand-ins are too easy, so people's do once they can."""
    own = [each for each in examples if not each.is_stand_in]
    suffice = has_enough(distinct_counts(question, own), question.default)
    return np.array([not (suffice and each.is_stand_in) for each in examples], dtype=bool)


def distinct_counts(question: Question, examples: Sequence[Example]) -> Counter[str]:
    """How many different texts have each option, or yes and no."""
    labelled = {(each.labels.get(question.key), duplicate_key(each.text)) for each in examples}
    labels = (label for label, _ in labelled if label is not None)
    return Counter(str(it) if question.options else "yes" if it else "no" for it in labels)
