import socket
from argparse import ArgumentParser
from typing import Any

from annotation.common.errors import Refusal
from annotation.jobs.commands import ArgumarkCommand
from annotation.jobs.control import broker_answers
from annotation.jobs.models import Worker
from annotation.jobs.queries import lane_health


class Command(ArgumarkCommand):
    help = "Show the workers and how many jobs wait for them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true")
        parser.add_argument(
            "--require-worker",
            action="store_true",
            help="fail unless this host has a worker and all take work: a container's health check",
        )

    def handle(self, *_: Any, require_worker: bool, **options: Any) -> None:
        health = lane_health()
        if require_worker:
            _require_worker({each.lane for each in health if each.is_unserved})
        lanes = {
            each.lane: {"workers": each.workers, "running": each.running, "queued": each.queued}
            | ({"stalled": each.stalled} if each.stalled else {})
            for each in health
        }
        answers = broker_answers()
        if options["json"]:
            self.print_json({"broker_answers": answers, "lanes": lanes})
            return
        self.stdout.write(f"broker: {'answering' if answers else 'not answering'}")
        for lane, counts in lanes.items():
            self.stdout.write(f"{lane}: " + ", ".join(f"{k} {n}" for k, n in counts.items()))


def _require_worker(unserved_lanes: set[str]) -> None:
    host = socket.gethostname()
    here = Worker.objects.filter(name__endswith=f"@{host}")
    if not any(worker.is_alive for worker in here):
        raise Refusal(f"No worker is alive on {host}.")
    for worker in here:
        if (worker.is_alive and worker.is_stalled) or worker.lane in unserved_lanes:
            raise Refusal(f"The worker {worker} takes no work, though jobs wait for it.")
