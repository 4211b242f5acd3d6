"""Agreement on a project's blind labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from annotation.ledger import Counts
from annotation.models import Project, Split
from annotation.queries.ledger import current_ledger
from annotation.queries.projects import active_types
from annotation.stats.agreement import Agreement, Votes, agreement

Group = TypeVar("Group", bound=Hashable)


def project_agreement(project: Project, split: Split | None = None) -> dict[str, Agreement]:
    """By type key, over all blind labels or those of one split. Unsure counts as missing."""
    votes = grouped_votes(
        current_ledger(project).votes, lambda type_id, part: (type_id, split in (None, part))
    )
    return {each.key: agreement(votes[each.pk, True]) for each in active_types(project)}


def grouped_votes(table: Counts, group: Callable[..., Group]) -> dict[Any, Counter[Votes]]:
    """Regroup a table whose keys end in votes. `group` is given the rest of each key."""
    groups: dict[Group, Counter[Votes]] = defaultdict(Counter)
    for key, items in table.items():
        groups[group(*key[:-2])][key[-2:]] += items
    return groups
