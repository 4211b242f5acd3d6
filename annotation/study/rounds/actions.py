"""Opening and closing the blind work of stage 1."""

import random
from collections.abc import Mapping

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.corpus.models import Derivation, Proposition, Split
from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.labelling.actions.items import (
    ensure_items,
    move_to_split,
    queue_blind,
    unqueue_blind,
    update_rows,
)
from annotation.labelling.models import UNPLACED, Item, Queue, Round
from annotation.labelling.queries.item_counts import items_in
from annotation.labelling.scores.queries import trained_run
from annotation.projects.models import Member, Project
from annotation.questions.queries import active_types
from annotation.study.rounds.pool import (
    MOST_DRAWN,
    is_handed_out,
    undrawn,
    why_not_enriched,
    within_reach,
)
from annotation.study.rounds.queries import answered_here, next_round_number
from annotation.study.splits.queries import stage_one_state

DRAW_ROUND = "draw-round"


@transaction.atomic
def open_round(project: Project, size: int | None = None, *, seen: str = "") -> Round:
    """Queue the next `size` training propositions, or all that are left.

    If none is left, `size` are drawn at random from heldout, until that is handed out.
    """
    project.lock()
    check_seen(seen, stage_one_state(project))
    if size is not None and size < 1:
        raise Refusal("A round needs at least one proposition.")
    waiting = project.items.filter(UNPLACED, split=Split.TRAINING, type__is_retired=False)
    ranks = list(waiting.order_by("rank").values_list("rank", flat=True).distinct()[:size])
    if not ranks:
        return _open_from_heldout(project, size)
    # Training is a random part of the corpus, so all that no round has drawn had one chance.
    pool = max(undrawn(project).count(), len(ranks))
    training_round = project.rounds.create(
        number=next_round_number(project), size=len(ranks), pool=pool
    )
    items = waiting.filter(rank__lte=ranks[-1])
    drawn = Proposition.objects.filter(pk__in=items.values("proposition"), chance=None)
    drawn.update(chance=len(ranks) / pool)
    queue_blind(project, items, Queue.TRAINING, training_round)
    return training_round


@transaction.atomic
def start_enriched_round(
    project: Project, size: int, by: Member | None = None, *, seen: str = ""
) -> Job:
    """A job scores what no round has taken, and draws likely positives more often."""
    project.lock()
    check_seen(seen, stage_one_state(project))
    if project.split_at is None:
        raise Refusal("Rounds start with the split. Split the corpus first.")
    check_reach(project, size)
    if reason := why_not_enriched(project):
        raise Refusal(reason)
    if project.jobs.filter(kind=DRAW_ROUND, status__in=Job.ACTIVE).exists():
        raise Refusal("A round is being drawn already. Wait for it, or cancel it.")
    arguments = {"run": trained_run(project).pk, "size": size, "number": next_round_number(project)}
    return start_job(project, DRAW_ROUND, arguments, by)


def _open_from_heldout(project: Project, size: int | None) -> Round:
    if size is None or not within_reach(project):
        raise Refusal("No training proposition is waiting for a round.")
    check_reach(project, size)
    ids = list(undrawn(project).order_by("id").values_list("id", flat=True))
    drawn = generator_of(project).sample(ids, min(size, len(ids)))
    return open_drawn(project, dict.fromkeys(drawn, len(drawn) / len(ids)), len(ids))


def check_reach(project: Project, size: int) -> None:
    """Refuse a round that cannot reach into heldout."""
    if not 1 <= size <= MOST_DRAWN:
        raise Refusal(f"A round that draws from heldout takes 1 to {MOST_DRAWN:,} propositions.")
    if is_handed_out(project):
        raise Refusal("Heldout has been handed out, so a round can no longer draw from it.")
    if not within_reach(project):
        raise Refusal("No proposition is waiting for a round. Later imports join none.")
    if not active_types(project):
        raise Refusal("This project has no question in use. Add one first.")


def generator_of(project: Project) -> random.Random:
    """The split's seed decides every round."""
    return random.Random(f"round {project.split_seed or 0} {next_round_number(project)}")


def open_drawn(
    project: Project, chances: Mapping[int, float], pool: int, *, is_enriched: bool = False
) -> Round:
    """Takes the chance of each drawn proposition, by its id. The caller holds the lock."""
    _record_earlier_chances(project, pool)
    drawn = Proposition.objects.filter(pk__in=chances)
    from_heldout = list(drawn.filter(split=Split.HELDOUT).values_list("id", flat=True))
    training_round = project.rounds.create(
        number=next_round_number(project),
        size=len(chances),
        pool=pool,
        is_enriched=is_enriched,
        from_heldout=from_heldout,
    )
    move_to_split(from_heldout, Split.TRAINING)
    update_rows(Proposition, ["chance"], [(chance, pk) for pk, chance in chances.items()])
    ensure_items(project, drawn)
    items = Item.objects.filter(proposition__in=chances)
    queue_blind(project, items, Queue.TRAINING, training_round)
    return training_round


def _record_earlier_chances(project: Project, pool: int) -> None:
    """A plain round from an older release, or from a file, has none. `pool` is what they left."""
    for each in project.rounds.filter(is_enriched=False).reverse():
        pool = each.pool or pool + each.size
        project.rounds.filter(pk=each.pk).update(pool=pool)
        items = project.items.filter(split=Split.TRAINING, round=each)
        drawn = Proposition.objects.filter(pk__in=items.values("proposition"), chance=None)
        drawn.update(chance=each.size / pool)


@transaction.atomic
def close_round(project: Project, number: int, *, seen: str = "") -> None:
    """Remove a round that nobody has begun. Its propositions wait for another."""
    project.lock()
    training_round = project.rounds.filter(number=number).first()
    if training_round is None:
        raise Refusal(f"There is no round {number}. It may have been closed already.")
    items = items_in(project, queues=[Queue.TRAINING]).filter(round=training_round)
    if answered_here(items).exists():
        raise Refusal(f"{training_round} cannot be closed: someone has answered in it.")
    check_seen(seen, stage_one_state(project))
    if training_round.is_enriched and project.rounds.filter(number__gt=number).exists():
        raise Refusal(f"Close the later rounds first: their chances rest on round {number}.")
    drawn = Item.stored.filter(project=project, split=Split.TRAINING, round=training_round)
    Proposition.stored.filter(pk__in=drawn.values("proposition")).update(chance=None)
    unqueue_blind(project, items)
    _return_to_heldout(training_round)
    training_round.delete()


def _return_to_heldout(training_round: Round) -> None:
    """Also those that were left out or edited since, or they would be the next round."""
    ids = set(training_round.from_heldout)
    while ids:
        made: set[int] = set()
        for batch in batches(ids):
            Proposition.stored.filter(pk__in=batch).update(split=Split.HELDOUT)
            Item.stored.filter(proposition__in=batch).update(split=Split.HELDOUT)
            # What a merge makes takes its first origin's place, which may be in another round.
            in_a_round = Item.stored.filter(proposition=OuterRef("proposition")).exclude(
                Q(round=None) | Q(round=training_round)
            )
            successors = Derivation.objects.filter(
                ~Exists(in_a_round), origin__in=batch, proposition__split=Split.TRAINING
            )
            made.update(successors.values_list("proposition", flat=True))
        ids = made


@transaction.atomic
def open_eval(project: Project, *, seen: str = "") -> None:
    project.lock()
    check_seen(seen, stage_one_state(project))
    queue_blind(project, project.items.filter(split=Split.EVAL), Queue.EVAL)
