"""Making items, and putting them in the blind queues. Callers hold the project's lock."""

from django.db import connection
from django.db.models import F, QuerySet

from annotation.actions.settling import settle
from annotation.models import Item, Project, Proposition, Queue, Round, State
from annotation.models.items import RANK_MULTIPLIER, RANK_RANGE
from annotation.queries.projects import active_types


def ensure_items(project: Project, propositions: QuerySet[Proposition]) -> None:
    """Give these propositions a waiting item for each active type that they lack."""
    rows = propositions.order_by().values(proposition_id=F("id"), part=F("split"))
    select, parameters = rows.query.sql_with_params()
    type_ids = ", ".join(str(each.pk) for each in active_types(project)) or "NULL"
    with connection.cursor() as cursor:
        cursor.execute(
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


def queue_blind(
    project: Project, items: QuerySet[Item], queue: Queue, training_round: Round | None = None
) -> None:
    """Offer those of the items that are waiting to any `project.overlap` annotators."""
    items.filter(state=State.WAITING, type__is_retired=False).update(
        queue=queue, round=training_round, wanted=project.overlap
    )
    settle(project.items.filter(state=State.WAITING, queue=queue))
