"""Where each type's heldout items are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from annotation.common.prepared import prepared
from annotation.corpus.models import Split
from annotation.labelling.models import Queue, State
from annotation.labelling.queries.item_counts import ALL_QUEUES, count_of, items_in
from annotation.projects.models import Project
from annotation.questions.models import PropositionType

# Propositions that have no split yet count as heldout, which is where they will go.
SPLITS = ("", Split.HELDOUT)
ROUTED = (Queue.ANNOTATE, Queue.REVIEW)


@dataclass(frozen=True)
class QueueCounts:
    open: int
    # Waiting for the adjudicator's yes or no. An agreed yes whose spans are disputed is a yes.
    disputed: int
    yes: int
    no: int

    @property
    def total(self) -> int:
        return self.open + self.disputed + self.yes + self.no


@dataclass(frozen=True)
class Heldout:
    type: PropositionType
    total: int
    annotate: QueueCounts
    review: QueueCounts
    # Labelled by a file, outside the queues.
    imported: int
    # Covered items that nobody sees: they wait for an audit, or have the default answer after one.
    held_back: int = 0
    machine_labels: int = 0

    @property
    def waiting(self) -> int:
        """Not in a queue, whether or not the item has a row yet."""
        elsewhere = self.imported + self.held_back + self.machine_labels
        return self.total - self.annotate.total - self.review.total - elsewhere

    @property
    def unanswered(self) -> int:
        return self.waiting + self.annotate.open + self.review.open


def heldout_by_type(project: Project) -> dict[int, Heldout]:
    counts = {pk: row for pk, *row in _counts(project.pk)}
    total = project.propositions.filter(split__in=SPLITS).count()
    return {
        each.pk: Heldout(each, total, QueueCounts(*row[:4]), QueueCounts(*row[4:8]), *row[8:])
        for each in project.types.filter(is_retired=False)
        if (row := counts.get(each.pk))
    }


@prepared
def _counts(project: int) -> QuerySet[PropositionType, tuple[Any, ...]]:
    def count(queues: Sequence[str], states: Sequence[str], **more: object) -> Subquery:
        items = items_in(project, splits=SPLITS, queues=queues, states=states)
        return count_of(items.filter(type=OuterRef("pk"), **more))

    columns = [
        column
        for queue in ROUTED
        for column in (
            count([queue], [State.OPEN]),
            count([queue], [State.DISPUTED], label=None),
            # `__in`, because a bare boolean column is no equality that an index can seek.
            count([queue], [State.FINAL, State.DISPUTED], label__in=[True]),
            count([queue], [State.FINAL], label__in=[False]),
        )
    ]
    elsewhere = [queue for queue in ALL_QUEUES if queue not in ROUTED]
    columns.append(count(elsewhere, [State.OPEN, State.DISPUTED, State.FINAL]))
    columns.append(count([Queue.REVIEW], [State.WAITING]))
    columns.append(count([Queue.REVIEW], [State.FINAL], label=None))
    types = PropositionType.objects.filter(project=project, is_retired=False)
    return types.values_list("pk", *columns)
