"""What goes into the engine and what comes out."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

# Called with the share of the current step that is done. If it raises, the step is cancelled.
Progress = Callable[[float], None]

STAND_IN_WEIGHT = 0.25


def ignore_progress(done: float) -> None:
    pass


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a sub-step that fills the given stretch of `progress`."""
    return lambda done: progress(start + (end - start) * done)


class Span(NamedTuple):
    """Code-point offsets, end exclusive."""

    start: int
    end: int


class LabelledSpan(NamedTuple):
    label: str
    start: int
    end: int


@dataclass(frozen=True)
class Text:
    """A text with the cells that annotators see beside it, by column."""

    text: str
    context: Mapping[str, str] = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True)
class Example(Text):
    """A labelled text. A question that `labels` lacks, or maps to None, is not learnt from it.

    Labels and spans go by question. A label is True or False, or the key of an option.
    """

    labels: Mapping[str, bool | str | None]
    spans: Mapping[str, Sequence[tuple[str, int, int]]] = field(default_factory=dict)
    # Written or labelled by a machine. It weighs less than a person's.
    is_stand_in: bool = field(default=False, kw_only=True)
    # By question, where people differed: each label's share of their votes, with True and False as
    # "yes" and "no". It is learnt in place of the label, which still serves folds and figures.
    shares: Mapping[str, Mapping[str, float]] = field(default_factory=dict, kw_only=True)

    @property
    def weight(self) -> float:
        return STAND_IN_WEIGHT if self.is_stand_in else 1.0


def duplicate_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class Score:
    """What the fold models make of one text for one question."""

    # The chance of a yes, or of any option but the default: 1 where there is no default.
    mean: float
    max: float
    # The words that speak most for a yes, or for the likeliest option but the default.
    evidence: tuple[Span, ...]
    # Where the spans would be *if* the answer is yes.
    spans: tuple[LabelledSpan, ...] = ()
    # Only with options: the likeliest, and the chance that it is right or within the tolerance.
    option: str = ""
    confidence: float | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Prediction:
    scores: Mapping[str, Score]


@dataclass(frozen=True)
class OutOfFold:
    """One question's labelled examples, each scored by the fold model that never saw it.

    `mean` and `max` are on the scales of `Score.mean` and `Score.max`, so a k read off either
    carries over to unseen texts. `rows` are positions in the run's list of examples.
    """

    rows: np.ndarray
    labels: np.ndarray  # True for a yes, or for any option but the default
    mean: np.ndarray
    max: np.ndarray
    # These are empty for a question without options. The last three are as in `Score`.
    true_option: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=str))
    option: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=str))
    confidence: np.ndarray = field(default_factory=lambda: np.empty(0))
    probabilities: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # rows x options


@dataclass(frozen=True)
class RawScores:
    """A learner's output for one text, before calibration. A type is a question without options."""

    logits: np.ndarray  # folds x types
    offsets: np.ndarray  # tokens x 2
    evidence: np.ndarray | None  # tokens x types; higher is stronger evidence for the type
    span_logits: np.ndarray | None  # tokens x the columns of the run's markings
