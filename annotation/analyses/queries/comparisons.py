"""Choosing speakers and groups and comparing them, and the `seen` state of saved groups."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from annotation.analyses.models import Group, Wave
from annotation.analyses.queries.columns import (
    GROUP,
    SPEAKER,
    column_of,
    read_column,
    sample_values,
)
from annotation.analyses.queries.estimates import Figures, speaker_clusters
from annotation.analyses.queries.groupings import Grouping, grouping_from
from annotation.analyses.queries.labels import FinalLabels
from annotation.analyses.queries.members import (
    MOST_COMPARED,
    ComparedGroups,
    check_size,
    chosen_masks,
    left_out_mask,
)
from annotation.analyses.queries.samples import sample_in
from annotation.analyses.stats import comparing
from annotation.analyses.stats.clusters import speaker_test
from annotation.analyses.stats.means import Mean, mean_of
from annotation.analyses.stats.sampling import Ids, Mask
from annotation.common.errors import Refusal
from annotation.common.seen import State
from annotation.corpus.queries import column_names
from annotation.projects.models import Project

DEFAULT_COMPARED = 8
# Wide tables are not searched to their end for a column to compare by.
COLUMNS_TRIED = 4


@dataclass(frozen=True)
class TypeComparison:
    labels: FinalLabels
    # The propositions of each value or group. None is in two, which chi-squared requires.
    rows: dict[str, Mask]
    left_out: int
    # Propositions that fit more than one row, and are counted in the first.
    overlapping: int

    @cached_property
    def tallies(self) -> comparing.Tallies:
        return {name: self.labels.tally(mask) for name, mask in self.rows.items()}

    def of_speakers(self) -> comparing.SpeakerAnalysis:
        found = comparing.compare_speakers(self.tallies, self.labels.basis, self._estimated)
        return replace(found, means=self.means)

    def of_groups(self) -> comparing.GroupAnalysis:
        basis, gaps = self.labels.basis, dict(self._gaps())
        found = comparing.compare_groups(self.tallies, basis, self._estimated, gaps)
        return replace(found, means=self.means)

    @cached_property
    def _grouping(self) -> Grouping:
        return grouping_from(self.rows, self.labels.size)

    @cached_property
    def _figures(self) -> dict[int, Figures]:
        """By the row of each question that has a drawn sample."""
        return {
            row: Figures.of(sample_in(self.labels, row, as_given=False), self._grouping)
            for row in self.labels.estimated
        }

    @cached_property
    def _estimated(self) -> dict[str, dict[str, comparing.Estimated]]:
        return {
            key: {name: astuple(it)[:3] for name, it in self._figures[row].shares(rank).items()}
            for key, (_, row, rank) in self.labels.categories.items()
            if row in self._figures
        }

    def _gaps(self) -> Iterator[tuple[tuple[str, ...], comparing.Gap]]:
        labels, names = self.labels, list(self.rows)
        if len(names) < 2 or not labels.types:
            return
        ids = np.flatnonzero(self._grouping.by_id >= 0)
        owners, clusters = speaker_clusters(labels.types[0].project, ids, self._grouping.by_id[ids])
        own = [np.flatnonzero(owners == number) for number in range(len(names))]
        for key, (_, row, rank) in labels.categories.items():
            if row in self._figures:
                for it in self._figures[row].differences(rank):
                    yield (
                        (key, it.first, it.second),
                        comparing.Gap(it.speaker_test, it.low, it.high),
                    )
                continue
            is_counted = labels.is_counted[row, ids]
            has_it = is_counted & (labels.values[row, ids] == rank)
            yes = np.bincount(clusters[has_it], minlength=len(owners)).astype(float)
            size = np.bincount(clusters[is_counted], minlength=len(owners))
            speakers = {name: (yes[its], size[its]) for name, its in zip(names, own, strict=True)}
            for one, other in combinations(names, 2):
                yield (key, one, other), comparing.Gap(speaker_test(speakers[one], speakers[other]))

    @property
    def means(self) -> dict[str, dict[str, Mean]]:
        """By row, and then by the key of each scale."""
        labels = self.labels
        scales = [(row, it) for row in labels.rows if (it := labels.types[row]).spec.numbers]
        estimated = {row: self._figures[row].means() for row, _ in scales if row in self._figures}
        return {
            name: {
                scale.key: estimated[row][name]
                if row in estimated
                else mean_of(
                    scale.spec.numbers,
                    [tally[key][0] for key, each in labels.categories.items() if each.row == row],
                )
                for row, scale in scales
            }
            for name, tally in self.tallies.items()
            if scales
        }

    def behind(self, name: str, key: str) -> Ids:
        """The propositions of one cell that are a yes, or have its option."""
        if name not in self.rows or key not in self.labels.keys:
            raise Refusal(f"This comparison has no cell for “{name}” and “{key}”.")
        return np.flatnonzero(self.rows[name] & self.labels.having(key))


def with_sample(labels: FinalLabels) -> FinalLabels:
    """For comparing: a question with an answered sample is estimated, until all is labelled."""
    drawn = set(Wave.objects.filter(type__in=labels.shown).values_list("type", flat=True))
    samples = {
        row: sample_in(labels, row, as_given=False)
        for row in labels.rows
        if labels.types[row].pk in drawn
    }
    estimated = {
        row: len(each.ids) - each.progress.uncovered
        for row, each in samples.items()
        if each.is_answered and each.progress.labelled < len(each.ids)
    }
    return replace(labels, estimated=estimated) if estimated else labels


def speaker_choice(
    project: Project, labels: FinalLabels, speakers: Sequence[str] = (), groups: Sequence[str] = ()
) -> ComparedGroups:
    """With nobody chosen, those who spoke most."""
    if speakers or groups:
        return ComparedGroups(SPEAKER, speakers, groups)
    return _commonest(project, labels, SPEAKER)


def group_choice(
    project: Project,
    labels: FinalLabels,
    column: str | None = None,
    values: Sequence[str] = (),
    groups: Sequence[str] = (),
) -> ComparedGroups:
    """With nothing chosen, the project's groups, or else the first column with a few values."""
    if values or groups:
        return ComparedGroups(column or GROUP, values, groups)
    if column:
        return _commonest(project, labels, column)
    groups = [group.name for group in project.groups.filter(is_left_out=False)]
    if len(groups) > 1:
        return ComparedGroups(GROUP, groups=groups[:MOST_COMPARED])
    for name in column_names(project)[1 : 1 + COLUMNS_TRIED]:
        if len(sample_values(project, name)) > MOST_COMPARED:
            continue
        if name == GROUP and not project.propositions.exclude(group="").exists():
            continue
        if 1 < len(read_column(project, name).sizes) <= MOST_COMPARED:
            return _commonest(project, labels, name)
    return ComparedGroups(GROUP, groups=groups)


def still_there(project: Project, choice: ComparedGroups) -> tuple[ComparedGroups, list[str]]:
    """The part of a choice that still exists, and the names of what is gone."""
    check_size(choice)
    saved = set(project.groups.values_list("name", flat=True))
    groups = [name for name in choice.groups if name in saved]
    gone = [name for name in choice.groups if name not in saved]
    if choice.column not in column_names(project):
        return ComparedGroups(GROUP, groups=groups), [choice.column, *gone]
    known = read_column(project, choice.column).sizes if choice.values else {}
    values = [value for value in choice.values if value in known]
    gone += [value for value in choice.values if value not in known]
    return ComparedGroups(choice.column, values, groups), gone


def _commonest(project: Project, labels: FinalLabels, name: str) -> ComparedGroups:
    """The column's values with the most counted propositions that are not left out."""
    column = column_of(project, name)
    counted = labels.has_counted & ~left_out_mask(project, labels.size)
    return ComparedGroups(name, list(column.among(counted).sizes)[:DEFAULT_COMPARED])


def compare(project: Project, labels: FinalLabels, choice: ComparedGroups) -> TypeComparison:
    chosen = chosen_masks(project, choice, labels.size)
    is_counted = labels.has_counted
    left_out = left_out_mask(project, labels.size) & is_counted
    taken, overlapping = np.zeros((2, labels.size), dtype=bool)
    rows = {}
    for name, mask in chosen.items():
        mask = mask & is_counted & ~left_out
        rows[name] = mask & ~taken
        overlapping |= mask & taken
        taken |= mask
    return TypeComparison(labels, rows, int(left_out.sum()), int(overlapping.sum()))


def group_state(group: Group) -> State:
    return {f"the group “{group.name}”": [group.members, group.is_left_out]}


def groups_state(groups: Iterable[Group]) -> State:
    return {name: value for group in groups for name, value in group_state(group).items()}
