"""Choosing speakers and groups and comparing them, and the `seen` state of saved groups."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annotation.analyses.models import Group
from annotation.analyses.queries.columns import (
    GROUP,
    SPEAKER,
    column_of,
    read_column,
    sample_values,
)
from annotation.analyses.queries.labels import FinalLabels
from annotation.analyses.queries.members import (
    MOST_COMPARED,
    ComparedGroups,
    check_size,
    chosen_masks,
    left_out_mask,
)
from annotation.analyses.stats import comparing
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
        return replace(
            comparing.compare_speakers(self.tallies, self.labels.basis), means=self.means
        )

    def of_groups(self) -> comparing.GroupAnalysis:
        return replace(comparing.compare_groups(self.tallies, self.labels.basis), means=self.means)

    @property
    def means(self) -> dict[str, dict[str, Mean]]:
        """By row, and then by the key of each scale."""
        labels = self.labels
        scales = [(row, it) for row in labels.rows if (it := labels.types[row]).spec.numbers]
        return {
            name: {
                scale.key: mean_of(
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
