"""Making and queueing items, and keeping each one's stored state equal to what its records say.

Callers hold the project's lock.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import F, Model, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from annotation.common.batches import batches
from annotation.common.sql import execute
from annotation.corpus.models import Proposition, Split
from annotation.labelling.actions.leases import release
from annotation.labelling.audits.actions import hold_back_again, wake_audits
from annotation.labelling.models import (
    ONLY_SAMPLED,
    RANK_MULTIPLIER,
    RANK_RANGE,
    SAMPLED,
    UNPLACED,
    Assignment,
    Item,
    Queue,
    Round,
    State,
)
from annotation.labelling.outcome import Outcome
from annotation.labelling.queries.free_items import BLIND_QUEUES
from annotation.labelling.queries.outcomes import outcome_batches
from annotation.labelling.votes.fits import refit_soon
from annotation.projects.models import Project
from annotation.questions.queries import active_types

SETTLED_FIELDS = (
    "state",
    "answered",
    "option",
    "label",
    "origin",
    "dispute",
    "guideline_version",
    "unassigned",
)


def ensure_items(
    project: Project, propositions: QuerySet[Proposition], types: Sequence[int] = ()
) -> None:
    """Give these propositions a waiting item for each of the types, by default all in use."""
    rows = propositions.order_by().values(proposition_id=F("id"), part=F("split"))
    select, parameters = rows.query.sql_with_params()
    type_ids = ", ".join(map(str, types or [each.pk for each in active_types(project)])) or "NULL"
    execute(
        f"""
        INSERT INTO annotation_item (project_id, proposition_id, type_id, split, rank)
        SELECT t.project_id, p.proposition_id, t.id, p.part,
               p.proposition_id * {RANK_MULTIPLIER} %% {RANK_RANGE}
        FROM ({select}) p CROSS JOIN annotation_propositiontype t
        WHERE t.id IN ({type_ids}) AND NOT EXISTS (
            SELECT 1 FROM annotation_item i
            WHERE i.proposition_id = p.proposition_id AND i.type_id = t.id
        )
        """,
        parameters,
    )


def move_to_split(ids: Sequence[int], split: Split) -> None:
    """Move propositions, and their items with them."""
    for batch in batches(ids):
        Proposition.objects.filter(pk__in=batch).update(split=split)
        Item.objects.filter(proposition_id__in=batch).update(split=split)


def queue_blind(
    project: Project, items: QuerySet[Item], queue: Queue, training_round: Round | None = None
) -> None:
    """Offer those of the items that are waiting to any `project.overlap` annotators.

    Also those that only the sample has queued: without them, the hardest items would be missing.
    """
    placed = {"queue": queue, "round": training_round, "wanted": project.overlap}
    items = items.filter(type__is_retired=False)
    sampled = list(items.filter(ONLY_SAMPLED).values_list("id", flat=True))
    items.filter(UNPLACED).update(**placed)
    settle(project.items.filter(state=State.WAITING, queue=queue))
    for ids in batches(sampled):
        release(Assignment.objects.filter(item__in=ids))
        settle(Item.objects.filter(pk__in=ids))
        outdate_counts(project)


def unqueue_blind(project: Project, items: QuerySet[Item]) -> None:
    """Undo `queue_blind`. Assignments stay, so that an answer on its way is told why it is late."""
    for ids in batches(list(items.values_list("id", flat=True))):
        release(Assignment.objects.filter(item_id__in=ids))
        batch = Item.objects.filter(pk__in=ids)
        batch.update(queue="", round=None, wanted=0)
        batch.filter(SAMPLED).update(queue=Queue.ANNOTATE, wanted=1)
        settle(batch)
    outdate_counts(project)


def queue_sampled(project: Project, type_id: int, chances: Mapping[int, float]) -> None:
    """Offer the drawn items of one question to anyone, blind. `chances` is by proposition id.

    They lose the machine's opinion: it would hold up exactly the answers that correct it. What is
    in a round or in eval, or has an answer, stays where it is.
    """
    for ids in batches(chances):
        propositions = Proposition.objects.filter(pk__in=ids)
        ensure_items(project, propositions, [type_id])
        items = Item.objects.filter(proposition__in=ids, type=type_id)
        rows = [(chances[of], pk) for pk, of in items.values_list("id", "proposition")]
        update_rows(Item, ["sample_chance"], rows)
        items.update(owner=None)
        unanswered = items.filter(answered=0).exclude(queue__in=BLIND_QUEUES)
        _take_from_reviewers(Assignment.objects.filter(item__in=unanswered, queue=Queue.REVIEW))
        unanswered.update(
            is_audit=False, queue=Queue.ANNOTATE, wanted=Greatest("wanted", 1), accepted_under=None
        )
        # An audit tells its items apart by their scores.
        unanswered.filter(audit_place=None).update(
            **dict.fromkeys(("routing", "run", "probability", "confidence")), machine_option=""
        )
        settle(items)


def _take_from_reviewers(assignments: QuerySet[Assignment]) -> None:
    """Their pages preset the machine's answer. They did not skip the item, and may get it blind."""
    release(assignments)
    now = timezone.now()
    assignments.filter(status=Assignment.Status.RELEASED).update(revoked_at=now, lease_until=now)


def unqueue_sampled(items: QuerySet[Item]) -> None:
    """Undo `queue_sampled`. An answer that is on its way is told why it is late."""
    ids = list(items.filter(ONLY_SAMPLED, answered=0).values_list("id", flat=True))
    items.update(sample_chance=None)
    Item.stored.filter(pk__in=ids).update(queue="", wanted=0)
    ids += hold_back_again(items)
    release(Assignment.objects.filter(item__in=ids))
    settle(Item.objects.filter(pk__in=ids))


def apply_outcome(item: Item, outcome: Outcome) -> None:
    """Copy an outcome onto the item's SETTLED_FIELDS, without saving."""
    item.state = outcome.state
    item.answered = len(outcome.answers)
    item.option, item.label = outcome.option, outcome.label
    item.origin = outcome.origin
    item.dispute = outcome.dispute
    item.guideline_version = outcome.guideline_version
    # An item that is in doubt asks for one more at a time.
    missing = max(item.wanted - item.answered, 1) if outcome.state == State.OPEN else 0
    item.unassigned = missing - item.held


def settle(items: QuerySet[Item]) -> None:
    """Derive these items' states again, after a change to their records, queue or probability.

    The caller holds the project's lock.
    """
    for batch in outcome_batches(items):
        save_items([item for item, outcome in batch if moves(item, outcome)], SETTLED_FIELDS)


def moves(item: Item, outcome: Outcome) -> bool:
    """`apply_outcome`, which also says whether that changed the item."""
    before = _settled_values(item)
    apply_outcome(item, outcome)
    return _settled_values(item) != before


def save_items(items: Sequence[Item], fields: Sequence[str]) -> None:
    update_rows(Item, fields, [[getattr(item, each) for each in (*fields, "pk")] for item in items])


def update_rows(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Each row has the columns' values, then its id. `bulk_update` is many times slower."""
    changes = ", ".join(f"{column} = %s" for column in columns)
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", rows)


def _settled_values(item: Item) -> list[str | int | None]:
    return [getattr(item, field) for field in SETTLED_FIELDS]


def outdate_counts(project: Project, *, same_answers: bool = False) -> None:
    """Call when answered items change in any of the columns that `ItemFacts` holds."""
    Project.objects.filter(pk=project.pk).update(item_revision=F("item_revision") + 1)
    if not same_answers:
        refit_soon(project, project.types.exclude(vote_method=""))
    # Not before the change is whole: a half-stored import would move an audit for nothing.
    transaction.on_commit(lambda: wake_audits(project), robust=True)
