"""Every final label of a project, as the analyses count it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.cache import cache
from django.db.models import Max, QuerySet

from annotation.models import Adjudication, Item, Judgment, Project, PropositionType
from annotation.queries.analyses.arrays import JsonList, Mask, corpus_version, ids_in
from annotation.queries.analyses.own_reports import own_reports
from annotation.queries.ledger import basis_of, newest_records
from annotation.queries.projects import active_types


@dataclass(frozen=True)
class Labels:
    """A row for each type, and a column for each proposition id."""

    types: list[PropositionType]
    is_labelled: Mask
    is_yes: Mask
    # A yes that is counted as a no, because its source is the speaker.
    is_own_report: Mask

    @property
    def keys(self) -> list[str]:
        return [each.key for each in self.types]

    @property
    def names(self) -> dict[str, str]:
        return {each.key: each.name for each in self.types}

    @property
    def has_any(self) -> Mask:
        """The propositions with a final label for some type."""
        return np.logical_or.reduce(self.is_labelled)

    @property
    def has_all(self) -> Mask:
        return np.logical_and.reduce(self.is_labelled)

    @property
    def is_empty(self) -> bool:
        return not self.is_labelled.any()

    @property
    def own_reports(self) -> int:
        return _count(self.is_own_report)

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
    """Always current. After the first time, only items with newer records are read again."""
    types = active_types(project)
    size = (project.propositions.aggregate(last=Max("id"))["last"] or 0) + 1
    # Taken before the labels, so that whatever changes meanwhile is read again next time.
    basis = (corpus_version(project), basis_of(project), [each.pk for each in types], size)
    members, newest = newest_records(project)
    key = f"labels-{project.pk}"
    kept_basis, seen, arrays = cache.get(key, (None, None, None))
    if kept_basis == basis:
        labels = Labels(types, *arrays)
        for model, last in ((Judgment, seen.judgment), (Adjudication, seen.adjudication)):
            newer: Any = model.objects.filter(member__in=members, id__gt=last)
            _read(labels, Item.objects.filter(pk__in=newer.values("item")))
    else:
        arrays = np.zeros((3, len(types), size), dtype=bool)
        labels = Labels(types, *arrays)
        _read(labels, Item.objects.filter(type__in=types, label__isnull=False))
    cache.set(key, (basis, newest, arrays), timeout=None)
    return labels


def _read(labels: Labels, items: QuerySet[Item]) -> None:
    rows = {each.pk: row for row, each in enumerate(labels.types)}
    lists = items.values_list("type", "label").annotate(ids=JsonList("proposition_id"))
    for type_id, label, listed in lists:
        if type_id in rows:
            ids = ids_in(listed)
            cells = rows[type_id], ids[ids < labels.size]
            labels.is_labelled[cells], labels.is_yes[cells] = label is not None, bool(label)
            labels.is_own_report[cells] = False
    for each in labels.types:
        if each.has_spans:
            own = own_reports(items.filter(type=each, label__in=[True]))
            cells = rows[each.pk], np.array([pk for pk in own if pk < labels.size], dtype=np.int64)
            labels.is_yes[cells], labels.is_own_report[cells] = False, True


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))
