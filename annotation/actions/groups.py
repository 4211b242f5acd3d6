"""Building the groups that the analyses compare."""

from collections.abc import Sequence

from django.db import transaction

from annotation.errors import Refusal
from annotation.models import Group, Project
from annotation.queries.analyses.columns import column_of

MAX_NAME = 100
MAX_GROUPS = 100


@transaction.atomic
def add_to_group(project: Project, name: str, column: str, values: Sequence[str]) -> Group:
    """Add the propositions that have one of these values. The group is made if it is new."""
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise Refusal(f"A group needs a name of 1 to {MAX_NAME} printable characters.")
    if not values:
        raise Refusal(f"Choose at least one {column} for the group.")
    known = column_of(project, column).sizes
    if unknown := [value for value in values if value not in known]:
        raise Refusal(f"No proposition has “{unknown[0]}” as its {column}.")
    project.lock()
    if project.groups.exclude(name=name).count() >= MAX_GROUPS:
        raise Refusal(f"A project takes at most {MAX_GROUPS} groups.")
    group, _ = project.groups.get_or_create(name=name)
    group.members[column] = list(dict.fromkeys([*group.members.get(column, ()), *values]))
    group.save(update_fields=["members"])
    return group


@transaction.atomic
def remove_from_group(group: Group, column: str, value: str) -> None:
    group.project.lock()
    group.refresh_from_db(fields=["members"])
    group.members[column] = [each for each in group.members.get(column, ()) if each != value]
    group.members = {name: values for name, values in group.members.items() if values}
    group.save(update_fields=["members"])


def leave_out(group: Group, is_left_out: bool) -> None:
    group.is_left_out = is_left_out
    group.save(update_fields=["is_left_out"])
