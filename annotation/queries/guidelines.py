"""Reading guidelines: the current one, earlier ones, and what changed between two."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import regex
from django.utils.safestring import SafeString

from annotation.markdown import render_markdown
from annotation.models import Guideline, PropositionType

CONTEXT_LINES = 2
# Comparing words is quadratic, so a longer passage is shown as replaced whole.
MOST_WORDS_COMPARED = 1000


@dataclass(frozen=True)
class Change:
    """A passage of a diff, as (kind, text) pieces. The kinds are same, removed and added."""

    pieces: list[tuple[str, str]]


def current_guideline(proposition_type: PropositionType) -> Guideline:
    return proposition_type.guidelines.get(version=proposition_type.guideline_version)


def guideline_html(proposition_type: PropositionType) -> SafeString:
    return render_markdown(current_guideline(proposition_type).body)


def changes(old: str, new: str) -> list[Change]:
    """The passages that differ, word by word, each with the lines around it."""
    before, after = (f"{text}\n".splitlines(keepends=True) for text in (old, new))
    found = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        pieces = []
        for tag, start, end, new_start, new_end in group:
            was, now = "".join(before[start:end]), "".join(after[new_start:new_end])
            pieces += [("same", was)] if tag == "equal" else _changed_words(was, now)
        found.append(Change([(kind, text) for kind, text in pieces if text]))
    return found


def _changed_words(old: str, new: str) -> list[tuple[str, str]]:
    before, after = (regex.findall(r"\w+ ?|\W", text) for text in (old, new))
    if max(len(before), len(after)) > MOST_WORDS_COMPARED:
        return [("removed", old), ("added", new)]
    pieces = []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        was, now = "".join(before[start:end]), "".join(after[new_start:new_end])
        pieces += [("same", was)] if tag == "equal" else [("removed", was), ("added", now)]
    return pieces
