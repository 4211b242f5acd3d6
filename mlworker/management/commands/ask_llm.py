from argparse import ArgumentParser
from typing import Any

from django.template.defaultfilters import pluralize

from annotation.common.seen import fingerprint
from annotation.jobs.commands import ArgumarkCommand
from annotation.projects.queries import project_named
from mlworker.llm.actions import consent
from mlworker.llm.actions.labelling import start_labelling
from mlworker.llm.api import ConsentSerializer, LlmPlanSerializer
from mlworker.llm.queries.access import consent_state, current_consent
from mlworker.llm.queries.plans import Plan, Scope, Selection, plan_labelling
from mlworker.management.consent import start_with_consent

ASKING = ("scope", "question", "again", "agree", "plan")


class Command(ArgumarkCommand):
    help = "Have the site's LLM answer a project's questions. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--scope", choices=Scope.values, help=f"default: {Selection.scope}")
        parser.add_argument("--sample", type=int, metavar="N", help="N propositions, at random")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument(
            "--question", action="append", metavar="KEY", help="may be repeated; default: all"
        )
        parser.add_argument("--again", action="store_true", help="also where a reply was of no use")
        parser.add_argument("--plan", action="store_true", help="only show what would be sent")
        parser.add_argument("--agree", action="store_true", help="agree that the texts are sent")
        parser.add_argument(
            "--cap", type=int, metavar="TOKENS", help="in all; alone, it only changes the cap"
        )
        parser.add_argument("--withdraw", action="store_true", help="only withdraw the consent")
        parser.add_argument("--json", action="store_true", help="print one JSON document")

    def handle(self, project: str, sample: int | None, cap: int | None, **options: Any) -> None:
        found = project_named(project)
        if options["withdraw"]:
            consent.withdraw(found)
            self.stderr.write("The consent is withdrawn. Nothing more is sent.")
            return
        state = consent_state(found)
        asks = sample is not None or any(options[name] for name in ASKING)
        if cap is not None and not asks and current_consent(found):
            changed = consent.agree(found, cap, seen=fingerprint(state))
            self.stderr.write(f"The cap is {cap:,} tokens, and {changed.spent:,} are spent.")
            if options["json"]:
                self.print_json(ConsentSerializer(changed).data)
            return
        scope = options["scope"] or Selection.scope
        scope, size = (scope, Selection.size) if sample is None else ("sample", sample)
        questions = options["question"] or ()
        selection = Selection(scope, questions, size, options["seed"], options["again"])
        plan = plan_labelling(found, selection)
        if options["plan"]:
            self._show(plan, options["json"])
            return
        self.stderr.write(_summary(plan))
        job = start_with_consent(
            found,
            lambda: start_labelling(found, selection, seen=fingerprint(plan.state)),
            agrees=options["agree"],
            cap=cap,
            suggested_cap=plan.suggested_cap,
        )
        result = self.run_job(job)
        if options["json"]:
            self.print_json(result)
            return
        self.stdout.write(
            "{answered:,} answered, {no_answer:,} with no usable reply, "
            "{answered_before:,} asked before. {tokens:,} tokens.".format(**result)
        )

    def _show(self, plan: Plan, as_json: bool) -> None:
        if as_json:
            self.print_json(LlmPlanSerializer(plan).data)
            return
        for part in plan.parts:
            if part.example:
                self.stdout.write(
                    f"===== {part.question.key}: {part.requests:,} requests like this"
                )
                self.stdout.write(f"{part.example.instructions}\n\n{part.example.data}\n\n")
        self.stdout.write(_summary(plan))


def _summary(plan: Plan) -> str:
    beside = f", with its {', '.join(plan.columns)}" if plan.columns else ""
    return (
        f"{plan.requests:,} request{pluralize(plan.requests)} to {plan.endpoint}, "
        f"about {plan.expected_tokens:,} tokens. "
        f"Each has a question, its guideline and one text{beside}."
    )
