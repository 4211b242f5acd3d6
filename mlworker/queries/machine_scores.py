"""An LLM's or an imported machine's answers as a run's scores, and the labels that may test it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from annotation.labelling.machines.models import Machine, MachineAnswer
from annotation.labelling.machines.queries import current_answers
from annotation.labelling.models import Adjudication, Origin
from annotation.labelling.outcome import MACHINE_SAYS_YES_FROM
from annotation.labelling.queries.heldout import ROUTED
from annotation.labelling.queries.outcomes import outcome_batches
from annotation.labelling.scores.models import ModelRun, Prediction, TypeResult
from annotation.labelling.scores.thresholds import MAX_K
from annotation.questions.kinds.yes_no import YES
from annotation.questions.models import PropositionType
from mlworker.queries.examples import TrainingRow

# With fewer labels of an option, the machine is never taken to be sure of it.
SURE_NEEDS = 20


class Said(NamedTuple):
    option: str
    p: float


def answers_of(run: ModelRun, question: PropositionType | None = None) -> QuerySet[MachineAnswer]:
    """The usable ones, as they stood when the run was measured. Its k says nothing of others."""
    if run.machine is None:
        return MachineAnswer.objects.none()
    return current_answers(run.machine, question, up_to=run.last_answer).exclude(value="")


def newer_answers(run: ModelRun) -> int:
    return MachineAnswer.objects.filter(machine=run.machine_id, pk__gt=run.last_answer).count()


def said_by(
    run: ModelRun, question: PropositionType, by: str, **where: object
) -> dict[object, Said]:
    """Keyed by the field `by`. p is always on the side of the machine's own answer."""
    answers, default = answers_of(run, question), question.spec.default
    # Beside answers that have a probability, a bare one is not the surest but the least sure.
    bare = MAX_K if answers.exclude(probability=None).exists() else 0.0

    def chance(option: str, p: float | None) -> float:
        if option == default:
            return bare if p is None else min(p, MAX_K)
        return 1.0 if p is None or not default else max(p, MACHINE_SAYS_YES_FROM)

    rows = answers.filter(**where).values_list(by, "value", "probability").iterator()
    return {key: Said(option, chance(option, p)) for key, option, p in rows}


def confidence_in(result: TypeResult, option: str) -> float | None:
    """How often it was right to give this option. What it says of itself is not trusted."""
    figures = result.options.get(option, {})
    return figures.get("precision") if figures.get("items", 0) >= SURE_NEEDS else None


def predictions_of(result: TypeResult, items: Iterable[tuple[int, int]]) -> list[Prediction]:
    """For (item, proposition) pairs. Its spans are not copied: annotators would see them."""
    item_of = {proposition: pk for pk, proposition in items}
    ends = min(item_of, default=0), max(item_of, default=0)
    said = said_by(result.run, result.type, "proposition", proposition__pk__range=ends)
    return [
        Prediction(
            run=result.run,
            item_id=pk,
            mean=it.p,
            max=it.p,
            option="" if result.spec.is_binary else it.option,
            confidence=confidence_in(result, it.option),
        )
        for proposition, pk in item_of.items()
        if (it := said.get(proposition))
    ]


def independent_rows(
    machine: Machine, question: PropositionType, rows: Sequence[TrainingRow]
) -> list[TrainingRow]:
    """The measured rows, with labels that owe nothing to the machine.

    An adjudicator who could see its answer is replaced by the first annotator. Leaving those
    items out would leave out the hard ones, and flatter it.
    """
    key, spec, name = question.key, question.spec, "proposition__external_id"
    items = machine.project.items.filter(type=question)
    routed = items.filter(queue__in=ROUTED, run__machine=machine)
    labels: dict[str, bool | str | None] = dict.fromkeys(routed.values_list(name, flat=True))
    shown = machine.answers.filter(
        type=question,
        proposition=OuterRef("item__proposition"),
        created_at__lt=OuterRef("created_at"),
    )
    advised = Adjudication.objects.filter(Exists(shown), item=OuterRef("pk"), corpus_import=None)
    decided = items.filter(Exists(advised), origin=Origin.ADJUDICATED)
    names = dict(decided.values_list("id", name))
    for batch in outcome_batches(decided):
        for item, outcome in batch:
            given = sorted((it.id, it.value) for it in outcome.answers if it.value in spec.ranks)
            own = (given[0][1] == YES if spec.is_binary else given[0][1]) if given else None
            labels.setdefault(names[item.pk], own)
    return [
        replace(row, labels={key: label})
        for row in rows
        if key in row.measured and (label := labels.get(row.id, row.labels[key])) is not None
    ]
