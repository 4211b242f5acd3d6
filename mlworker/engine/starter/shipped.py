"""The starter's model, as far as it can be read without torch."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from mlworker.engine.markings import Marking, markings_of
from mlworker.engine.questions import Question
from mlworker.engine.recipes import Recipe
from mlworker.engine.records import Example
from mlworker.engine.starter.examples import KEYS, REPORT

FOLDER = Path(__file__).with_name("model")
REFERENCE = "reference.json"
MARKING = Marking(REPORT.key, list(REPORT.span_labels), [], False, True, True, [1.0, 0.0])
# From this many examples with spans, a project's own way of marking them counts.
OWN_MARKING_FROM = 20


@dataclass(frozen=True)
class Reference:
    """How the starter scores one question on real text, which people have labelled."""

    # Platt's slope and intercept, and the Fisher information about them in one text.
    line: list[float]
    information: list[list[float]]
    # What the odds of a yes are multiplied by.
    odds: float
    # The calibrated scores, as a `thresholds.Tally`.
    tally: dict[str, list[float]]


def starts(recipe: Recipe, question: Question) -> bool:
    """Whether the model starts on this question from the starter, and so needs no label."""
    return (
        recipe.has_starter and question.may_start and question.key in KEYS and not question.options
    )


def markings_with(
    started: Sequence[str], questions: Sequence[Question], examples: Sequence[Example]
) -> list[Marking]:
    found = {each.key: each for each in markings_of(questions, examples)}
    labels = next((each.span_labels for each in questions if each.key == REPORT.key), ())
    marked = sum(bool(each.spans.get(REPORT.key)) for each in examples)
    if REPORT.key in started and set(MARKING.labels) <= set(labels) and marked < OWN_MARKING_FROM:
        found[REPORT.key] = MARKING
    return list(found.values())


def weights_file(encoder: int) -> Path:
    return FOLDER / f"encoder-{encoder}.safetensors"


def read_references() -> dict[str, Reference]:
    stored = json.loads((FOLDER / REFERENCE).read_text())
    return {key: Reference(**fields) for key, fields in stored.items()}


def write_references(references: dict[str, Reference]) -> None:
    stored = {key: asdict(each) for key, each in references.items()}
    (FOLDER / REFERENCE).write_text(json.dumps(stored) + "\n")
