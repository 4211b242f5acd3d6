"""Putting enough texts in the pool for the open links."""

from django.db import transaction

from annotation.common.batches import batches
from annotation.corpus.models import Split
from annotation.labelling.actions.items import outdate_counts, settle
from annotation.labelling.models import UNPLACED, Item, Queue, State
from annotation.labelling.queries.item_counts import items_in
from annotation.participants.queries.pool import pool_of
from annotation.projects.models import Project
from annotation.study.rounds.actions import open_round
from annotation.study.rounds.pool import MOST_DRAWN, within_reach
from annotation.study.splits.actions import SplitPlan, split_corpus


@transaction.atomic
def fill_pool(project: Project) -> int:
    """Returns how many texts it added. Only as many as the places can finish: the rest of the
    corpus stays free for later links, and for the machine.
    """
    project.lock()
    project.refresh_from_db()
    before = pool = pool_of(project)
    while pool.missing and _add(project, pool.missing):
        pool = pool_of(project)
    # They may have entered a queue before someone's last rank.
    project.members.update(last_ranks={})
    return pool.texts - before.texts


def _add(project: Project, texts: int) -> bool:
    """From the first source that has any. Each call uses some of its source up."""
    if project.split_at is None:
        # Those with labels from a file go first in a split, and need no answers.
        labelled = project.items.filter(answered__gt=0).values("proposition").distinct().count()
        split_corpus(project, SplitPlan(1, 0, texts + labelled, 0))
        return True
    waiting = project.items.filter(UNPLACED, split=Split.TRAINING, type__is_retired=False)
    if waiting.exists() or within_reach(project):
        open_round(project, min(texts, MOST_DRAWN))
        return True
    return _take_from_shares(project, texts)


def _take_from_shares(project: Project, texts: int) -> bool:
    """Heldout has been handed out: what its owners have not begun becomes anyone's."""
    items = items_in(project, queues=[Queue.ANNOTATE], states=[State.OPEN]).filter(
        owner__isnull=False, held=0, answered=0, audit_place=None, type__is_retired=False
    )
    ranks = list(items.order_by("rank").values_list("rank", flat=True).distinct()[:texts])
    if not ranks:
        return False
    for ids in batches(list(items.filter(rank__lte=ranks[-1]).values_list("id", flat=True))):
        batch = Item.objects.filter(pk__in=ids)
        batch.update(owner=None, wanted=project.overlap)
        settle(batch)
    outdate_counts(project)
    return True
