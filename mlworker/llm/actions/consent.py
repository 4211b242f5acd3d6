"""A project's agreement that its texts are sent, and its cap."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.jobs.control import cancel_job
from annotation.jobs.kinds import Lane
from annotation.jobs.models import Job
from annotation.projects.models import Member, Project
from mlworker.llm.models import Consent, Endpoint
from mlworker.llm.queries.access import MAX_CAP, consent_state, required_endpoint


@transaction.atomic
def agree(project: Project, cap: int, by: Member | None = None, *, seen: str = "") -> Consent:
    """Agree to the site's endpoint as it is now. Where that has been done, change the cap."""
    if not 1 <= cap <= MAX_CAP:
        raise Refusal(f"The cap is from 1 to {MAX_CAP:,} tokens.")
    Endpoint.objects.select_for_update().first()  # so that it cannot change meanwhile
    endpoint = required_endpoint()
    check_seen(seen, consent_state(project))
    given = {"address": endpoint.address, "model": endpoint.model, "given_by": by, "cap": cap}
    consent, _ = project.llm_consents.update_or_create(
        ended_at=None, defaults={"cap": cap}, create_defaults=given
    )
    return consent


@transaction.atomic
def withdraw(project: Project, by: Member | None = None) -> None:
    """Never refused as stale: whoever wants the sending to stop gets that."""
    end_consents(project.llm_consents.all(), by=by, is_withdrawn=True)


def end_consents(
    consents: QuerySet[Consent], by: Member | None = None, is_withdrawn: bool = False
) -> None:
    standing = consents.filter(ended_at=None)
    jobs = Job.objects.filter(lane=Lane.LLM, status__in=Job.ACTIVE)
    for job in jobs.filter(project__in=standing.values("project")):
        cancel_job(job)
    standing.update(ended_at=timezone.now(), ended_by=by, is_withdrawn=is_withdrawn)
