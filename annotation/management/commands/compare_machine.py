from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from annotation.common.pages.figures import number, percent
from annotation.jobs.commands import ArgumarkCommand
from annotation.labelling.machines.queries import find_machine
from annotation.projects.queries import project_named
from annotation.quality.machines.api import results_of
from annotation.quality.machines.stats import STRICTEST


class Command(ArgumarkCommand):
    help = "Test whether a machine could stand in for one of the people."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("name", help="of an imported machine or an LLM")
        allowance = "0.1 for a crowd (the default), 0.15 for skilled people, 0.2 for experts"
        add("--epsilon", type=float, default=STRICTEST, metavar="E", help=allowance)
        add("--json", action="store_true", help="print one JSON document")

    def handle(self, project: str, name: str, epsilon: float, json: bool, **options: Any) -> None:
        found = results_of(find_machine(project_named(project), name), epsilon)
        if json:
            self.print_json({key: asdict(each) for key, each in found.items()})
            return
        write = self.stdout.write
        if not found:
            write(f"“{name}” has no answers under the questions and guidelines as they stand.")
        for key, each in found.items():
            write(f"{key}: {each.verdict}")
            if each.people_tested:
                write(
                    f"  Winning rate {number(each.winning_rate, 2)} at epsilon {epsilon:g}, "
                    f"advantage probability {number(each.advantage_probability, 2)} "
                    f"(items: {each.items:,}, people: {each.people_tested:,})."
                )
            if each.items:
                write(
                    f"  Agrees with a person on {percent(each.raw_with_people, 1)}, and people "
                    f"with each other on {percent(each.raw_among_people, 1)}."
                )
            if (finals := each.final_labels).items:
                write(f"  Agrees with {finals.matches:,} of {finals.items:,} final labels.")
            for caution in each.cautions:
                write(f"  {caution}")
