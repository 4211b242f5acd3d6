"""Undoing the routing of heldout, while nobody has answered any of it."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.corpus.models import Split
from annotation.jobs.models import Job
from annotation.labelling.actions.leases import release
from annotation.labelling.models import ONLY_SAMPLED, Assignment, Item, State
from annotation.labelling.queries.heldout import ROUTED
from annotation.labelling.queries.item_counts import items_in
from annotation.labelling.scores.models import Ensemble, Routing
from annotation.labelling.scores.queries import standing_routings
from annotation.projects.models import Member, Project
from annotation.study.splits.actions import clear_split
from mlworker.actions.scoring import NO_OPINION
from mlworker.actions.starting import MEASURE, ROUTE, SCORE, TRAIN
from mlworker.queries.routing import hand_out_state, has_answers, only_skipped_stage_one


@transaction.atomic
def take_back_hand_out(project: Project, by: Member | None = None, *, seen: str = "") -> int:
    """Empty both queues of all but the sample. Returns how many items.

    A project that skipped stage 1 is unsplit again.
    One transaction, so an answer comes either before it, and prevents it, or after it. That one is
    refused with its cause, and kept as a draft.
    """
    project.lock()
    project.refresh_from_db()
    check_seen(seen, hand_out_state(project))
    type_ids = set(standing_routings(project).values_list("type", flat=True))
    unsplits = only_skipped_stage_one(project)
    # Scoring would skip stage 1 again.
    kinds = [MEASURE, ROUTE, SCORE, TRAIN] if unsplits else [ROUTE]
    if job := project.jobs.filter(kind__in=kinds, status__in=Job.ACTIVE).first():
        raise Refusal(f"“{job.title}” is under way. Take the hand-out back once it has ended.")
    if not (type_ids or unsplits):
        raise Refusal("Heldout is not handed out, so there is nothing to take back.")
    # A file, too, may have answered an item since it was handed out.
    routed = items_in(project, splits=[Split.HELDOUT], queues=ROUTED).exclude(ONLY_SAMPLED)
    if has_answers(project) or routed.filter(answered__gt=0).exists():
        raise Refusal("Heldout has answers by now, so the hand-out cannot be taken back.")
    if project.types.filter(is_audited=True).exists():
        raise Refusal("A question is being finished by audit. Send it to review first.")
    count = _empty_queues(project, routed)
    Routing.objects.bulk_create(
        Routing(type_id=each, takes_back=True, k=0, ensemble=Ensemble.MEAN, created_by=by)
        for each in sorted(type_ids)
    )
    if unsplits:
        clear_split(project)
    return count


def _empty_queues(project: Project, routed: QuerySet[Item]) -> int:
    """Writes what `settle` would derive for an item that has no answer and no queue."""
    assignments = Assignment.objects.filter(
        project=project, queue__in=ROUTED, item__sample_chance=None
    )
    release(assignments)
    # A page that is left open must not answer these items once a split has put them in eval.
    assignments.filter(status=Assignment.Status.RELEASED).update(revoked_at=timezone.now())
    project.members.update(last_ranks={})
    return routed.filter(sample_chance=None).update(
        queue="",
        owner=None,
        routing=None,
        run=None,
        **NO_OPINION,
        is_audit=False,
        state=State.WAITING,
        wanted=0,
        unassigned=0,
    )
