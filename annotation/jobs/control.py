"""Starting, waking, cancelling and retrying jobs."""

import logging
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.jobs.kinds import RUN_JOB_TASK
from annotation.jobs.models import Job, Worker
from annotation.projects.models import Member, Project

log = logging.getLogger(__name__)

MAX_TRIES = 3


def start_job(
    project: Project, kind: str, arguments: dict[str, Any], by: Member | None = None
) -> Job:
    lane = settings.JOB_KINDS[kind].lane
    job = Job.objects.create(
        project=project, kind=kind, lane=lane, arguments=arguments, created_by=by
    )
    wake(job)
    return job


def start_job_later(project: Project, kind: str) -> None:
    """As if its message were lost, the sweeper sends it after `WAKE_AGAIN_AFTER`."""
    lane = settings.JOB_KINDS[kind].lane
    Job.objects.create(project=project, kind=kind, lane=lane, arguments={}, woken_at=timezone.now())


def wake(job: Job) -> None:
    """Notify a worker after the commit. If the message is lost, the sweeper sends it again."""

    def wake_if_worker_alive() -> None:
        if Worker.alive().filter(lane=job.lane).exists():
            send_wake_up(job)

    transaction.on_commit(wake_if_worker_alive, robust=True)


def send_wake_up(job: Job) -> bool:
    try:
        current_app.send_task(RUN_JOB_TASK, args=[job.pk], queue=str(job.lane), retry=False)
    except Exception as error:  # each transport has its own errors, and the job row is safe
        log.warning("The broker did not take job %s: %s", job.pk, error)
        return False
    Job.objects.filter(pk=job.pk, status=Job.Status.QUEUED).update(woken_at=timezone.now())
    return True


def broker_answers() -> bool:
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except Exception:  # each transport has its own errors
        return False
    return True


@transaction.atomic
def cancel_job(job: Job) -> None:
    """Stop a job and its parts. A running attempt notices at its next report or write."""
    active = Job.objects.filter(status__in=Job.ACTIVE, can_cancel=True)
    for rows in (active.filter(pk=job.pk), active.filter(parent=job)):  # the order of locks
        rows.update(status=Job.Status.CANCELLED, finished_at=timezone.now())


def requeue(job: Job, *, is_lost: bool = False) -> None:
    """Queue a running attempt's job again, unless the attempt was superseded."""
    lost_workers = job.lost_workers + is_lost
    job.this_attempt().update(status=Job.Status.QUEUED, woken_at=None, lost_workers=lost_workers)


def lose_attempt(job: Job, reason: str) -> None:
    """An attempt ended through no fault of the job's. Try again, or fail on the last try."""
    if job.lost_workers + 1 >= MAX_TRIES:
        end_job(job, Job.Status.FAILED, error=reason)
    else:
        requeue(job, is_lost=True)


@transaction.atomic
def retry_job(job: Job) -> None:
    """Queue a failed or cancelled job again. The parts that were finished are kept."""
    stopped = Job.objects.filter(status__in=[Job.Status.FAILED, Job.Status.CANCELLED])
    # Locked, so that of two clicks together only one restarts the job.
    if job.parent_id or not stopped.filter(pk=job.pk).select_for_update(no_key=True):
        raise Refusal("Only a failed or cancelled job can be tried again.")
    parts = list(stopped.filter(parent=job))
    stopped.filter(Q(pk=job.pk) | Q(parent=job)).update(
        status=Job.Status.QUEUED,
        error="",
        lost_workers=0,
        woken_at=None,
        started_at=None,
        finished_at=None,
    )
    if parts:
        Job.objects.filter(pk=job.pk).update(status=Job.Status.WAITING, started_at=timezone.now())
    for queued in parts or [job]:
        wake(queued)


@transaction.atomic
def end_job(job: Job, status: Job.Status, result: Any = None, error: str = "") -> bool:
    """End a running attempt, and update its parent. False if the attempt was superseded."""
    ending = {"status": status, "result": result, "error": error, "finished_at": timezone.now()}
    if status == Job.Status.DONE:
        ending["progress"] = 1.0
    parent = lock_parent(job)
    if not job.this_attempt().update(**ending):
        return False
    if parent is not None and parent.status == Job.Status.WAITING:
        _follow_part(parent, status, error)
    return True


def lock_parent(job: Job) -> Job | None:
    """Two parts that end together must not each see the other as still running."""
    if job.parent_id is None:
        return None
    return Job.objects.select_for_update(no_key=True).get(pk=job.parent_id)


def _follow_part(parent: Job, status: Job.Status, error: str) -> None:
    row = Job.objects.filter(pk=parent.pk)
    if status == Job.Status.FAILED:
        row.update(status=status, error=error, finished_at=timezone.now())
        cancel_job(parent)
    elif not parent.parts.exclude(status=Job.Status.DONE).exists():
        progress = parent.progress + sum(parent.parts.values_list("weight", flat=True))
        row.update(status=Job.Status.QUEUED, woken_at=None, progress=progress)
        wake(parent)
