"""Which propositions belong to a column's value or to a saved group."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from annotation.analyses.models import Group
from annotation.analyses.queries.columns import column_of, read_column
from annotation.analyses.stats.sampling import Mask
from annotation.common.errors import Refusal
from annotation.projects.models import Project

MOST_COMPARED = 20


@dataclass(frozen=True)
class ComparedGroups:
    """What is compared: some values of one column, then some of the project's groups."""

    column: str
    values: Sequence[str] = ()
    groups: Sequence[str] = ()


def _members_of(project: Project, groups: Iterable[Group], size: int) -> Mask:
    mask = np.zeros(size, dtype=bool)
    for group in groups:
        for name, values in group.members.items():
            mask |= read_column(project, name).having(values, size)
    return mask


def left_out_mask(project: Project, size: int) -> Mask:
    return _members_of(project, project.groups.filter(is_left_out=True), size)


def check_size(choice: ComparedGroups) -> None:
    if len(choice.values) + len(choice.groups) > MOST_COMPARED:
        raise Refusal(f"Compare at most {MOST_COMPARED} speakers or groups at a time.")


def chosen_masks(project: Project, choice: ComparedGroups, size: int) -> dict[str, Mask]:
    check_size(choice)
    column = column_of(project, choice.column)
    groups = {group.name: group for group in project.groups.all()}
    chosen = {}
    for value in choice.values:
        if value not in column.sizes:
            raise Refusal(f"No proposition has “{value}” as its {choice.column}.")
        chosen[value] = column.having([value], size)
    for name in choice.groups:
        if name not in groups:
            raise Refusal(f"There is no group “{name}”.")
        label = f"{name} (group)" if name in choice.values else name
        chosen[label] = _members_of(project, [groups[name]], size)
    return chosen
