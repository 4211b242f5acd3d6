"""Running jobs: in a worker, or in the foreground for the command line."""

import logging
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, Value
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation.errors import Refusal
from annotation.jobs.attempt import Attempt, Stopped
from annotation.jobs.control import cancel_job, end_job
from annotation.jobs.progress import Progress, progress_of
from annotation.jobs.repeat import repeating
from annotation.jobs.sweeper import requeue_silent
from annotation.models import Job

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 4


def run_job(job_id: int) -> None:
    """Run a queued job. A second delivery of the same job finds it taken, and does nothing."""
    job = _claim(job_id)
    if job is None:
        return
    attempt = Attempt(job)
    try:
        with repeating(attempt.beat, HEARTBEAT_SECONDS):
            result = import_string(settings.JOB_KINDS[job.kind].handler)(attempt)
        end_job(job, Job.Status.DONE, result)
    except Stopped:
        pass
    except Refusal as refusal:
        end_job(job, Job.Status.FAILED, error=str(refusal))
    except Exception as error:
        log.exception("Job %s failed", job)
        end_job(job, Job.Status.FAILED, error=f"{type(error).__name__}: {error}")


@transaction.atomic
def _claim(job_id: int) -> Job | None:
    now = timezone.now()
    claimed = Job.objects.filter(pk=job_id, status=Job.Status.QUEUED).update(
        status=Job.Status.RUNNING,
        attempt=F("attempt") + 1,
        heartbeat_at=now,
        started_at=Coalesce("started_at", Value(now)),
    )
    return Job.objects.select_related("project").get(pk=job_id) if claimed else None


def run_to_end(job: Job, show: Callable[[Progress], None] | None = None) -> Any:
    """Do a job and its parts here, sharing them with any workers, and return its result."""
    try:
        if show is None:
            _work_until_ended(job)
        else:
            with repeating(lambda: show(progress_of(Job.objects.get(pk=job.pk))), 2):
                _work_until_ended(job)
    except KeyboardInterrupt:
        cancel_job(job)
        raise
    if job.status != Job.Status.DONE:
        raise Refusal(job.error or "The job was cancelled.")
    return job.result


def _work_until_ended(job: Job) -> None:
    queued = Job.objects.filter(Q(pk=job.pk) | Q(parent=job), status=Job.Status.QUEUED)
    job.refresh_from_db()
    while job.is_active:
        if next_job := queued.order_by("id").first():
            run_job(next_job.pk)
        else:
            requeue_silent()
            time.sleep(0.2)
        job.refresh_from_db()
