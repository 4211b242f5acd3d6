import sys
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from annotation.jobs.commands import ArgumarkCommand
from annotation.jobs.kinds import Lane
from argumark.celery import run_worker
from argumark.supervisor import end_with_supervisor


class Command(ArgumarkCommand):
    help = "Start one Celery worker. It runs one job at a time: start more to run more."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--lane",
            choices=[lane.value for lane in Lane],
            help="data: imports and routing; machine: training and scoring; llm: asking the LLM; "
            "default: all",
        )
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)

    def handle(self, *_: Any, lane: str | None, supervised: bool, **options: Any) -> None:
        if supervised:
            end_with_supervisor()
        sys.exit(run_worker([lane] if lane else [each.value for each in Lane]))
