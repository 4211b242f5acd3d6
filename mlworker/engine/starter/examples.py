"""Reads the starter's examples. A language model wrote and labelled them all.

A line is `FLAGS|text`. N, D, F and R say yes to a question, and `-` to none. A small letter leaves
its question open, on a border where people differ. [Source] and {content} are marked in the text.
"""

from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

import regex

from mlworker.engine.questions import Question
from mlworker.engine.records import Example
from mlworker.engine.words import WORD

FOLDER = Path(__file__).with_name("examples")
REPORT = Question("reported_speech", span_labels=("source", "content"))
QUESTIONS = [Question("normative"), Question("desire"), Question("future"), REPORT]
KEYS = [each.key for each in QUESTIONS]
SPAN = regex.compile(r"\[(?P<source>.+?)\]|\{(?P<content>.+?)\}")
# A shorter text may be a name or a link in any language.
FEWEST_WORDS = 4
KNOWN_WORDS, ENGLISH_TEXTS = 0.5, 0.9


def read_examples() -> list[Example]:
    files = sorted(FOLDER.glob("*.txt"))
    return [_example(line) for file in files for line in file.read_text("utf-8").splitlines()]


def _example(line: str) -> Example:
    flags, marked = line.split("|")
    labels = {key: None if key[0] in flags else key[0].upper() in flags for key in KEYS}
    spans = [
        (found.lastgroup, found.start() - 2 * earlier, found.end() - 2 * earlier - 2)
        for earlier, found in enumerate(SPAN.finditer(marked))
    ]
    return Example(SPAN.sub(lambda found: found[0][1:-1], marked), labels, {REPORT.key: spans})


def are_english(texts: Iterable[str]) -> bool:
    """Whether nearly all are mostly in words that the examples use."""
    known, by_text = _vocabulary(), (_words(text) for text in texts)
    shares = [sum(word in known for word in it) / len(it) for it in by_text if _can_tell(it)]
    return sum(share >= KNOWN_WORDS for share in shares) >= ENGLISH_TEXTS * len(shares)


def not_english(texts: Collection[str]) -> set[str]:
    """None if nearly all are English: one English text in sixty is mostly names and rare words."""
    return set() if are_english(texts) else {each for each in texts if not are_english([each])}


def _can_tell(words: list[str]) -> bool:
    return len(words) >= FEWEST_WORDS


@cache
def _vocabulary() -> frozenset[str]:
    return frozenset(word for each in read_examples() for word in _words(each.text))


def _words(text: str) -> list[str]:
    return [word for word in WORD.findall(text.casefold().replace("’", "'")) if not word.isdigit()]
