from argparse import ArgumentParser
from typing import Any

from annotation.labelling.machines.queries import find_machine
from annotation.projects.queries import project_named
from mlworker.actions.measuring import start_measuring
from mlworker.management.commands import train


class Command(train.Command):
    help = "Measure an LLM or an imported machine on a project's labels, and propose k."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("machine")
        parser.add_argument("--json", action="store_true", help="print one JSON document")

    def handle(self, *_: Any, **options: Any) -> None:
        found = project_named(options["project"])
        result = self.run_job(start_measuring(find_machine(found, options["machine"])))
        self.print_run(found.runs.get(pk=result["run"]), options["json"])
