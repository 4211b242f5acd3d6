"""Opening the blind work of stage 1."""

from django.db import transaction

from annotation.actions.items import queue_blind
from annotation.errors import Refusal
from annotation.models import Project, Queue, Round, Split, State


@transaction.atomic
def open_round(project: Project, size: int | None = None) -> Round:
    """Queue the next `size` training propositions, or all that are left."""
    project.lock()
    if size is not None and size < 1:
        raise Refusal("A round needs at least one proposition.")
    waiting = project.items.filter(
        split=Split.TRAINING, state=State.WAITING, type__is_retired=False
    )
    ranks = list(waiting.order_by("rank").values_list("rank", flat=True).distinct()[:size])
    if not ranks:
        raise Refusal("No training proposition is waiting for a round.")
    training_round = project.rounds.create(number=project.rounds.count() + 1, size=len(ranks))
    queue_blind(project, waiting.filter(rank__lte=ranks[-1]), Queue.TRAINING, training_round)
    return training_round


@transaction.atomic
def open_eval(project: Project) -> None:
    project.lock()
    queue_blind(project, project.items.filter(split=Split.EVAL), Queue.EVAL)
