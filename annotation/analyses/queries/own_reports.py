"""The paper's rule: reported speech whose source is the speaker is counted as a no."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.common.batches import batches
from annotation.labelling.models import Item, State
from annotation.labelling.queries.outcomes import outcomes_of
from annotation.questions.models import PropositionType
from annotation.questions.options import keys_by_name
from annotation.questions.spans import Span

REPORTED_SPEECH, SOURCE = "reported_speech", "source"


def source_label(question: PropositionType) -> str:
    """Its key, if this is the paper's question. Another one's "source" may mean anything."""
    labels = question.spec.span_labels
    if any(each.key == SOURCE for each in labels):
        return SOURCE
    return keys_by_name(labels).get(SOURCE, "") if question.key == REPORTED_SPEECH else ""


class Positive(NamedTuple):
    speaker: str
    text: str
    proposition_id: int
    id: int
    wanted: int
    min_guideline_version: int
    probability: float | None
    machine_option: str
    confidence: float | None
    accepted_under: int | None
    type_id: int


def own_reports(positives: QuerySet[Item], source: str) -> tuple[list[int], list[int]]:
    """The propositions whose source is the speaker's name, and those where that is in dispute."""
    rows = positives.values_list("proposition__speaker", "proposition__text", *Positive._fields[2:])
    # A source is part of the text, so most items are ruled out without reading their spans.
    likely = [Positive(*row) for row in rows if row[0] and row[0].casefold() in row[1].casefold()]
    said = [each for batch in batches(likely) for each in _is_own(batch, source)]
    return [pk for pk, own in said if own == {True}], [pk for pk, own in said if len(own) > 1]


def _is_own(items: list[Positive], source: str) -> Iterator[tuple[int, set[bool]]]:
    """By proposition: what its final spans say, or else what each annotator's do."""
    for item, outcome in zip(items, outcomes_of(items), strict=True):
        is_final = outcome.state == State.FINAL
        answers = [outcome.answer] if is_final else [each.answer for each in outcome.answers]
        marked = [answer.spans for answer in answers if answer.spans]
        yield (
            item.proposition_id,
            {_sources(item, it, source) == {item.speaker.casefold()} for it in marked},
        )


def _sources(item: Positive, spans: tuple[Span, ...], source: str) -> set[str]:
    words = (item.text[start:end] for label, start, end in spans if label == source)
    return {each.strip().casefold() for each in words}
