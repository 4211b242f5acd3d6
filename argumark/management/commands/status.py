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
        host = socket.gethostname()
        here = Worker.alive().filter(name__endswith=f"@{host}")
        if require_worker and not here.exists():
            raise Refusal(f"No worker is alive on {host}.")
        if require_worker and (stalled := here.filter(is_stalled=True).first()):
            raise Refusal(f"The worker {stalled} takes no work, though jobs wait for it.")
        lanes = {
            each.lane: {"workers": each.workers, "running": each.running, "queued": each.queued}
            | ({"stalled": each.stalled} if each.stalled else {})
            for each in lane_health()
        }
        answers = broker_answers()
        if options["json"]:
            self.print_json({"broker_answers": answers, "lanes": lanes})
            return
        self.stdout.write(f"broker: {'answering' if answers else 'not answering'}")
        for lane, counts in lanes.items():
            self.stdout.write(f"{lane}: " + ", ".join(f"{k} {n}" for k, n in counts.items()))
