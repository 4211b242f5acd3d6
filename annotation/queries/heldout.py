"""Where each type's heldout items are."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count

from annotation.models import Project, PropositionType, Queue, Split, State
from annotation.queries.projects import active_types


@dataclass(frozen=True)
class Heldout:
    type: PropositionType
    total: int
    # Items by (queue, state, label).
    counts: Counter[tuple[str, str, bool | None]]

    def count(self, queue: str | None = None, state: str | None = None) -> int:
        return sum(
            items
            for (its_queue, its_state, _), items in self.counts.items()
            if queue in (None, its_queue) and state in (None, its_state)
        )

    @property
    def waiting(self) -> int:
        """Not in a queue, whether or not the item has a row yet."""
        return self.total - self.count() + self.count(state=State.WAITING)

    @property
    def to_annotate(self) -> int:
        return self.count(Queue.ANNOTATE, State.OPEN)

    @property
    def to_review(self) -> int:
        return self.count(Queue.REVIEW, State.OPEN)

    @property
    def unanswered(self) -> int:
        return self.waiting + self.count(state=State.OPEN)


def heldout_by_type(project: Project) -> dict[int, Heldout]:
    """Propositions that have no split yet count as heldout, which is where they will go."""
    splits = ["", Split.HELDOUT]
    total = project.propositions.filter(split__in=splits).count()
    by_type = {each.pk: Heldout(each, total, Counter()) for each in active_types(project)}
    # Grouped in the order of the index `item_counts`, so that the database need not sort.
    items = project.items.filter(split__in=splits)
    groups = items.values_list("split", "queue", "state", "type", "label").annotate(Count("id"))
    for _, queue, state, type_id, label, count in groups:
        if type_id in by_type:
            by_type[type_id].counts[queue, state, label] += count
    return by_type
