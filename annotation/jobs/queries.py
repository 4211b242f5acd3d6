"""How the workers and their queues are doing, and whose jobs a person may see and stop."""

from dataclasses import dataclass
from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Min, Q, QuerySet
from django.shortcuts import get_object_or_404

from annotation.jobs.kinds import Lane
from annotation.jobs.models import Job, Worker
from annotation.projects.models import Member, Project


@dataclass(frozen=True)
class LaneHealth:
    lane: str
    workers: int
    # Alive, but taking no work. Not among `workers`.
    stalled: int
    running: int
    queued: int
    queued_since: datetime | None

    @property
    def is_unserved(self) -> bool:
        """Jobs wait, and every worker is dead, frozen or stalled."""
        return self.queued > 0 and not self.workers


def lane_health() -> list[LaneHealth]:
    """Across all projects, because they share the workers."""
    queued, stalled = Q(status=Job.Status.QUEUED), Q(is_stalled=True)
    lanes = [
        LaneHealth(
            lane=lane.value,
            **Worker.alive()
            .filter(lane=lane)
            .aggregate(workers=Count("pk", filter=~stalled), stalled=Count("pk", filter=stalled)),
            **Job.objects.filter(lane=lane, status__in=Job.ACTIVE).aggregate(
                running=Count("pk", filter=Q(status=Job.Status.RUNNING)),
                queued=Count("pk", filter=queued),
                queued_since=Min("created_at", filter=queued),
            ),
        )
        for lane in Lane
    ]
    return [it for it in lanes if it.lane != Lane.LLM or it.workers or it.running or it.queued]


def top_level_jobs(project: Project | None = None) -> QuerySet[Job]:
    """Jobs without their parts, newest first."""
    jobs = Job.objects.filter(parent=None).select_related("project", "created_by")
    jobs = jobs.defer("result").order_by("-id")
    return jobs.filter(project=project) if project else jobs


def visible_job(member: Member, job_id: int) -> Job:
    return get_object_or_404(member.project.jobs, pk=job_id, parent=None)


def own_job(member: Member, job_id: int) -> Job:
    """A job that the member may cancel or try again."""
    job = visible_job(member, job_id)
    if not member.is_admin and job.created_by_id != member.pk:
        raise PermissionDenied("Only an admin, or whoever started a job, can stop or restart it.")
    if not member.is_admin and job.lane == Lane.LLM:  # they were one when they started it
        raise PermissionDenied("Only an admin can stop or restart a job that sends texts away.")
    return job
