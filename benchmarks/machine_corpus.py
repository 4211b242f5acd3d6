"""Reads the corpus of Jo et al. (LREC 2020), in its published columns, for the benchmarks."""

import csv
from pathlib import Path

from mlworker.engine import Example, Span

COLUMNS = {
    "normative": "is_normative",
    "desire": "is_desire",
    "future": "is_future",
    "reported_speech": "is_source",
}
TYPES = list(COLUMNS)
ANSWERS = {"yes": True, "no": False}


def read_corpus(path: Path) -> dict[str, Example]:
    """The examples by id."""
    with path.open(encoding="utf-8", newline="") as file:
        return {row["propid"]: _example(row) for row in csv.DictReader(file)}


def _example(row: dict[str, str]) -> Example:
    text = row["text"]
    labels = {key: ANSWERS.get(row[column]) for key, column in COLUMNS.items()}
    if not labels["reported_speech"]:
        return Example(text, labels)
    return Example(text, labels, _find(row["source"], text), _find(row["content"], text))


def _find(part: str, text: str) -> Span | None:
    start = text.find(part)
    return Span(start, start + len(part)) if part and start >= 0 else None
