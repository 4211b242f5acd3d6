"""Machines' answers and records, as exports and the card have them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from annotation.common.files.json_objects import Json
from annotation.labelling.machines.models import Machine
from annotation.labelling.machines.queries import current_answers, public_record, shown_machines
from annotation.projects.models import Project
from annotation.publishing.queries.entries import NOT_SELECTED, DatasetEntries, is_withheld
from annotation.publishing.queries.names import Names
from annotation.publishing.writers.dataset import MachineEntry, MachineLabel
from annotation.publishing.writers.study import MachineFacts
from annotation.quality.machines.queries import compare_all
from annotation.questions.answer import FIELDS, Answer


def machine_entries(entries: DatasetEntries) -> Iterator[MachineEntry]:
    """By proposition. As with scores, someone who may yet answer an item is not told."""
    machines, names = list(shown_machines(entries.project)), entries.names
    positions = {each.pk: position for position, each in enumerate(entries.types)}
    called = machine_names(entries.project, names)
    for batch in entries.batches() if machines else ():
        found: dict[tuple[int, int], dict[int, MachineLabel]] = {}
        for machine in machines:
            rows = current_answers(machine).filter(proposition__in=batch, type__in=positions)
            for pk, type_id, chance, reason, *fields in rows.values_list(
                "proposition", "type", "probability", "reason", *FIELDS
            ):
                final = batch[pk].finals[positions[type_id]]
                if final is NOT_SELECTED or (entries.blind_for is not None and is_withheld(final)):
                    continue
                label = MachineLabel(Answer.of(*fields), chance, names.guideline(reason))
                found.setdefault((pk, machine.pk), {})[positions[type_id]] = label
        for pk, entry in batch.items():
            for machine in machines:
                if labels := found.get((pk, machine.pk)):
                    yield MachineEntry(called[machine.pk], machine.kind, entry, labels)


def machine_names(project: Project, names: Names) -> dict[int, str]:
    """Without the team's names where there are pseudonyms, and still distinct."""
    return {
        each.pk: plain if (plain := names.guideline(each.name)) == each.name else f"{plain} {n}"
        for n, each in enumerate(shown_machines(project), 1)
    }


def machine_facts(project: Project, names: Names) -> list[MachineFacts]:
    called = machine_names(project, names)
    compared = compare_all(project, with_trained=False)
    return [
        MachineFacts(
            called[machine.pk],
            machine.kind == Machine.Kind.IMPORTED,
            _record(machine, names),
            {
                it.question.name: replace(it.found, commonest=names.guideline(it.found.commonest))
                for it in compared
                if it.source == machine
            },
        )
        for machine in shown_machines(project)
    ]


def _record(machine: Machine, names: Names) -> Json:
    def unnamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: unnamed(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(unnamed, value))
        return names.guideline(value) if isinstance(value, str) else value

    record = public_record(machine)
    model = {"model": names.model(str(record["model"]))} if "model" in record else {}
    return unnamed(record) | model
