"""Every final label of a project, and which of them the analyses count.

Reported speech whose source is the speaker is counted as a no.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from django.core.cache import caches
from django.db.models import Max, QuerySet
from numpy.typing import NDArray

from annotation.analyses.queries.arrays import JsonList, corpus_version, ids_in
from annotation.analyses.queries.kept import is_collecting, recall
from annotation.analyses.queries.own_reports import own_reports, source_label
from annotation.analyses.queries.sources import FileLabels, corpus_layout, file_labels
from annotation.analyses.stats import sampling
from annotation.analyses.stats.sampling import EstimatedBasis
from annotation.common.errors import Refusal
from annotation.labelling.models import Adjudication, Item, Judgment
from annotation.labelling.queries.revisions import Position, basis_of, newest_records
from annotation.projects.models import Project
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types


class Category(NamedTuple):
    """What has a share: a question's yes, or one option of a choice or a scale."""

    name: str
    row: int
    # The rank of the option, which is 1 for a yes.
    rank: int


# In judgments. With more that are newer, reading every label is the faster way.
MOST_NEWER = 20_000


@dataclass(frozen=True)
class FinalLabels:
    """A row for each type, and a column for each proposition id."""

    types: list[PropositionType]
    # The rows that are analysed.
    rows: Sequence[int]
    layout: sampling.CorpusLayout
    from_files: FileLabels
    is_labelled: sampling.Mask
    # The rank of each final option.
    values: NDArray[np.int8]
    # A yes that is counted as a no, because its source is the speaker.
    is_own_report: sampling.Mask
    # By row, where a drawn sample gives the shares: how many propositions it stands for. All
    # labels are then counted, and no share may be taken over them. See `comparisons.with_sample`.
    estimated: Mapping[int, int] = field(default_factory=dict)

    def of_question(self, key: str = "") -> "FinalLabels":
        """By default the yes-or-no questions together, unless only another one has labels."""
        if key:
            rows = [row for row, each in enumerate(self.types) if each.key == key]
            if not rows:
                raise Refusal(f"This project has no question “{key}” in use.")
            return replace(self, rows=rows)
        together = [row for row, each in enumerate(self.types) if each.spec.is_binary]
        views = [together, *([row] for row in range(len(self.types)) if row not in together)]
        labelled = (rows for rows in views if self.is_labelled[rows].any())
        return replace(self, rows=next(labelled, together))

    @cached_property
    def shown(self) -> list[PropositionType]:
        return [self.types[row] for row in self.rows]

    @property
    def is_binary(self) -> bool:
        return all(each.spec.is_binary for each in self.shown)

    @cached_property
    def categories(self) -> dict[str, Category]:
        """By key: the type's, or `KEY:option`."""
        found = {}
        for row, each in zip(self.rows, self.shown, strict=True):
            if each.spec.is_binary:
                found[each.key] = Category(each.name, row, 1)
                continue
            for rank, option in enumerate(each.spec.options):
                found[f"{each.key}:{option.name}"] = Category(option.name, row, rank)
        return found

    @property
    def keys(self) -> list[str]:
        return list(self.categories)

    @cached_property
    def names(self) -> dict[str, str]:
        return {key: each.name for key, each in self.categories.items()}

    @cached_property
    def is_counted(self) -> sampling.Mask:
        """The final labels that are a fair sample. Every share must be taken over these."""
        is_counted = np.zeros_like(self.is_labelled)
        for row, sample in self._samples.items():
            is_counted[row] = sample.is_counted
        return is_counted

    @cached_property
    def has_counted(self) -> sampling.Mask:
        """The propositions that are counted for some type."""
        has_counted: sampling.Mask = np.logical_or.reduce(self.is_counted)
        if self.estimated:
            has_counted[self.layout.ids] = True
        return has_counted

    @cached_property
    def basis_by_type(self) -> dict[str, sampling.Basis]:
        return {
            self.types[row].key: (EstimatedBasis if row in self.estimated else sampling.Basis)(
                self.layout.propositions, _count(self.is_labelled[row]), _count(counted), stands_for
            )
            for row, (counted, stands_for) in self._samples.items()
        }

    @cached_property
    def basis(self) -> dict[str, sampling.Basis]:
        """By category."""
        by_type = self.basis_by_type
        return {key: by_type[self.types[each.row].key] for key, each in self.categories.items()}

    @property
    def basis_lines(self) -> list[str]:
        return sampling.basis_lines(self.basis_by_type, {it.key: it.name for it in self.shown})

    @cached_property
    def _samples(self) -> dict[int, sampling.Sample]:
        samples, files = {}, self.from_files
        for row in self.rows:
            if row in self.estimated:
                samples[row] = sampling.Sample(self.is_labelled[row], self.estimated[row])
                continue
            is_final, kinds = self.is_labelled[row], files.kinds(files.is_given[row])
            kinds[files.is_unsure[row] & ~is_final] = sampling.OUTSIDE
            progress = sampling.progress_of(self.layout, kinds, is_final, self.values[row])
            samples[row] = sampling.sample_propositions(progress, is_final)
        return samples

    @property
    def is_empty(self) -> bool:
        return not self.is_labelled.any()

    @property
    def own_reports(self) -> int:
        return _count(self.is_own_report & self.is_counted)

    @property
    def size(self) -> int:
        return self.values.shape[1]

    def having(self, key: str) -> sampling.Mask:
        """The counted propositions of one category."""
        _, row, rank = self.categories[key]
        is_in: sampling.Mask = (self.values[row] == rank) & self.is_counted[row]
        return is_in

    def tally(self, propositions: sampling.Mask) -> dict[str, tuple[int, int]]:
        """For each category, how many of these propositions have it, and how many are counted."""
        ids = np.flatnonzero(propositions)
        chosen = {row: self.values[row, ids][self.is_counted[row, ids]] for row in self.rows}
        return {
            key: (_count(chosen[row] == rank), len(chosen[row]))
            for key, (_, row, rank) in self.categories.items()
        }


def labels_of(project: Project) -> FinalLabels:
    """Always current. After the first time, only items with newer records are read again."""
    types = active_types(project)
    size = (project.propositions.aggregate(last=Max("id"))["last"] or 0) + 1
    # Taken before the labels, so that whatever changes meanwhile is read again next time.
    type_ids = [each.pk for each in types]
    options = [(list(each.spec.ranks), source_label(each)) for each in types]
    basis = (corpus_version(project), basis_of(project), type_ids, options, size)
    members, newest = newest_records(project)
    sources = corpus_layout(project, size), file_labels(project, type_ids, size)
    cache, key = caches["process"], f"labels-{project.pk}"
    kept_basis, seen, arrays = cache.get(key, (None, None, None))

    def read_all() -> tuple[Position, list[Any]]:
        arrays: Any = [np.zeros((len(types), size), dtype=each) for each in (bool, np.int8, bool)]
        labels = FinalLabels(types, range(len(types)), *sources, *arrays)
        _read(labels, Item.stored.filter(type__in=types, label__isnull=False))
        return newest, arrays

    if kept_basis != basis or is_collecting():
        seen, arrays = recall(project, ("labels", basis), read_all)
    if newest.judgment - seen.judgment > MOST_NEWER:
        seen, arrays = read_all()
    labels = FinalLabels(types, range(len(types)), *sources, *arrays)
    for model, last, end in (
        (Judgment, seen.judgment, newest.judgment),
        (Adjudication, seen.adjudication, newest.adjudication),
    ):
        if end > last:
            newer: Any = model.objects.filter(member__in=members, id__gt=last)
            _read(labels, Item.objects.filter(pk__in=newer.values("item")))
    if not is_collecting():
        cache.set(key, (basis, newest, arrays), timeout=None)
    return labels


def _read(labels: FinalLabels, items: QuerySet[Item]) -> None:
    rows = {each.pk: row for row, each in enumerate(labels.types)}
    # Grouping by the option too takes a sort, which a yes or no does not need.
    by = ["label"] if labels.is_binary else ["label", "option"]
    lists = items.values_list("type", *by).annotate(ids=JsonList("proposition_id"))
    for type_id, label, *option, listed in lists:
        if type_id in rows:
            ids, spec = ids_in(listed), labels.types[rows[type_id]].spec
            cells = rows[type_id], ids[ids < labels.size]
            rank = bool(label) if spec.is_binary else spec.ranks.get(option[0])
            labels.is_labelled[cells] = label is not None and rank is not None
            labels.values[cells], labels.is_own_report[cells] = rank or 0, False
    for each in labels.types:
        if source := source_label(each):
            found = own_reports(items.filter(type=each, label__in=[True]), source)
            own, disputed = (
                (rows[each.pk], np.array([pk for pk in ids if pk < labels.size], dtype=np.int64))
                for ids in found
            )
            labels.values[own], labels.is_own_report[own] = 0, True
            labels.values[disputed] = labels.is_labelled[disputed] = False


def _count(mask: sampling.Mask) -> int:
    return int(np.count_nonzero(mask))
