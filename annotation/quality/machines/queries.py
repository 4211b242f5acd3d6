"""Each machine beside the people. Only totals leave here, so no item's answer can be learnt."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.corpus.models import Split
from annotation.labelling.machines.models import Machine
from annotation.labelling.machines.queries import current_answers, shown_machines
from annotation.labelling.models import Item, Queue
from annotation.labelling.outcome import MACHINE_SAYS_YES_FROM, Revision
from annotation.labelling.scores.fit import why_unfit
from annotation.labelling.scores.models import ModelRun
from annotation.labelling.scores.queries import finished_runs, predates_split
from annotation.projects.models import Project
from annotation.quality.blind import blind_answers
from annotation.quality.machines.figures import Comparison, People, compare
from annotation.quality.queries.counts import answer_histories
from annotation.questions.answer import FIELDS, Answer
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types


class Compared(NamedTuple):
    question: PropositionType
    # A run is the project's trained model, on eval.
    source: Machine | ModelRun
    found: Comparison

    @property
    def name(self) -> str:
        source = self.source
        return source.name if isinstance(source, Machine) else f"Trained model, run {source.pk}"


def checked_epsilon(epsilon: float) -> float:
    if not 0 <= epsilon < 1:
        raise Refusal(
            "Epsilon is from 0 to below 1: usually 0.1 for a crowd, 0.15 for skilled people and "
            "0.2 for experts."
        )
    return epsilon


def compare_machine(machine: Machine) -> list[Compared]:
    """On each question that it was asked."""
    return list(_compare(machine.project, [machine], None))


def compare_all(project: Project, *, with_trained: bool = True) -> list[Compared]:
    """By question: the machines that are not hidden, and the newest trained model."""
    run = finished_runs(project).filter(is_trained=True).exclude(scored_at=None).first()
    honest = run if with_trained and run and not predates_split(run, project) else None
    return list(_compare(project, list(shown_machines(project)), honest))


def _compare(
    project: Project, machines: Sequence[Machine], run: ModelRun | None
) -> Iterator[Compared]:
    for question in active_types(project):
        everyone: People | None = None
        for machine in machines:
            rows = current_answers(machine, question).values_list("proposition", *FIELDS)
            if given := {pk: Answer.of(*fields) for pk, *fields in rows.iterator()}:
                everyone = everyone or _people(question)
                yield Compared(question, machine, compare(question.spec, given, everyone))
        if run and (given := _predicted(run, question)):
            on_eval = _people(question, split=Split.EVAL)
            yield Compared(question, run, compare(question.spec, given, on_eval))


def _predicted(run: ModelRun, question: PropositionType) -> dict[int, Answer]:
    """On eval, which no run learns from. Heldout is scored only where it has no answer yet."""
    result = run.results.filter(type=question, is_learnt=True).first()
    if result is None or result.only_proposes or why_unfit(result):
        return {}
    on_eval = _items(question, split=Split.EVAL)
    rows = run.predictions.filter(item__in=on_eval).values_list(
        "item__proposition", "mean", "option"
    )
    return {
        pk: Answer.of(option or (YES if mean >= MACHINE_SAYS_YES_FROM else NO))
        for pk, mean, option in rows
    }


def _items(question: PropositionType, **where: str) -> QuerySet[Item]:
    return Item.objects.filter(project=question.project_id, type=question, **where)


def _people(question: PropositionType, **where: str) -> People:
    """Only what was given under a guideline that still holds, and with no model's answer shown."""
    items, holds_from = _items(question, **where), question.holds_from_version
    shared = items.filter(answered__gt=1).values_list("id", "proposition", "min_guideline_version")
    blind, ranks = {}, question.spec.ranks
    for batch in batches(shared):
        histories = answer_histories([pk for pk, _, _ in batch])
        for pk, proposition, version in batch:
            holding = [
                it for it in histories[pk] if it.guideline_version >= max(version, holds_from)
            ]
            sure = [each for each in blind_answers(holding) if each.value in ranks]
            if len(sure) > 1:
                blind[proposition] = {each.member_id or 0: _own_part(each) for each in sure}
    finals = items.filter(label__isnull=False, guideline_version__gte=holds_from)
    simulated = question.project.members.filter(is_simulated=True).values_list("id", flat=True)
    favoured = items.filter(split=Split.TRAINING, round__is_enriched=True)
    return People(
        blind,
        dict(finals.exclude(queue=Queue.REVIEW).values_list("proposition", "option")),
        frozenset(simulated),
        frozenset(favoured.values_list("proposition", flat=True)),
    )


def _own_part(given: Revision) -> Answer:
    """Spans are proposed only after a yes, so the yes is still the person's own."""
    return given.answer.without_details() if given.spans_proposed else given.answer
