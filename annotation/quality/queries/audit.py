"""What the audit and the review corrections say about each type's k."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, F, Q, QuerySet, Value, When

from annotation.common import seen
from annotation.common.intervals import trials_to_show
from annotation.corpus.models import Split
from annotation.jobs.models import Job
from annotation.labelling.models import Assignment, Item, Queue, State
from annotation.labelling.queries.heldout import ROUTED, Heldout, QueueCounts, heldout_by_type
from annotation.labelling.queries.item_counts import items_in
from annotation.labelling.scores.models import Routing
from annotation.labelling.scores.queries import current_routings, standing_routings
from annotation.projects.models import Project
from annotation.quality.stats import AuditEstimate, Pool, Stratum, estimate, lower_k

# Enough audit items to put the share of positives among the covered below 5%, if none is one.
AUDITED_FROM = trials_to_show(0.95)
MOST_SCORES = 2000


@dataclass(frozen=True)
class AuditReport:
    key: str
    name: str
    k: float
    ensemble: str
    run: int | None
    # Items with p at or above their k; covered items that were annotated; and the other covered.
    uncovered: Pool
    audit: Pool
    review: Pool
    # Covered items that are with the adjudicator. The interval allows for either decision.
    undecided: int
    # Review items of a later k or model, with no audited item to stand for them.
    unaudited: int
    estimate: AuditEstimate | None
    breaks_target: bool
    # The k to offer when the target is broken.
    lower_k: float | None
    # A k from another project's model or from the starter, which too few audit items have tested.
    is_unverified: bool
    # Covered items that nobody sees, because the question is finished by audit.
    unseen: int

    @property
    def offer(self) -> seen.State:
        return {"the k on offer": self.lower_k, "the run in use": self.run}


def audit_reports(project: Project, heldout: dict[int, Heldout] | None = None) -> list[AuditReport]:
    """One for each type whose heldout has been handed out. With no default, none is covered."""
    routings = current_routings(project)
    if routings and heldout is None:
        heldout = heldout_by_type(project)
    return [
        _report(project, routings[type_id], items)
        for type_id, items in (heldout or {}).items()
        if type_id in routings and items.type.spec.default
    ]


def _report(project: Project, routing: Routing, heldout: Heldout) -> AuditReport:
    whole = _whole(heldout)
    routings = list(standing_routings(project).filter(type=routing.type_id).order_by("id"))
    has_one_k = len({(each.run_id, each.ensemble, each.k) for each in routings}) <= 1
    strata = [whole] if has_one_k else _strata(project, routings, whole)
    uncovered, audit, review = whole
    # A finish by audit has a limit of its own. Its blind draws stand only for the lowest scores.
    question = routing.type
    is_replaced = question.is_audited or question.audit_steps.filter(is_blind=True).exists()
    found = None if is_replaced else estimate(strata)
    breaks = found is not None and found.breaks(project.recall_target)
    offer = _offer(project, routing, found) if found and breaks and heldout.review.open else None
    return AuditReport(
        key=routing.type.key,
        name=routing.type.name,
        k=routing.k,
        ensemble=routing.ensemble,
        run=routing.run_id,
        uncovered=uncovered,
        audit=audit,
        review=review,
        undecided=audit.undecided + review.undecided,
        unaudited=sum(each.review.items for each in strata if not each.audit.items),
        estimate=found,
        breaks_target=breaks,
        lower_k=offer,
        unseen=heldout.held_back + heldout.machine_labels,
        is_unverified=routing.k > 0
        and not heldout.machine_labels
        and _is_from_elsewhere(routing)
        and (audit.finished < AUDITED_FROM or breaks),
    )


def _is_from_elsewhere(routing: Routing) -> bool:
    if routing.run is None or routing.run.borrowed_from_id is not None:
        return routing.run is not None
    return routing.run.results.filter(type=routing.type_id).exclude(starter_tallies={}).exists()


def _whole(heldout: Heldout) -> Stratum:
    """From the indexes alone."""
    audited = Item.objects.filter(type=heldout.type, is_audit=True).values_list("state", "label")
    audit = sum((_pool(*row) for row in audited.annotate(Count("id"))), Pool())
    return Stratum(_queue_pool(heldout.annotate) - audit, audit, _queue_pool(heldout.review))


def _strata(project: Project, routings: Sequence[Routing], whole: Stratum) -> list[Stratum]:
    """Covered items by model, and by the band between two of its k. The others by model and k.

    A new k leaves answered items where they are. An audited item that only the old k covered, or
    that the old model scored, says nothing of what is in the review queue now.
    """
    by_id, current = {each.pk: each for each in routings}, routings[-1]
    pools: dict[Any, dict[str, Pool]] = defaultdict(lambda: defaultdict(Pool))
    counted = Counter[str]()

    def add(routing: Routing, kind: str, below: float, pool: Pool) -> None:
        edges = (k for k in _ks_of_model(routing, routings) if k >= below)
        k = routing.k if kind == "uncovered" else min(edges, default=1.0)
        pools[routing.run_id, routing.ensemble, k][kind] += pool
        counted[kind] += pool.items

    ks = sorted({each.k for each in routings})
    band = Case(*(When(probability__lt=k, then=Value(k)) for k in ks), default=Value(1.0))
    for items in _to_read(project, routings):
        rows = items.values_list("routing", band, "queue", "is_audit", "state", "label")
        for routing_id, below, queue, is_audit, *counts in rows.annotate(Count("id")):
            kind = "review" if queue == Queue.REVIEW else "audit" if is_audit else "uncovered"
            add(by_id.get(routing_id, current), kind, below, _pool(*counts))
    for kind, pool in (("uncovered", whole.uncovered), ("review", whole.review)):
        add(current, kind, current.k, Pool(max(pool.items - counted[kind], 0)))
    return [Stratum(**each) for each in pools.values()]


def _to_read(project: Project, routings: Sequence[Routing]) -> list[QuerySet[Item]]:
    """All but the untouched items, which in a large corpus are most, and follow the current k."""
    current = routings[-1]

    def routed(queues: Sequence[str], *states: State) -> QuerySet[Item]:
        items = items_in(project, splits=[Split.HELDOUT], queues=queues, states=states)
        return items.filter(type=current.type_id)

    if current.job is None or current.job.status != Job.Status.DONE:
        return [routed(ROUTED, *State)]
    parts = [
        routed(ROUTED, State.DISPUTED, State.FINAL),
        Item.objects.filter(type=current.type_id, is_audit=True, state=State.OPEN),
    ]
    # What someone held when k changed was left under its old k.
    not_done = [Assignment.Status.HELD, Assignment.Status.RELEASED]
    leases = Assignment.objects.filter(member__in=project.members.all(), status__in=not_done)
    # `+ 0` keeps the database on the ids.
    leased = Item.objects.filter(pk__in=leases.values("item")).alias(of_type=F("type_id") + 0)
    leased = leased.filter(of_type=current.type_id, state=State.OPEN, is_audit=False)
    parts.append(leased.filter(queue=Queue.ANNOTATE))
    was_raised = any(0 < k < current.k for k in _ks_of_model(current, routings))
    in_review = routed([Queue.REVIEW], State.OPEN) if was_raised else leased
    return [*parts, in_review.filter(queue=Queue.REVIEW)]


def _ks_of_model(routing: Routing, routings: Sequence[Routing]) -> list[float]:
    model = (routing.run_id, routing.ensemble)
    return [each.k for each in routings if (each.run_id, each.ensemble) == model]


def _pool(state: str, label: bool | None, count: int) -> Pool:
    if label is None:
        return Pool(count, undecided=count if state == State.DISPUTED else 0)
    return Pool(count, count, count if label else 0)


def _queue_pool(counts: QueueCounts) -> Pool:
    return Pool(counts.total, counts.yes + counts.no, counts.yes, counts.disputed)


def _offer(project: Project, routing: Routing, found: AuditEstimate) -> float | None:
    """Uses only this routing's covered positives, so the offer ends once k is lowered."""
    positives = project.items.filter(
        Q(is_audit=True) | Q(queue=Queue.REVIEW),
        split=Split.HELDOUT,
        queue__in=ROUTED,
        type=routing.type_id,
        label=True,
        routing=routing,
    )
    scores = [p or 0.0 for p in positives.values_list("probability", flat=True)[:MOST_SCORES]]
    reach = (found.reach_low + found.reach_high) / 2
    k = lower_k(routing.k, scores, reach, project.recall_target)
    return k if k < routing.k else None
