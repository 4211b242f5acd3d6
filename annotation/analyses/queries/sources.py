"""Where propositions and their labels came from, which decides how they are sampled."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from django.db.models import Case, Count, F, Min, Q, When
from numpy.typing import NDArray

from annotation.analyses.models import Wave
from annotation.analyses.queries.arrays import JsonList, corpus_version, ids_in
from annotation.analyses.queries.kept import kept
from annotation.analyses.stats import sampling
from annotation.analyses.stats.sampling import CorpusLayout, Mask
from annotation.corpus.models import Split
from annotation.labelling.models import RANK_MULTIPLIER, RANK_RANGE, SAMPLED, Judgment
from annotation.labelling.queries.draws import draws_of
from annotation.projects.models import Project
from annotation.projects.queries import from_files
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
    aside = from_files(project).exclude(set_aside_at=None)
    waves = Wave.objects.filter(type__in=type_ids)
    others = (tuple(rows.order_by("id").values_list("id", flat=True)) for rows in (aside, waves))
    return _file_labels(project, tuple(type_ids), size, (corpus_version(project), *others))


def drawn_beside_files(project: Project, type_id: int) -> list[int]:
    """The drawn propositions that belong with those that files have labelled since the draw.

    A draw takes the hard items, so the rest are easy. They are a fair part again beside as large
    a share of the drawn ones.
    """
    since = Wave.objects.filter(type=type_id).aggregate(first=Min("created_at"))["first"]
    if since is None:
        return []
    never_open = Q(corpus_import__created_at__lt=since)
    never_open |= Q(corpus_import=F("item__proposition__corpus_import"))
    given, apart = (
        Judgment.objects.filter(item__type=type_id, item__sample_chance=None)
        .exclude(corpus_import=None)
        .aggregate(
            given=Count("item", distinct=True),
            apart=Count("item", distinct=True, filter=never_open),
        )
        .values()
    )
    drawn = project.items.filter(SAMPLED, type=type_id).values_list("proposition", flat=True)
    if given == apart or not (ids := list(drawn)):
        return []
    share = (given - apart) / max(project.propositions.count() - len(ids) - apart, 1)
    # The same for an id each time, and unrelated to the order of work.
    lots = np.random.default_rng(0).random(max(ids) + 1)
    return [pk for pk in ids if lots[pk] < share]


@kept(in_memory=4)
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


@kept(in_memory=4)
def _file_labels(
    project: Project, type_ids: tuple[int, ...], size: int, version: object
) -> FileLabels:
    found = FileLabels(*np.zeros((2, len(type_ids), size), dtype=bool))
    imports = [
        each.pk for each in project.imports.only("project", "counts") if each.counts.get("labels")
    ]
    given = Judgment.objects.filter(corpus_import__in=imports)
    # In one pass and with no GROUP BY, whose sort would cost more than the reading.
    lists = given.aggregate(
        types=JsonList("item__type_id"),
        ids=JsonList("item__proposition_id"),
        unsure=JsonList(Case(When(member=None, value=UNSURE, then=1), default=0)),
        drawn=JsonList(Case(When(item__sample_chance=None, then=0), default=1)),
    )
    types, ids, unsure, drawn = (ids_in(each or "[]") for each in lists.values())
    for row, type_id in enumerate(type_ids):
        fits = (types == type_id) & (ids < size)
        # A sampled item's label is the sample's, even if a file brought it.
        found.is_given[row, ids[fits & (drawn == 0)]] = True
        found.is_given[row, [pk for pk in drawn_beside_files(project, type_id) if pk < size]] = True
        found.is_unsure[row, ids[fits & (unsure == 1)]] = True
        found.is_unsure[row] &= found.is_given[row]
    return found
