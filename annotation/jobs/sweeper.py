"""A thread in every worker that records its heartbeat and requeues lost jobs."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from datetime import timedelta
from time import monotonic

from django.db import Error, transaction
from django.db.models import Q
from django.utils import timezone

from annotation.jobs.control import MAX_TRIES, lose_attempt, send_wake_up
from annotation.jobs.models import Job, Worker
from annotation.jobs.repeat import repeat
from annotation.jobs.stalls import StallWatch

log = logging.getLogger(__name__)

SWEEP_SECONDS = 3
SILENCE = timedelta(seconds=20)
WAKE_AGAIN_AFTER = timedelta(seconds=20)
FORGET_WORKER_AFTER = timedelta(minutes=10)
WORKER_LOST = f"Its worker stopped {MAX_TRIES} times. It may have run out of memory."


class Sweeper:
    def __init__(self, lanes: Sequence[str], restart: Callable[[], object]) -> None:
        self.name = Worker.name_of(os.getpid())
        self.lanes = lanes
        self.watch = StallWatch(self.name, lanes, restart)
        self._stop: threading.Event | None = None
        self._has_begun = False
        self._last_seen = self._steady_since = monotonic()

    def start(self) -> None:
        """Called each time that the worker connects to the broker."""
        if self._stop is None:
            self._stop = repeat(self.step, SWEEP_SECONDS, at_once=True)

    def stop(self) -> None:
        if self._stop is not None:
            self._stop.set()
            try:
                Worker.objects.filter(name=self.name).delete()
            except Error as error:
                log.warning("The database did not answer: %s", error)

    def step(self) -> None:
        if not self._has_begun:
            # Earlier messages may have been lost when the broker restarted.
            Job.objects.filter(status=Job.Status.QUEUED, lane__in=self.lanes).update(woken_at=None)
            self._has_begun = True
        self._record_heartbeat()
        # While the database was down or locked, live workers missed heartbeats too. Wait for them.
        if monotonic() - self._steady_since > 2 * SWEEP_SECONDS:
            requeue_silent()
        wake_queued(self.lanes)
        self.watch.step()

    def _record_heartbeat(self) -> None:
        with transaction.atomic():
            now = timezone.now()
            Worker.objects.filter(seen_at__lt=now - FORGET_WORKER_AFTER).delete()
            for lane in self.lanes:
                Worker.objects.update_or_create(
                    name=self.name, lane=lane, defaults={"seen_at": now}
                )
        if monotonic() - self._last_seen > 2 * SWEEP_SECONDS:
            self._steady_since = monotonic()
        self._last_seen = monotonic()


def requeue_silent() -> None:
    silent = Job.objects.filter(
        status=Job.Status.RUNNING, heartbeat_at__lt=timezone.now() - SILENCE
    )
    if not silent.exists():
        return
    with transaction.atomic():
        # A locked row belongs to an attempt that is in the middle of a long write.
        jobs = list(silent.select_for_update(skip_locked=True, no_key=True))
    for job in jobs:
        lose_attempt(job, WORKER_LOST)


def requeue_jobs_of(worker_name: str) -> None:
    """For a worker that is known to be dead: requeue its jobs without waiting for SILENCE."""
    Worker.objects.filter(name=worker_name).delete()
    for job in list(Job.objects.filter(status=Job.Status.RUNNING, worker=worker_name)):
        lose_attempt(job, WORKER_LOST)


def wake_queued(lanes: Sequence[str]) -> None:
    overdue = Q(woken_at=None) | Q(woken_at__lt=timezone.now() - WAKE_AGAIN_AFTER)
    queued = Job.objects.filter(overdue, status=Job.Status.QUEUED, lane__in=lanes)
    for job in queued.only("lane").order_by("id"):
        if not send_wake_up(job):
            return
