"""How far a study has come through its three stages."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from django.db.models import Count, QuerySet
from drf_spectacular.utils import extend_schema_serializer

from annotation.common.prepared import prepared
from annotation.common.seen import fingerprint
from annotation.corpus.models import Split
from annotation.labelling.audits.queries import held_back, machine_labelled
from annotation.labelling.models import ONLY_SAMPLED, State
from annotation.labelling.queries.free_items import BLIND_QUEUES
from annotation.labelling.queries.heldout import ROUTED
from annotation.labelling.queries.item_counts import ALL_SPLITS, count_of, items_in
from annotation.labelling.queries.marks import marked_count
from annotation.labelling.scores.models import ModelRun
from annotation.labelling.scores.queries import current_routings, latest_run
from annotation.projects.models import Project
from annotation.projects.queries import annotators
from annotation.questions.queries import active_types, has_starter
from annotation.study.splits.queries import stage_one_state

CELLS = list(product(ALL_SPLITS, (State.FINAL, State.DISPUTED, State.OPEN)))


@extend_schema_serializer(component_name="Tally")
@dataclass(frozen=True)
class ItemCounts:
    """The items of some propositions, by state."""

    propositions: int
    total: int
    final: int
    disputed: int
    open: int
    # Covered items that wait for an audit, and those of `final` that nobody has seen after one.
    held_back: int = 0
    machine_labels: int = 0

    @property
    def waiting(self) -> int:
        return self.total - self.final - self.disputed - self.open - self.held_back

    @property
    def fraction(self) -> float:
        return self.final / self.total if self.total else 0.0

    @property
    def is_done(self) -> bool:
        return 0 < self.total == self.final


@dataclass(frozen=True)
class Stages:
    is_split: bool
    corpus: ItemCounts
    training: ItemCounts
    eval: ItemCounts
    # Training and eval together: the work of stage 1.
    blind: ItemCounts
    heldout: ItemCounts
    run: ModelRun | None
    # Whether any items of stage 1, and of heldout, were put in a queue. Files label the others.
    is_blind_queued: bool
    is_routed: bool
    # Whether a model's k is in force. Heldout can also be handed out with no model.
    is_k_applied: bool
    # The questions in use, and whether any has a default option, and so a k to choose.
    questions: int
    has_k: bool
    # Whether the shipped model answers every one of them, so that the short way is advised.
    has_starter: bool
    annotators: int
    # Propositions that are marked as not being one, and wait for a ruling.
    marked: int
    # The fingerprint of `stage_one_state`.
    seen: str


def stages_of(project: Project) -> Stages:
    types = active_types(project)
    type_ids = [each.pk for each in types]
    sizes = dict(project.propositions.values_list("split").annotate(Count("id")))
    items = dict(zip(CELLS, _cell_counts(project.pk, type_ids)[0], strict=True))
    audited = [each for each in types if each.is_audited]
    unseen = [sum(kind(each).count() for each in audited) for kind in (held_back, machine_labelled)]

    def tally(*splits: str) -> ItemCounts:
        propositions = sum(sizes.get(split, 0) for split in splits)
        final, disputed, in_queue = (
            sum(items[split, state] for split in splits)
            for state in (State.FINAL, State.DISPUTED, State.OPEN)
        )
        counts = (final, disputed, in_queue, *(unseen if Split.HELDOUT in splits else ()))
        return ItemCounts(propositions, propositions * len(type_ids), *counts)

    state = stage_one_state(project)
    is_routed = items_in(project, queues=ROUTED).exclude(ONLY_SAMPLED).exists()
    return Stages(
        is_split=project.split_at is not None,
        corpus=tally(*ALL_SPLITS),
        training=tally(Split.TRAINING),
        eval=tally(Split.EVAL),
        blind=tally(Split.TRAINING, Split.EVAL),
        heldout=tally(Split.HELDOUT),
        run=latest_run(project),
        is_blind_queued=items_in(project, queues=BLIND_QUEUES).exists(),
        is_routed=is_routed,
        is_k_applied=is_routed and any(each.run for each in current_routings(project).values()),
        questions=len(types),
        has_k=any(each.spec.default for each in types),
        has_starter=bool(types) and all(map(has_starter, types)),
        annotators=len(annotators(project)),
        marked=marked_count(project),
        seen=fingerprint(state),
    )


@prepared
def _cell_counts(project: int, type_ids: list[int]) -> QuerySet[Project, tuple[Any, ...]]:
    counts = (
        count_of(items_in(project, splits=[split], states=[state]).filter(type__in=type_ids))
        for split, state in CELLS
    )
    return Project._base_manager.filter(pk=project).values_list(*counts)


def waiting_for_absent_people(project: Project) -> int:
    """Open items whose owner is paused or deactivated."""
    team = project.members.filter(is_participant=False).select_related("user")
    away = [each for each in team if not each.can_work]
    items = items_in(project, queues=ROUTED, states=[State.OPEN])
    return items.filter(type__in=active_types(project), label=None, owner__in=away).count()
