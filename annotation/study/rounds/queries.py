"""How each training round went, and what it leaves to discuss."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.common import seen
from annotation.corpus.context import Detail, shown_details
from annotation.corpus.models import Proposition, Split
from annotation.labelling.models import UNPLACED, Item, Judgment, Queue, Round, State
from annotation.labelling.queries.item_counts import items_in
from annotation.projects.models import Member, Project
from annotation.quality.counts import RunningCounts, blind_passes, pass_to_discuss
from annotation.quality.measures import QuestionAgreement
from annotation.quality.queries.agreement import agreement_by_round
from annotation.quality.queries.counts import Restarts, answer_histories
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types, current_guideline
from annotation.questions.shown import option_words
from annotation.study.guidelines.queries import example_state, quotation
from annotation.study.propositions.queries.history import HistoryEntry, entries_of, hidden_items


@dataclass(frozen=True)
class TypeAgreement:
    type: PropositionType
    agreement: QuestionAgreement


@dataclass(frozen=True)
class RoundReport:
    round: Round
    items: int
    open: int
    to_discuss: int
    types: list[TypeAgreement]
    # Items that were queued again under a later guideline.
    requeued: int
    is_begun: bool

    @property
    def answered(self) -> int:
        return self.items - self.open


@dataclass(frozen=True)
class Unopened:
    """The blind work that is in no queue yet, in propositions."""

    training: int
    eval: int


@dataclass(frozen=True)
class Disagreement:
    item: Item
    # Each person's blind answer.
    answers: list[HistoryEntry]
    is_example: bool
    # The columns that the annotators saw.
    details: list[Detail]

    @property
    def options(self) -> list[tuple[str, str]]:
        return option_words(self.item.type.spec)

    @property
    def state(self) -> seen.State:
        return example_state(self.item)


def round_reports(
    project: Project, running: RunningCounts, rounds: Sequence[Round] | None = None
) -> list[RoundReport]:
    types = active_types(project)
    rounds = list(project.rounds.all()) if rounds is None else rounds
    found = agreement_by_round(running, types, [each.pk for each in rounds])
    training = items_in(project, splits=[Split.TRAINING]).filter(type__in=types)
    items: Counter[tuple[int, bool]] = Counter()
    requeued: Counter[int] = Counter()
    rows = training.values_list("round", "state").annotate(
        every=Count("id"), again=Count("id", filter=Q(min_guideline_version__gt=0))
    )
    for round_id, state, count, again in rows:
        items[round_id, state == State.OPEN] += count
        requeued[round_id] += again
    in_rounds = items_in(project, queues=[Queue.TRAINING])
    begun = set(answered_here(in_rounds).values_list("round", flat=True).distinct())
    type_ids = {each.pk for each in types}
    to_discuss = Counter(key[0] for key in running.to_discuss if key[1] in type_ids)
    return [
        RoundReport(
            each,
            items=items[each.pk, True] + items[each.pk, False],
            open=items[each.pk, True],
            to_discuss=to_discuss[each.pk],
            types=[TypeAgreement(kind, found[each.pk, kind.pk]) for kind in types],
            requeued=requeued[each.pk],
            is_begun=each.pk in begun,
        )
        for each in rounds
    ]


def answered_here(items: QuerySet[Item]) -> QuerySet[Item]:
    """Those that someone has answered in a queue, even if they undid it.

    A file's answers count only if it brought the study, and they were given in the item's queue.
    """
    moved = Q(corpus_import__study__has_key="runs", queue=OuterRef("queue"))
    answers = Judgment.given.filter(
        Q(corpus_import=None) | moved, item=OuterRef("pk"), member__isnull=False
    )
    return items.filter(Exists(answers))


def next_round_number(project: Project) -> int:
    last = project.rounds.last()
    return last.number + 1 if last else 1


def untouched_training(project: Project) -> QuerySet[Proposition]:
    """The training propositions with no label and in no round, which ending stage 1 moves."""
    taken = Item.objects.filter(proposition=OuterRef("pk")).exclude(UNPLACED)
    return project.propositions.filter(~Exists(taken), split=Split.TRAINING)


def unopened(project: Project) -> Unopened:
    def waiting(split: Split) -> int:
        items = items_in(project, splits=[split], states=[State.WAITING])
        return items.filter(type__in=active_types(project)).values("proposition").distinct().count()

    return Unopened(waiting(Split.TRAINING), waiting(Split.EVAL))


def items_to_discuss(
    running: RunningCounts, training_round: Round, types: Sequence[PropositionType]
) -> list[int]:
    """Ids of the items with differing, unsure or raised answers, type by type."""
    type_ids = {each.pk for each in types}
    keys = sorted(key for key in running.to_discuss if key[0] == training_round.pk)
    return [item_id for _, type_id, item_id in keys if type_id in type_ids]


def disagreements(viewer: Member, item_ids: Sequence[int]) -> list[Disagreement]:
    """Without those that the viewer has yet to answer."""
    # Filtering by project in SQL would make SQLite walk all of the project's items.
    rows = Item.objects.filter(pk__in=item_ids).select_related("proposition", "type")
    found = {item.pk: item for item in rows if item.project_id == viewer.project_id}
    hidden = hidden_items(viewer, list(found.values()))
    histories, entries = answer_histories(item_ids), entries_of(list(found.values()))
    guidelines = {each.pk: current_guideline(each).body for each in viewer.project.types.all()}
    restarts, shown = Restarts(viewer.project), []
    for item in (found[pk] for pk in item_ids if pk in found and pk not in hidden):
        versions = restarts.of(item.type_id, item.min_guideline_version)
        blind = {row.id for row in pass_to_discuss(blind_passes(versions, histories[item.pk]))}
        answers = [entry for entry in entries[item.pk] if entry.judgment_id in blind]
        is_example = quotation(item.proposition.text) in guidelines[item.type_id]
        details = shown_details(viewer.project, item.proposition)
        shown.append(Disagreement(item, answers, is_example, details))
    return shown
