"""Dividing a corpus into training, eval and heldout."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.actions.items import ensure_items
from annotation.actions.rounds import open_eval, open_round
from annotation.batches import batches
from annotation.errors import Refusal
from annotation.models import Item, Project, Proposition, Split, State

MAX_OVERLAP = 50
MAX_SEED = 2**31 - 1


@dataclass(frozen=True)
class SplitPlan:
    training_share: float = 0.3
    eval_share: float = 0.1
    training_cap: int = 1500
    eval_cap: int = 400
    seed: int = 0
    overlap: int = 2
    # With a size, only a first round opens, and eval waits for the final guideline.
    round_size: int | None = None

    def sizes(self, total: int) -> tuple[int, int]:
        """How many propositions go to training and to eval."""
        training = min(round(total * self.training_share), self.training_cap)
        return training, min(round(total * self.eval_share), self.eval_cap, total - training)


@transaction.atomic
def split_corpus(project: Project, plan: SplitPlan) -> None:
    """Split once, and open the blind work. Labelled propositions fill training and eval first."""
    project.lock()
    _check(project, plan)
    training, eval_ids = _draw(project, plan)
    move_to_split(training, Split.TRAINING)
    move_to_split(eval_ids, Split.EVAL)
    project.overlap, project.split_seed, project.split_at = plan.overlap, plan.seed, timezone.now()
    project.save(update_fields=["overlap", "split_seed", "split_at"])
    place_unsplit(project)
    ensure_items(project, project.propositions.filter(split__in=[Split.TRAINING, Split.EVAL]))
    has_round = project.items.filter(split=Split.TRAINING, state=State.WAITING).exists()
    if has_round:
        open_round(project, plan.round_size)
    if plan.round_size is None or not has_round:
        open_eval(project)


@transaction.atomic
def place_unsplit(project: Project) -> None:
    """Put propositions that have no split in heldout.

    In a project that skips stage 1, those that came with labels become its training set. The types
    that their file left out wait for a round.
    """
    project.lock()
    project.refresh_from_db(fields=["split_at"])
    if project.split_at is None:
        move_to_split(list(_labelled(project).values_list("id", flat=True)), Split.TRAINING)
        ensure_items(project, project.propositions.filter(split=Split.TRAINING))
        project.split_at = timezone.now()
        project.save(update_fields=["split_at"])
    project.propositions.filter(split="").update(split=Split.HELDOUT)
    project.items.filter(split="").update(split=Split.HELDOUT)


def move_to_split(ids: Sequence[int], split: Split) -> None:
    """Move propositions, and their items with them. The caller holds the project's lock."""
    for batch in batches(ids):
        Proposition.objects.filter(pk__in=batch).update(split=split)
        Item.objects.filter(proposition_id__in=batch).update(split=split)


def _check(project: Project, plan: SplitPlan) -> None:
    project.refresh_from_db(fields=["split_at"])
    if project.split_at is not None:
        raise Refusal("This corpus is already split. Later imports join heldout.")
    if not project.propositions.exists():
        raise Refusal("There is nothing to split yet. Import a corpus first.")
    if min(plan.training_share, plan.eval_share, plan.training_cap, plan.eval_cap, plan.seed) < 0:
        raise Refusal("Shares, caps and the seed cannot be negative.")
    if not plan.training_share + plan.eval_share <= 1:
        raise Refusal("Training and eval together cannot be more than the whole corpus.")
    if not 1 <= plan.overlap <= MAX_OVERLAP:
        raise Refusal(f"Each item takes from 1 to {MAX_OVERLAP} annotators.")
    if plan.seed > MAX_SEED:
        raise Refusal(f"A seed is at most {MAX_SEED:,}.")


def _draw(project: Project, plan: SplitPlan) -> tuple[list[int], list[int]]:
    generator = random.Random(plan.seed)
    ids = list(project.propositions.order_by("id").values_list("id", flat=True))
    generator.shuffle(ids)
    labelled = set(_labelled(project).values_list("id", flat=True))
    ids.sort(key=lambda each: each not in labelled)
    training_size, eval_size = plan.sizes(len(ids))
    blind = ids[: training_size + eval_size]
    generator.shuffle(blind)
    return blind[:training_size], blind[training_size:]


def _labelled(project: Project) -> QuerySet[Proposition]:
    answered = Item.objects.filter(proposition=OuterRef("pk"), answered__gt=0)
    return project.propositions.filter(Exists(answered))
