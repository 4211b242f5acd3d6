"""Selecting items so that the index `item_counts` alone can answer."""

from collections.abc import Sequence

from django.db.models import Func, IntegerField, QuerySet, Subquery

from annotation.corpus.models import Split
from annotation.labelling.models import Item, Queue, State
from annotation.projects.models import Project

ALL_SPLITS = (*Split.values, "")
ALL_QUEUES = (*Queue.values, "")


def items_in(
    project: Project | int,
    *,
    splits: Sequence[str] = ALL_SPLITS,
    queues: Sequence[str] = ALL_QUEUES,
    states: Sequence[str] = tuple(State.values),
) -> QuerySet[Item]:
    """Naming every value of the leading columns lets the database seek on the later ones."""
    return Item.stored.filter(project=project, split__in=splits, queue__in=queues, state__in=states)


class _Count(Subquery):
    # What Django puts in its place where no row can match, as in a project with no question.
    empty_result_set_value = 0


def count_of(items: QuerySet[Item]) -> Subquery:
    """A plain COUNT to annotate with. It is several times faster than a GROUP BY."""
    return _Count(items.values(n=Func(template="COUNT(*)", output_field=IntegerField())))
