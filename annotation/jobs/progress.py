from dataclasses import dataclass

from django.conf import settings
from django.utils import timezone

from annotation.models import Job, Worker

# Before this much is done, an estimate of the time left is mostly noise.
ESTIMATE_FROM = 0.03


@dataclass(frozen=True)
class Progress:
    title: str
    fraction: float
    message: str
    seconds_left: float | None
    lacks_worker: bool


def progress_of(job: Job) -> Progress:
    parts = list(job.parts.order_by("id")) if job.status == Job.Status.WAITING else []
    fraction = min(job.progress + sum(part.weight * part.progress for part in parts), 1.0)
    running = next((part for part in parts if part.status == Job.Status.RUNNING), job)
    return Progress(
        title=settings.JOB_KINDS[job.kind].title,
        fraction=fraction,
        message=running.message,
        seconds_left=_seconds_left(job, fraction),
        lacks_worker=_lacks_worker(running),
    )


def _seconds_left(job: Job, fraction: float) -> float | None:
    if not job.is_active or job.started_at is None or fraction < ESTIMATE_FROM:
        return None
    return (timezone.now() - job.started_at).total_seconds() * (1 - fraction) / fraction


def _lacks_worker(job: Job) -> bool:
    if not job.is_active or Worker.alive().filter(lane=job.lane).exists():
        return False
    # A command line runs its own jobs, with no worker.
    return job.heartbeat_at is None or job.heartbeat_at < timezone.now() - Worker.SILENCE
