from argparse import ArgumentParser
from typing import Any

from annotation.jobs.commands import ArgumarkCommand
from annotation.projects.queries import project_named
from mlworker.llm.actions.writing import start_writing
from mlworker.llm.api import WritingPlanSerializer
from mlworker.llm.queries.writing import USUAL_COUNT, plan_writing
from mlworker.management.consent import start_with_consent


class Command(ArgumarkCommand):
    help = "Have the site's LLM write examples from the guidelines. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--count", type=int, default=USUAL_COUNT, help="for each question")
        parser.add_argument(
            "--question", action="append", metavar="KEY", help="may be repeated; default: all"
        )
        parser.add_argument("--about", default="", help="what the project's texts are like")
        parser.add_argument("--plan", action="store_true", help="only show what would be sent")
        parser.add_argument("--agree", action="store_true", help="agree that texts are sent")
        parser.add_argument("--cap", type=int, metavar="TOKENS", help="in all, under this consent")
        parser.add_argument("--json", action="store_true", help="print one JSON document")

    def handle(self, project: str, cap: int | None, json: bool, **options: Any) -> None:
        found = project_named(project)
        asked = options["count"], options["question"] or (), options["about"]
        plan = plan_writing(found, *asked)
        self.stderr.write(
            f"{plan.requests:,} requests to {plan.endpoint}, about {plan.expected_tokens:,} tokens."
        )
        if options["plan"]:
            if json:
                self.print_json(WritingPlanSerializer(plan).data)
            for prompt in () if json else plan.examples:
                self.stdout.write(f"=====\n{prompt.instructions}\n\n{prompt.data}\n\n")
            return
        job = start_with_consent(
            found,
            lambda: start_writing(found, *asked),
            agrees=options["agree"],
            cap=cap,
            suggested_cap=plan.suggested_cap,
        )
        result = self.run_job(job)
        if json:
            self.print_json(result)
            return
        self.stdout.write(
            "{written:,} written, {left_out:,} missing, invalid or repeated. "
            "{tokens:,} tokens.".format(**result)
        )
