"""A machine's labels and an LLM's written examples, as rows to learn from and never to measure."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import F, QuerySet

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.corpus.models import Split
from annotation.labelling.machines.models import Machine, MachineAnswer
from annotation.labelling.machines.queries import current_answers, find_machine
from annotation.labelling.models import rank_of
from annotation.projects.models import Project
from annotation.questions.answer import Answer
from annotation.questions.kinds.yes_no import YES
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types
from mlworker import engine
from mlworker.llm.models import WrittenExample
from mlworker.queries.columns import readable_columns, stored_cells
from mlworker.queries.examples import TrainingRow

LABELLED, WRITTEN = "labelled", "written"
# Of a machine's labels, for each question. It bounds the time that training takes.
MOST_LABELLED = 2000


def written_examples(project: Project) -> QuerySet[WrittenExample]:
    """Those whose guideline still holds."""
    return WrittenExample.objects.filter(
        type__project=project,
        type__is_retired=False,
        guideline_version__gte=F("type__holds_from_version"),
    )


def stand_in_arguments(project: Project, machine: str, written: bool) -> dict[str, Any]:
    """For a training job. Empty if none are asked for."""
    arguments: dict[str, Any] = {}
    if machine:
        found = find_machine(project, machine)
        if not _usable(found).exists():
            raise Refusal(f"“{found}” has no answer outside eval under the current guideline.")
        arguments["machine"] = found.pk
    if written:
        if not written_examples(project).exists():
            raise Refusal("The LLM has written no examples under the current guideline.")
        arguments["written"] = True
    return arguments


def stand_in_rows(
    project: Project, arguments: dict[str, Any], own: Sequence[TrainingRow]
) -> list[TrainingRow]:
    """Never one of eval's texts, nor a text that a person has labelled for the same question."""
    if not ("machine" in arguments or "written" in arguments):
        return []
    eval_texts = project.propositions.filter(split=Split.EVAL).values_list("text", flat=True)
    barred = set(map(engine.duplicate_key, eval_texts))
    taken = {(engine.duplicate_key(row.text), key) for row in own for key in row.labels}
    rows: dict[str, TrainingRow] = {}
    for question in active_types(project):
        key, spec = question.key, question.spec
        for blank, answer in _offered(project, question, arguments):
            text = engine.duplicate_key(blank.text)
            if text in barred or (text, key) in taken or answer.option not in spec.ranks:
                continue
            taken.add((text, key))
            row = rows.setdefault(blank.id, blank)
            row.labels[key] = answer.option == YES if spec.is_binary else answer.option
            labels = {each.key for each in spec.span_labels}
            if spans := [each for each in answer.spans if each.label in labels]:
                row.spans[key] = spans
    return list(rows.values())


def _usable(machine: Machine, question: PropositionType | None = None) -> QuerySet[MachineAnswer]:
    answers = current_answers(machine, question).exclude(value="")
    return answers.exclude(proposition__split=Split.EVAL)


def _offered(
    project: Project, question: PropositionType, arguments: dict[str, Any]
) -> Iterator[tuple[TrainingRow, Answer]]:
    if "machine" in arguments:
        machine = project.machines.filter(pk=arguments["machine"]).first()
        if machine is None:
            raise Refusal("The machine whose labels were to be learnt has been removed.")
        ids = _usable(machine, question).values_list("pk", "proposition").iterator()
        drawn = heapq.nsmallest(MOST_LABELLED, ids, key=lambda pair: rank_of(pair[1]))
        columns = readable_columns(project)
        for batch in batches(sorted(pk for pk, _ in drawn)):
            answers = MachineAnswer.objects.filter(pk__in=batch).select_related("proposition")
            for each in answers.order_by("pk"):
                it = each.proposition
                cells = stored_cells(project, columns, it.group, it.extra)
                row = TrainingRow(f"{LABELLED} {it.pk}", it.text, False, stand_in=LABELLED)
                row.context = cells
                yield row, each.answer
    if "written" in arguments:
        for example in written_examples(project).filter(type=question).order_by("pk"):
            row = TrainingRow(f"{WRITTEN} {example.pk}", example.text, False, stand_in=WRITTEN)
            yield row, Answer.in_row(example)
