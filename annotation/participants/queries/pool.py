"""The pool: the open items that belong to nobody, in the queues that are read one at a time."""

import math
from dataclasses import dataclass

from django.db.models import Count, F, QuerySet, Sum
from django.db.models.functions import Greatest

from annotation.labelling.models import Item, State
from annotation.labelling.queries.item_counts import items_in
from annotation.labelling.queries.queues import ANNOTATE_QUEUES
from annotation.participants.models import COMPLETED, Status
from annotation.projects.models import Project
from annotation.questions.queries import active_types


@dataclass(frozen=True)
class StudyPool:
    texts: int
    answers_per_item: int
    # In readings, of one text by one person: what it has, and what the open links still take.
    offered: int
    needed: int
    # How many more texts would give every place its quota.
    missing: int


def pool_items(project: Project) -> QuerySet[Item]:
    items = items_in(project, queues=ANNOTATE_QUEUES, states=[State.OPEN])
    return items.filter(owner=None, type__in=active_types(project))


def pool_of(project: Project) -> StudyPool:
    totals = pool_items(project).aggregate(
        items=Count("id"),
        texts=Count("proposition", distinct=True),
        # An item in doubt takes one more than it wanted.
        answers=Sum(Greatest(F("wanted") - F("answered"), 1), default=0),
    )
    offered = totals["answers"] * totals["texts"] // max(totals["items"], 1)
    needed, quota = 0, 1
    for link in project.study_links.filter(is_closed=False):
        people = link.participants
        places = link.places - people.filter(status__in=COMPLETED).count()
        begun = [each.texts for each in people.filter(status=Status.STARTED) if not each.is_away]
        needed += max(places * link.quota - sum(begun), 0)
        quota = max(quota, link.quota)
    # In whole quotas, because nobody reads a text twice.
    missing = math.ceil(max(needed - offered, 0) / (project.overlap * quota)) * quota
    return StudyPool(totals["texts"], project.overlap, offered, needed, missing)
