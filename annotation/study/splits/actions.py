"""Dividing a corpus into training, eval and heldout, and ending stage 1 early."""

import random
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.analyses.keeping import keep_readings
from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.corpus.models import Proposition, Split
from annotation.labelling.actions.items import ensure_items, move_to_split, unqueue_blind
from annotation.labelling.models import UNPLACED, Item
from annotation.labelling.queries.free_items import BLIND_QUEUES
from annotation.labelling.queries.item_counts import items_in
from annotation.projects.models import Project
from annotation.study.rounds.actions import open_eval, open_round
from annotation.study.rounds.queries import untouched_training
from annotation.study.splits.queries import split_obstacle, stage_one_state

MAX_OVERLAP = 50
MAX_SEED = 2**31 - 1
# The short way's round, which takes at most the usual share for training, and its eval.
SHORT_ROUND = 50
SHORT_EVAL_SHARE = 0.03


@dataclass(frozen=True)
class SplitPlan:
    training_share: float = 0.3
    eval_share: float = 0.1
    training_cap: int = 1500
    eval_cap: int = 400
    seed: int = 0
    # By default, the project's setting.
    overlap: int | None = None
    # With a size, only a first round opens, and eval waits for the final guideline.
    round_size: int | None = None

    def sizes(self, total: int) -> tuple[int, int]:
        """How many propositions go to training and to eval. Refuses a plan that cannot be."""
        self._check()
        training = min(round(total * self.training_share), self.training_cap)
        return training, min(round(total * self.eval_share), self.eval_cap, total - training)

    def _check(self) -> None:
        numbers = (self.training_share, self.eval_share, self.training_cap, self.eval_cap)
        if min(*numbers, self.seed) < 0:
            raise Refusal("Shares, caps and the seed cannot be negative.")
        if not round(self.training_share + self.eval_share, 9) <= 1:
            raise Refusal("Training and eval together cannot be more than the whole corpus.")
        if self.overlap is not None and not 1 <= self.overlap <= MAX_OVERLAP:
            raise Refusal(f"Each item takes from 1 to {MAX_OVERLAP} annotators.")
        if self.seed > MAX_SEED:
            raise Refusal(f"A seed is at most {MAX_SEED:,}.")


@transaction.atomic
def split_corpus(project: Project, plan: SplitPlan, *, seen: str = "") -> None:
    """Split, and open the blind work. Labelled propositions fill training and eval first."""
    project.lock()
    state = stage_one_state(project)
    if project.split_at is not None:
        raise Refusal("This corpus is already split. Later imports join heldout.")
    if not project.propositions.exists():
        raise Refusal("There is nothing to split yet. Import a corpus first.")
    check_seen(seen, state)
    training, eval_ids = _draw(project, plan)
    move_to_split(training, Split.TRAINING)
    move_to_split(eval_ids, Split.EVAL)
    project.overlap = plan.overlap or project.overlap
    project.split_seed, project.split_at = plan.seed, timezone.now()
    project.save(update_fields=["overlap", "split_seed", "split_at"])
    assign_unsplit(project)
    ensure_items(project, project.propositions.filter(split__in=[Split.TRAINING, Split.EVAL]))
    has_round = project.items.filter(UNPLACED, split=Split.TRAINING).exists()
    if has_round:
        open_round(project, plan.round_size)
    if plan.round_size is None or not has_round:
        open_eval(project)
    transaction.on_commit(lambda: keep_readings(project), robust=True)


def short_way(propositions: int, seed: int = 0) -> SplitPlan:
    """One small round and a small eval. The rest is heldout, from which more rounds can draw."""
    if propositions == 1:
        return SplitPlan(1, 0, seed=seed, round_size=1)
    return SplitPlan(
        SplitPlan.training_share, SHORT_EVAL_SHARE, SHORT_ROUND, seed=seed, round_size=SHORT_ROUND
    )


@transaction.atomic
def start_short_way(project: Project, seed: int = 0, *, seen: str = "") -> None:
    project.lock()
    split_corpus(project, short_way(project.propositions.count(), seed), seen=seen)


@transaction.atomic
def take_back_split(project: Project, *, seen: str = "") -> None:
    """Until the first answer. Labels from files stay, and the corpus can be split afresh."""
    project.lock()
    state = stage_one_state(project)
    if obstacle := split_obstacle(project):
        raise Refusal(f"The split cannot be taken back: {obstacle}.")
    check_seen(seen, state)
    unqueue_blind(project, items_in(project, queues=BLIND_QUEUES))
    project.rounds.all().delete()
    clear_split(project)


def clear_split(project: Project) -> None:
    """The caller holds the project's lock, and has emptied the queues."""
    Proposition.stored.filter(project=project).update(split="", chance=None)
    project.items.update(split="")
    project.split_at = project.split_seed = None
    project.save(update_fields=["split_at", "split_seed"])


@transaction.atomic
def assign_unsplit(project: Project) -> None:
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
    """The sample's labels do not count: they would fill training and eval with the hardest."""
    answered = Item.objects.filter(proposition=OuterRef("pk"), answered__gt=0, sample_chance=None)
    return project.propositions.filter(Exists(answered))


@transaction.atomic
def end_stage_one(project: Project, *, seen: str = "") -> int:
    """Move the training propositions that no round has taken to heldout, and open eval."""
    project.lock()
    ids = list(untouched_training(project).values_list("id", flat=True))
    if not ids:
        raise Refusal("No training proposition is waiting for a round, so there is none to move.")
    check_seen(seen, stage_one_state(project))
    move_to_split(ids, Split.HELDOUT)
    # Or putting one of these back would begin stage 1 again.
    begun = Item.stored.filter(Q(answered__gt=0) | ~Q(round=None), proposition=OuterRef("pk"))
    left_out = Proposition.stored.filter(project=project, split=Split.TRAINING).exclude(left_out="")
    left_out.filter(~Exists(begun)).update(split=Split.HELDOUT)
    open_eval(project)
    return len(ids)
