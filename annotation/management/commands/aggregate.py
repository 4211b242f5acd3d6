from argparse import ArgumentParser
from typing import Any

from annotation.jobs.commands import ArgumarkCommand
from annotation.labelling.votes.actions import change_voting
from annotation.labelling.votes.queries import standing_of
from annotation.projects.queries import project_named
from annotation.questions.models import UNANIMITY, VoteMethod
from annotation.questions.queries import types_named


class Command(ArgumarkCommand):
    help = "Settle disputed items by vote, now and as new answers come."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        methods = [each or UNANIMITY for each in VoteMethod.values]
        parser.add_argument("--method", required=True, choices=methods)
        parser.add_argument(
            "--min-confidence",
            type=float,
            metavar="P",
            help="the winner's share or uncalibrated posterior, not its chance of being right; "
            "0 to 1, and 0 settles all (default: 0.7 for majority, 0.99 for dawid-skene)",
        )
        parser.add_argument(
            "--most-answers",
            type=int,
            metavar="N",
            help="while an item is in doubt, ask for up to N answers; 0 stops that",
        )
        parser.add_argument(
            "--type", action="append", default=[], metavar="KEY", help="only this question"
        )
        parser.add_argument("--json", action="store_true", help="print one JSON document")

    def handle(self, project: str, method: str, json: bool, **options: Any) -> None:
        study, keys = project_named(project), options["type"]
        numbers = options["min_confidence"], options["most_answers"]
        if job := change_voting(study, "" if method == UNANIMITY else method, *numbers, types=keys):
            self.run_job(job)
        found = {each.key: standing_of(each) for each in types_named(study, keys)}
        if json:
            self.print_json(
                {k: {"settled": it.settled, "left": it.left} for k, it in found.items()}
            )
            return
        for key, each in found.items():
            again = f", {each.asked_again:,} asked again" if each.asked_again else ""
            self.stdout.write(
                f"{key}: {each.settled:,} settled by vote, {each.left:,} left for the "
                f"adjudicator{again}"
            )
