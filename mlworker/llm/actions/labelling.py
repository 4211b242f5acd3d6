"""Having the LLM answer a project's questions. Its answers are a machine's, never labels."""

from dataclasses import asdict
from itertools import count
from typing import Any

from django.db import transaction
from django.db.models import Max

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen, fingerprint
from annotation.corpus.models import Proposition
from annotation.jobs.attempt import Attempt
from annotation.jobs.models import Job
from annotation.labelling.machines.actions import Given, add_machine, store_answers
from annotation.labelling.machines.models import MAX_NAME, Machine
from annotation.labelling.machines.queries import machine_named
from annotation.projects.models import Member, Project
from annotation.questions.models import PropositionType
from mlworker.llm.actions.metering import send_metered, start_metered
from mlworker.llm.exchange.reading import read_reply
from mlworker.llm.exchange.records import Reply
from mlworker.llm.queries.plans import (
    Part,
    Plan,
    Selection,
    machine_for,
    plan_labelling,
    prompt_record,
    settings_record,
)

LABEL = "llm-label"
CHANGED = (
    "A question, its guideline, the shown columns, the model or the length of its replies has "
    "changed since this job was started. "
    "The answers so far are kept. Start again from the LLM page."
)


def start_labelling(
    project: Project, selection: Selection, by: Member | None = None, *, seen: str = ""
) -> Job:
    return start_metered(project, LABEL, labelling_arguments(project, selection, seen), by)


def labelling_arguments(project: Project, selection: Selection, seen: str = "") -> dict[str, Any]:
    """What `label` needs. It then sends nothing but what the plan showed."""
    last = project.propositions.aggregate(last=Max("pk"))["last"]
    plan = plan_labelling(project, selection, up_to=last)
    check_seen(seen, plan.state)
    if not plan.selected:
        raise Refusal("This choice has no items. Choose a sample, or everything.")
    keys = [part.question.key for part in plan.parts]
    chosen = asdict(selection) | {"questions": keys}
    return {"selection": chosen, "up_to": last, "wording": fingerprint(plan.wording)}


def label(attempt: Attempt) -> dict[str, Any]:
    """Run again, it asks only what has no reply yet."""
    project, arguments = attempt.project, attempt.arguments
    selection = Selection(**arguments["selection"])
    as_started = _as_it_stands(project, selection)
    plan = plan_labelling(project, selection, up_to=arguments["up_to"], job=attempt.job)
    if fingerprint(plan.wording) != arguments["wording"]:
        raise Refusal(CHANGED)

    def check_unchanged() -> None:
        if _as_it_stands(project, selection) != as_started:
            raise Refusal(CHANGED)

    keeper = _Keeper(attempt.job, plan)
    # Another order each time, so that texts on which the server fails cannot block the rest.
    prompts = plan.prompts(seed=f"{attempt.job.pk} {attempt.job.attempt}")
    tally = send_metered(attempt, prompts, keeper.keep, plan.requests, check_unchanged)
    if tally.failed:
        raise Refusal(
            f"{tally.failed:,} of {plan.requests:,} requests had no reply. Trying again sends "
            f"only those. The last problem: {tally.last_problem}"
        )
    return {
        "machines": {key: machine.pk for key, machine in keeper.machines.items()},
        "answered": tally.usable,
        "no_answer": tally.unusable,
        "answered_before": sum(part.answered for part in plan.parts),
        "tokens": tally.tokens,
    }


def _as_it_stands(project: Project, selection: Selection) -> list[Any]:
    questions = project.types.filter(key__in=selection.questions, is_retired=False)
    return [
        *Project.objects.filter(pk=project.pk).values_list("shown_columns"),
        *questions.values_list("pk", "question", "definition", "guideline_version"),
    ]


class _Keeper:
    def __init__(self, job: Job, plan: Plan) -> None:
        self.job, self.project, self.endpoint = job, job.project, plan.endpoint
        self.machines = {it.question.key: it.machine for it in plan.parts if it.machine}

    @transaction.atomic
    def keep(self, asked: tuple[Part, Proposition], reply: Reply) -> str:
        part, proposition = asked
        self.project.lock()
        # An import may have been taken back meanwhile, or, after a cancel, a question changed.
        question = PropositionType.objects.filter(pk=part.question.pk).first()
        if not (question and Proposition.stored.filter(pk=proposition.pk).exists()):
            return ""
        reading = read_reply(question.spec, proposition.text, reply)
        given = Given(proposition.pk, part.question, **reading._asdict())
        store_answers(self._machine(part, reply), [given], job=self.job)
        return "" if reading.answer.option else reading.reason

    def _machine(self, part: Part, reply: Reply) -> Machine:
        """Made at the first reply, so that a wrong key leaves no empty machine behind."""
        key = part.question.key
        machine = machine_for(self.endpoint, part.question, part.asking) or self._new_machine()
        record = machine.record | {
            "prompt": machine.record["prompt"] | {key: prompt_record(part.asking)},
            # A server may put another model behind the same name.
            "served_as": sorted(
                {*machine.record["served_as"], _without_folder(reply.model)} - {""}
            ),
            "dropped_settings": sorted({*machine.record["dropped_settings"], *reply.dropped}),
        }
        if record != machine.record:
            machine.record = record
            machine.save(update_fields=["record"])
        self.machines[key] = machine
        return machine

    def _new_machine(self) -> Machine:
        stem = _without_folder(self.endpoint.model)[: MAX_NAME - 10]
        names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
        name = next(name for name in names if not machine_named(self.project, name))
        record = {"model": self.endpoint.model, "settings": settings_record(self.endpoint)}
        record |= {"prompt": {}, "served_as": [], "dropped_settings": []}
        return add_machine(self.project, name, Machine.Kind.LLM, record, self.job.created_by)


def _without_folder(model: str) -> str:
    """A local server may name its model by a path, which a release should not publish."""
    return model.rpartition("/")[2] or model if model.startswith("/") else model
