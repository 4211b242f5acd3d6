"""The Celery app. Its one task runs the job that a message names."""

import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from celery import Celery, signals
from celery.exceptions import SecurityWarning, WorkerTerminate
from django.conf import settings
from filelock import FileLock

from annotation.jobs.kinds import RUN_JOB_TASK, Lane

log = logging.getLogger(__name__)

EMBEDDED_POLL_SECONDS = 0.2

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "argumark.settings")

app = Celery("argumark")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


def prepare_embedded_broker(*, empty: bool = False) -> None:
    """Declare the queues, which two workers starting together would race to do."""
    if settings.REDIS_URL:
        return
    with FileLock(settings.ARGUMARK_HOME / "broker.lock"), app.connection_for_write() as broker:
        type(broker.transport).polling_interval = EMBEDDED_POLL_SECONDS
        for lane in Lane:
            queue = app.amqp.queues[lane.value](broker.default_channel)
            queue.declare()
            if empty:
                queue.purge()


def run_worker(lanes: Sequence[str]) -> int:
    """Work in this process, one job at a time. Nothing forks: a child of torch would hang."""
    from annotation.jobs import runner
    from annotation.jobs.sweeper import Sweeper

    @app.task(name=RUN_JOB_TASK)
    def run_job(job_id: int) -> None:
        with sweeper.watch.working():
            runner.run_job(job_id)

    @signals.worker_ready.connect(weak=False)
    def on_ready(**_: Any) -> None:
        # Celery would first finish the current job, which may take an hour.
        signal.signal(signal.SIGTERM, _stop_now)
        signal.signal(signal.SIGINT, _stop_now)
        if list(lanes) == [Lane.MACHINE]:
            os.nice(5)  # people's pages come before training
        sweeper.start()

    # Its advice to root names an option that this command does not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    sweeper = Sweeper(lanes, _restart)
    prepare_embedded_broker()
    worker = app.Worker(
        hostname=sweeper.name,
        queues=list(lanes),
        pool_cls="solo",
        concurrency=1,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    try:
        worker.start()
    finally:
        sweeper.stop()
    return int(worker.exitcode or 0)


def _restart() -> NoReturn:
    """In place, so that it needs no supervisor."""
    log.warning("This worker takes no jobs though the broker answers. Restarting it.")
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def _stop_now(*_: object) -> NoReturn:
    raise WorkerTerminate(0)


@signals.setup_logging.connect
def keep_django_logging(**_: Any) -> None:
    """Celery leaves logging alone if anything listens to this signal."""
