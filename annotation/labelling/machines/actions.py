"""Adding, hiding and removing a machine, and storing its answers."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotation.common.batches import BATCH
from annotation.common.errors import Refusal
from annotation.common.seen import State, check_seen
from annotation.common.sql import execute
from annotation.jobs.models import Job
from annotation.labelling.machines.models import MAX_NAME, MAX_REASON, Machine, MachineAnswer
from annotation.labelling.machines.queries import machine_named
from annotation.labelling.scores.queries import routes_with
from annotation.projects.models import Member, Project
from annotation.questions.answer import BLANK, Answer
from annotation.questions.models import PropositionType
from annotation.questions.options import is_printable
from annotation.questions.spans import spans_to_json


class Given(NamedTuple):
    """What a machine said of one proposition. The caller has checked it with `Spec.checked`."""

    proposition_id: int
    # As it stood when the machine was asked, for its guideline version.
    question: PropositionType
    # Anything but an option, such as BLANK or unsure, is stored as no answer.
    answer: Answer = BLANK
    probability: float | None = None
    reason: str = ""
    probability_from: str = ""


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_NAME and is_printable(name)):
        raise Refusal(f"A machine needs a name of 1 to {MAX_NAME} printable characters.")
    return name


@transaction.atomic
def add_machine(
    project: Project,
    name: str,
    kind: Machine.Kind,
    record: dict[str, Any] | None = None,
    by: Member | None = None,
) -> Machine:
    project.lock()
    name = checked_name(name)
    if known := machine_named(project, name):
        raise Refusal(f"This project already has a machine called “{known.name}”.")
    return project.machines.create(name=name, kind=kind, record=record or {}, created_by=by)


@transaction.atomic
def store_answers(machine: Machine, answers: Iterable[Given], *, job: Job | None = None) -> int:
    """Append them, and say how many there were. No item, label or count of people's changes."""
    machine.project.lock()
    if not Machine.objects.filter(pk=machine.pk).exists():
        raise Refusal(f"The machine “{machine.name}” has been removed.")
    rows = [_row(machine, given, job) for given in answers]
    MachineAnswer.objects.bulk_create(rows, batch_size=BATCH)
    return len(rows)


def set_hidden(machine: Machine, is_hidden: bool) -> None:
    machine.is_hidden = is_hidden
    Machine.objects.filter(pk=machine.pk).update(is_hidden=is_hidden)


def removal_state(machine: Machine) -> State:
    return {"the number of its answers": machine.answers.count()}


@transaction.atomic
def remove_machine(machine: Machine, *, seen: str = "") -> None:
    """With its answers. The propositions that its files added stay."""
    project = machine.project
    project.lock()
    check_seen(seen, removal_state(machine))
    uses_it = Q(arguments__machine=machine.pk) | Q(pk__in=machine.answers.values("job"))
    if job := project.jobs.filter(uses_it, status__in=Job.ACTIVE).first():
        raise Refusal(f"“{job.title}” is using “{machine}”. Stop it, or wait until it has ended.")
    runs = machine.runs.all()
    if routes_with(project, runs):
        raise Refusal(f"“{machine}” routes heldout. Apply another run's k before you remove it.")
    runs.filter(pruned_at=None).update(pruned_at=timezone.now())
    execute("DELETE FROM annotation_machineanswer WHERE machine_id = %s", [machine.pk])
    machine.delete()


def _row(machine: Machine, given: Given, job: Job | None) -> MachineAnswer:
    answer = given.answer if given.answer.option else BLANK
    return MachineAnswer(
        machine=machine,
        proposition_id=given.proposition_id,
        type=given.question,
        value=answer.option,
        spans=spans_to_json(answer.spans) or None,
        choice=answer.choice,
        probability=given.probability if answer.option else None,
        probability_from=given.probability_from,
        reason=short_reason(given.reason),
        guideline_version=given.question.guideline_version,
        job=job,
    )


def short_reason(reason: str) -> str:
    """One line that any database can store."""
    storable = reason.replace("\0", "").encode(errors="replace").decode()
    line = " ".join(storable.split())
    return line if len(line) <= MAX_REASON else line[: MAX_REASON - 1] + "…"
