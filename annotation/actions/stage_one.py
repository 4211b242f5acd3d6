"""Ending stage 1 before the training set is used up."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from annotation.actions.rounds import open_eval
from annotation.actions.splits import move_to_split
from annotation.errors import Refusal
from annotation.models import Item, Project, Split, State


@transaction.atomic
def end_stage_one(project: Project) -> int:
    """Move the training propositions that no round has taken to heldout, and open eval."""
    project.lock()
    taken = Item.objects.filter(proposition=OuterRef("pk")).exclude(state=State.WAITING)
    untouched = project.propositions.filter(~Exists(taken), split=Split.TRAINING)
    ids = list(untouched.values_list("id", flat=True))
    if not ids:
        raise Refusal("No training proposition is waiting for a round, so there is none to move.")
    move_to_split(ids, Split.HELDOUT)
    open_eval(project)
    return len(ids)
