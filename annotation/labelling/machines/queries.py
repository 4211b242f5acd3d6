"""A project's machines, and the answers of theirs that stand."""

import re
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotation.common.errors import Refusal
from annotation.labelling.machines.models import Machine, MachineAnswer
from annotation.projects.models import Project
from annotation.questions.models import PropositionType
from annotation.questions.options import listed

RECORD = ("model", "served_as", "prompt", "settings", "dropped_settings")
PRIVATE = re.compile(r"url|address|host|server|endpoint|header|secret|key$|token$", re.IGNORECASE)


def shown_machines(project: Project) -> QuerySet[Machine]:
    return project.machines.filter(is_hidden=False)


def machine_named(project: Project, name: str) -> Machine | None:
    """Case and spacing do not matter."""
    wanted = name.casefold().split()
    return next((it for it in project.machines.all() if it.name.casefold().split() == wanted), None)


def find_machine(project: Project, name: str) -> Machine:
    if machine := machine_named(project, name):
        return machine
    known = listed(list(project.machines.all()))  # type: ignore[arg-type]
    hint = f"It has {known}." if known else "Import one's labels with --machine, or run an LLM."
    raise Refusal(f"“{project.name}” has no machine called “{name}”. {hint}")


def current_answers(
    machine: Machine, question: PropositionType | None = None, *, up_to: int | None = None
) -> QuerySet[MachineAnswer]:
    """Its newest row on each proposition and question, where a blank `value` is no answer.

    Skips what is left out of the corpus, and answers under a guideline that no longer holds.
    With `up_to`, as it was when that row was the newest.
    """
    then = Q() if up_to is None else Q(pk__lte=up_to)
    newer = MachineAnswer.objects.filter(
        then,
        machine=machine,
        type=OuterRef("type"),
        proposition=OuterRef("proposition"),
        pk__gt=OuterRef("pk"),
    )
    rows = MachineAnswer.objects.filter(
        ~Exists(newer),
        then,
        machine=machine,
        proposition__left_out="",
        guideline_version__gte=F("type__holds_from_version"),
    )
    return rows.filter(type=question) if question else rows


def public_record(machine: Machine) -> dict[str, Any]:
    """Its model, prompt and settings, and nothing that could say where it runs or let one in."""
    record = {name: machine.record[name] for name in RECORD if machine.record.get(name)}
    if "settings" in record:
        settings = record["settings"].items()
        record["settings"] = {name: it for name, it in settings if not PRIVATE.search(name)}
    return record
