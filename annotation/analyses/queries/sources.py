"""Where propositions and their labels came from, which decides how they are sampled."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.db.models import Case, When
from numpy.typing import NDArray

from annotation.analyses.queries.arrays import JsonList, corpus_version, ids_in
from annotation.analyses.stats import sampling
from annotation.analyses.stats.sampling import CorpusLayout, Mask
from annotation.corpus.models import Split
from annotation.labelling.models import RANK_MULTIPLIER, RANK_RANGE, Judgment
from annotation.labelling.queries.draws import draws_of
from annotation.projects.models import Project
from annotation.questions.answer import UNSURE


class FileLabels(NamedTuple):
    """A row for each type, and a column for each proposition id."""

    is_given: Mask
    # The file's final label is "unsure". The published corpus has a few of these.
    is_unsure: Mask

    def kinds(self, is_given: Mask) -> NDArray[np.int8]:
        """Takes the propositions that files gave the label in question."""
        kinds = np.full(len(is_given), sampling.NO_LABEL, dtype=np.int8)
        kinds[self.is_given.any(axis=0)] = sampling.OTHER_LABELS
        kinds[is_given] = sampling.THIS_LABEL
        return kinds


def corpus_layout(project: Project, size: int) -> CorpusLayout:
    # Ending stage 1 early moves propositions out of training.
    training = project.propositions.filter(split=Split.TRAINING).count()
    rounds = tuple(project.rounds.values_list("id", "size"))
    return _layout(project, size, (corpus_version(project), project.split_at, training, rounds))


def file_labels(project: Project, type_ids: list[int], size: int) -> FileLabels:
    return _file_labels(project, tuple(type_ids), size, corpus_version(project))


@lru_cache(maxsize=4)
def _layout(project: Project, size: int, version: object) -> CorpusLayout:
    splits, imports = np.full(size, -1), np.zeros(size, dtype=np.int64)
    propositions = project.propositions.filter(pk__lt=size)
    for split, listed in propositions.values_list("split").annotate(ids=JsonList("id")):
        splits[ids_in(listed)] = Split.values.index(split or Split.HELDOUT)
    if project.split_at:
        # A later import also owns the older rows that it kept when theirs was taken back.
        drawn = np.flatnonzero((splits >= 0) & (splits != Split.values.index(Split.HELDOUT)))
        later = propositions.filter(
            corpus_import__created_at__gt=project.split_at, pk__gt=drawn.max(initial=0)
        )
        for pk, listed in later.values_list("corpus_import").annotate(ids=JsonList("id")):
            imports[ids_in(listed)] = pk
    draws = {pk: each for pk, each in draws_of(project).items() if pk < size and splits[pk] >= 0}
    numbers = sorted({each.number for each in draws.values()})
    for pk, each in draws.items():
        splits[pk] = sampling.HELDOUT + 1 + numbers.index(each.number)
    ids, position = np.flatnonzero(splits >= 0), np.arange(size) * RANK_MULTIPLIER % RANK_RANGE
    layout = sampling.layout_of(position / RANK_RANGE, ids, splits[ids], imports[ids])
    return replace(layout, draws=draws)


@lru_cache(maxsize=4)
def _file_labels(
    project: Project, type_ids: tuple[int, ...], size: int, version: object
) -> FileLabels:
    found = FileLabels(*np.zeros((2, len(type_ids), size), dtype=bool))
    imports = [
        each.pk for each in project.imports.only("project", "counts") if each.counts.get("labels")
    ]
    # A sampled item's label is the sample's, even if a file brought it.
    given = Judgment.objects.filter(corpus_import__in=imports, item__sample_chance=None)
    # In one pass and with no GROUP BY, whose sort would cost more than the reading.
    lists = given.aggregate(
        types=JsonList("item__type_id"),
        ids=JsonList("item__proposition_id"),
        unsure=JsonList(Case(When(member=None, value=UNSURE, then=1), default=0)),
    )
    types, ids, unsure = (ids_in(each or "[]") for each in lists.values())
    for row, type_id in enumerate(type_ids):
        fits = (types == type_id) & (ids < size)
        found.is_given[row, ids[fits]] = found.is_unsure[row, ids[fits & (unsure == 1)]] = True
    return found
