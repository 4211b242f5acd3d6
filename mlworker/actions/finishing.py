"""Choosing how a question's covered items are finished."""

from django.db import transaction

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.jobs.models import Job
from annotation.labelling.actions.leases import release_expired
from annotation.labelling.audits import actions as audits
from annotation.labelling.audits.models import AuditStep
from annotation.labelling.audits.queries import latest_step
from annotation.labelling.queries.heldout import heldout_by_type
from annotation.labelling.scores.queries import current_routings
from annotation.projects.models import Member, Project
from mlworker.actions.starting import ROUTE
from mlworker.queries.finishing import finish_outlook, finish_state
from mlworker.queries.paces import current_paces

FINISHES = ("review", "audit")


@transaction.atomic
def choose_finish(
    project: Project,
    key: str,
    finish: str,
    by: Member | None = None,
    *,
    is_blind: bool = False,
    seen: str = "",
) -> Job | None:
    """Choosing it again changes nothing. In a large project, a job moves the items."""
    if finish not in FINISHES:
        raise Refusal(f"Covered items are finished by review or audit, not “{finish}”.")
    project.lock()
    project.refresh_from_db()
    question = audits.question_named(project, key)
    check_seen(seen, finish_state(question))
    if finish == "review":
        return audits.send_to_review(question, by)
    if question.is_audited and (step := latest_step(question)):
        if step.kind == AuditStep.Kind.ENDED:
            raise Refusal("The last audit's items are still on their way to review. Try again.")
        if step.is_blind != is_blind:
            raise Refusal("An audit that is read another way has begun. Send it to review first.")
        return None
    if project.jobs.filter(kind=ROUTE, status__in=Job.ACTIVE).exists():
        raise Refusal("Heldout is being handed out. Choose the audit once that has ended.")
    release_expired(project)
    pace = current_paces(project)[question.pk].pace
    left = heldout_by_type(project)[question.pk]
    outlook = finish_outlook(left, current_routings(project).get(question.pk), pace)
    offer = outlook.blind_offer if is_blind else outlook.offer
    if offer is None:
        why = outlook.why_not or "Read that way, it would take longer than reviewing."
        raise Refusal(f"{question.name} cannot be finished by audit. {why}")
    return audits.begin_audit(question, offer.k, is_blind, offer.draw_cost, by)
