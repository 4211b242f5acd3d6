"""Machines' answers as a table, their records, and their part of the card."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from annotation.corpus.formats.columns import label_column
from annotation.corpus.formats.machine_answers import MACHINE, MACHINE_KIND
from annotation.publishing.writers.card_tables import figure, plain_table
from annotation.publishing.writers.dataset import Dataset, MachineEntry, MachineLabel
from annotation.publishing.writers.methods import counted
from annotation.publishing.writers.sheets import Sheet
from annotation.publishing.writers.study import MachineFacts, StudyFacts
from annotation.publishing.writers.user_text import plain
from annotation.quality.machines.stats import EPSILONS, FEWEST_ITEMS
from annotation.questions.answer import BLANK, UNSURE

ANSWERS_FILE, RECORDS_FILE = "machines.csv", "machines.json"
NOT_ASKED = MachineLabel(BLANK, None, "")
METHOD = (
    "The alternative annotator test (Calderon, Reichart and Dror, ACL 2025) leaves each person out "
    "in turn, and asks whether the machine is as close to the other people as they are. It uses "
    f"the items with two blind answers, and the people who have {FEWEST_ITEMS} of them. A winning "
    "rate of 0.5 passes, at an epsilon of "
    + ", ".join(f"{epsilon} for {whom}" for epsilon, whom in EPSILONS.items())
    + ". Where there are spans, only the yes or no is compared."
)


def answers_sheet(dataset: Dataset) -> Sheet:
    """A cell is empty where the machine was not asked, and unsure where it gave no answer."""
    header = [MACHINE, MACHINE_KIND, "id", "text", *map(label_column, dataset.keys)]
    header += [name for each in dataset.span_types for name in each.columns]
    header += [f"{key}_{part}" for key in dataset.keys for part in ("probability", "reason")]

    def row(each: MachineEntry) -> list[Any]:
        entry, cells = each.entry, list[Any]()
        labels = [each.labels.get(position, NOT_ASKED) for position in range(len(dataset.types))]
        for label, (_, _, spec) in zip(labels, dataset.types, strict=True):
            cells.append("" if label is NOT_ASKED else spec.name_of(label.answer.option or UNSURE))
        for position, *_ in dataset.span_types:
            cells += dataset.types[position].spec.to_cells(labels[position].answer, entry.text)
        for label in labels:
            cells += [label.probability, label.reason]
        return [each.machine, each.kind, entry.id, entry.text, *cells]

    return header, map(row, dataset.machine_entries())


def records(machines: Sequence[MachineFacts]) -> str:
    listed = [{"name": it.name, "is_imported": it.is_imported, **it.record} for it in machines]
    return json.dumps(listed, ensure_ascii=False, indent=2) + "\n"


def card_section(study: StudyFacts) -> Iterator[str]:
    if not (study.machines or study.hidden_machines):
        return
    yield "## Machines beside the people"
    for each in study.machines:
        made = "Its answers were imported" if each.is_imported else "An LLM"
        model = f", the model “{each.record['model']}”" if each.record.get("model") else ""
        answers = sum(found.answers for found in each.comparisons.values())
        blank = sum(found.unanswered for found in each.comparisons.values())
        yield plain(
            f"{each.name}. {made}{model}: {counted(answers, 'answer')}"
            + (f", and {counted(blank, 'time')} no usable one." if blank else ".")
        )
    if study.hidden_machines:
        yield f"Left out of this card: {counted(study.hidden_machines, 'other machine')}."
    if not study.machines:
        return
    yield "No machine is counted among the annotators, and none of these answers is a label."
    if study.release:
        yield (
            f"`{ANSWERS_FILE}` has their answers, but for items that people may yet be given. "
            f"`{RECORDS_FILE}` has each one's model, prompt and settings, where they are known."
        )
    yield from _comparisons(study.machines)


def _comparisons(machines: Sequence[MachineFacts]) -> Iterator[str]:
    rows = [(it.name, name, found) for it in machines for name, found in it.comparisons.items()]
    if not rows:
        return
    yield plain_table(
        [
            *("machine", "question", "items", "people tested"),
            *(f"winning rate at {epsilon}" for epsilon in EPSILONS),
            *("advantage probability", "alpha with a person", "people's alpha"),
        ],
        (
            [
                *(machine, question, it.test.items, len(it.test.duels)),
                *(figure(it.test.winning_rate(epsilon)) for epsilon in EPSILONS),
                figure(it.test.advantage_probability),
                *(figure(it.with_people.alpha), figure(it.among_people.alpha)),
            ]
            for machine, question, it in rows
        ),
    )
    yield METHOD
    for machine, question, it in rows:
        cautions = dict.fromkeys(words for epsilon in EPSILONS for words in it.cautions(epsilon))
        if not it.test.duels:
            yield plain(f"{machine} on {question} was {it.verdict(0)}.")
        if cautions:
            yield plain(f"{machine} on {question}: {' '.join(cautions)}")
