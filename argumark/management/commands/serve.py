import logging
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import Error, connection

from annotation.jobs import sweeper
from annotation.jobs.commands import ArgumarkCommand
from annotation.jobs.kinds import Lane
from annotation.jobs.models import Worker
from argumark import web
from argumark.celery import prepare_embedded_broker
from argumark.supervisor import Child, Supervisor, sole_use_of_home
from mlworker.llm.queries.access import site_endpoint

log = logging.getLogger(__name__)


class Command(ArgumarkCommand):
    help = "Start the site and its workers. Ctrl-C stops them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        web.add_address_arguments(parser)

    def handle(self, *_: Any, host: str, port: int, **options: Any) -> None:
        with sole_use_of_home(), web.listen(host, port) as listener:
            prepare_embedded_broker(empty=True)
            greeting = web.greeting(listener)
            workers = [_worker(Lane.DATA), _worker(Lane.MACHINE)]
            # Most sites have no LLM, and are spared a third worker's memory.
            later = [(_worker(Lane.LLM), _has_llm)]
            Supervisor([*web.processes(listener), *workers], _requeue_jobs_of, later).run(
                # Labelling needs no broker, so a Redis that is down does not hold up the start.
                is_ready=lambda: bool(settings.REDIS_URL) or _are_listening(workers),
                on_ready=lambda: print(greeting, flush=True),
            )


def _worker(lane: Lane) -> Child:
    return Child(f"{lane} worker", ["worker", "--lane", lane])


def _has_llm() -> bool:
    try:
        return site_endpoint() is not None
    except Error:  # the workers already report an outage
        connection.close()
        return False


def _are_listening(workers: list[Child]) -> bool:
    names = [Worker.name_of(worker.process.pid) for worker in workers]
    return Worker.objects.filter(name__in=names).count() == len(names)


def _requeue_jobs_of(process_id: int) -> None:
    try:
        sweeper.requeue_jobs_of(Worker.name_of(process_id))
    except Error as error:  # the sweeper will find the job silent a little later
        log.warning("The database did not answer: %s", error)
    finally:
        connection.close()
