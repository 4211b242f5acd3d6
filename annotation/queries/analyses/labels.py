"""Every final label of a project, as the analyses count it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotation.models import Adjudication, Item, Judgment, Project, PropositionType
from annotation.outcome import derive
from annotation.queries.analyses.arrays import JsonList, Mask, ids_in
from annotation.queries.outcomes import BATCH
from annotation.queries.projects import active_types

ITEM_FIELDS = ("id", "wanted", "min_guideline_version", "probability")
VERDICT_FIELDS = ("id", "item_id", "member_id", "value", "spans", "guideline_version")


@dataclass(frozen=True)
class Labels:
    """A row for each type, and a column for each proposition id."""

    types: list[PropositionType]
    is_labelled: Mask
    is_yes: Mask
    # Reported speech that is counted as a no, because its source is the speaker.
    own_reports: int

    @property
    def keys(self) -> list[str]:
        return [each.key for each in self.types]

    @property
    def names(self) -> dict[str, str]:
        return {each.key: each.name for each in self.types}

    @property
    def is_empty(self) -> bool:
        return not self.is_labelled.any()

    @property
    def size(self) -> int:
        return self.is_yes.shape[1]

    def tally(self, propositions: Mask) -> dict[str, tuple[int, int]]:
        """For each type, how many of these propositions are a yes, and how many are labelled."""
        rows = zip(self.keys, self.is_yes, self.is_labelled, strict=True)
        return {
            key: (_count(yes & propositions), _count(labelled & propositions))
            for key, yes, labelled in rows
        }


def labels_of(project: Project) -> Labels:
    types = active_types(project)
    rows = {each.pk: row for row, each in enumerate(types)}
    final = Item.objects.filter(type__in=types, label__isnull=False)
    lists = final.values_list("type", "label").annotate(ids=JsonList("proposition_id"))
    found = [(rows[type_id], label, ids_in(ids)) for type_id, label, ids in lists]
    size = max((int(ids.max()) for _, _, ids in found), default=0) + 1
    is_labelled, is_yes = np.zeros((2, len(types), size), dtype=bool)
    for row, label, ids in found:
        is_labelled[row, ids], is_yes[row, ids] = True, label
    own_reports = 0
    for each in types:
        if each.has_spans:
            own = [pk for pk in _reported_by_the_speaker(each) if pk < size]
            is_yes[rows[each.pk], own] = False
            own_reports += len(own)
    return Labels(types, is_labelled, is_yes, own_reports)


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def _reported_by_the_speaker(proposition_type: PropositionType) -> list[int]:
    positives = Item.objects.filter(type=proposition_type, label__in=[True], label__isnull=False)
    fields = ("proposition_id", "proposition__speaker", "proposition__text")
    rows = positives.values_list(*ITEM_FIELDS, *fields, named=True)
    # A source is part of the text, so most items are ruled out without reading their spans.
    likely = [
        row
        for row in rows
        if row.proposition__speaker
        and row.proposition__speaker.casefold() in row.proposition__text.casefold()
    ]
    batches = (likely[start : start + BATCH] for start in range(0, len(likely), BATCH))
    return [pk for batch in batches for pk in _with_speaker_as_source(batch)]


def _with_speaker_as_source(items: list[Any]) -> list[int]:
    ids = [item.id for item in items]
    judgments: dict[int, list[Any]] = defaultdict(list)
    answers = Judgment.objects.filter(item_id__in=ids).order_by("id")
    for judgment in answers.values_list(*VERDICT_FIELDS, "is_raised", named=True):
        judgments[judgment.item_id].append(judgment)
    decisions = Adjudication.objects.filter(item_id__in=ids).order_by("id")
    rows: Any = decisions.values_list(*VERDICT_FIELDS, "last_judgment_id", named=True)
    newest = {row.item_id: row for row in rows}
    own = []
    for item in items:
        verdict = derive(item, judgments[item.id], newest.get(item.id)).verdict
        sources = {
            item.proposition__text[span["start"] : span["end"]].strip().casefold()
            for span in (verdict and verdict.spans) or ()
            if span["label"] == "source"
        }
        if sources == {item.proposition__speaker.casefold()}:
            own.append(item.proposition_id)
    return own
