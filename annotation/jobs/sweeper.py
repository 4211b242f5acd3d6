"""Every worker keeps watch: it shows that it lives, and picks up what others dropped."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone

from annotation.jobs.control import end_job, wake
from annotation.jobs.repeat import repeat
from annotation.models import Job, Worker

WATCH_SECONDS = 3
SILENCE = timedelta(seconds=30)
WAKE_AGAIN_AFTER = timedelta(seconds=20)
MAX_TRIES = 3


def keep_watch(worker_name: str, lanes: Sequence[str]) -> None:
    def watch() -> None:
        requeue_silent()
        for lane in lanes:
            Worker.objects.update_or_create(
                name=worker_name, lane=lane, defaults={"seen_at": timezone.now()}
            )
        wake_forgotten(lanes)

    # A new embedded broker is empty, so nothing that was sent before can be counted on.
    Job.objects.filter(status=Job.Status.QUEUED, lane__in=lanes).update(woken_at=None)
    watch()
    repeat(watch, WATCH_SECONDS)


def requeue_silent() -> None:
    silent = Job.objects.filter(
        status=Job.Status.RUNNING, heartbeat_at__lt=timezone.now() - SILENCE
    )
    for job in silent:
        if job.lost_workers + 1 >= MAX_TRIES:
            reason = f"Its worker stopped {MAX_TRIES} times. It may have run out of memory."
            end_job(job, Job.Status.FAILED, error=reason)
        else:
            silent.filter(pk=job.pk, attempt=job.attempt).update(
                status=Job.Status.QUEUED, lost_workers=F("lost_workers") + 1, woken_at=None
            )


def wake_forgotten(lanes: Sequence[str]) -> None:
    unheard = Q(woken_at=None) | Q(woken_at__lt=timezone.now() - WAKE_AGAIN_AFTER)
    for job in Job.objects.filter(unheard, status=Job.Status.QUEUED, lane__in=lanes).order_by("id"):
        wake(job)
