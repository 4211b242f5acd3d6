"""The labels that the machine may learn from."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from django.db.models import Count, Exists, Min, OuterRef, QuerySet, Subquery

from annotation.analyses.queries.sources import drawn_beside_files
from annotation.common import seen
from annotation.common.batches import batches
from annotation.common.chances import Draw, weights_of
from annotation.corpus.models import Proposition, Split
from annotation.labelling.models import SAMPLED, Item, Judgment, Origin, Queue, State
from annotation.labelling.outcome import CROWD_FROM, standing, vote_counts
from annotation.labelling.queries.draws import draws_of, undrawn_count
from annotation.labelling.queries.heldout import ROUTED
from annotation.labelling.queries.item_counts import count_of, items_in
from annotation.labelling.queries.outcomes import outcome_batches, outcomes_of
from annotation.labelling.scores.queries import standing_routings
from annotation.labelling.votes.rule import commonest
from annotation.projects.models import Project
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types
from annotation.questions.spec import Spec
from mlworker import engine
from mlworker.queries.columns import readable_columns, stored_cells

# Labels from the queues stop adding to a retraining here, per type, so that its time is bounded.
MOST_ROUTED_LABELS = 10_000
LEARNT_FROM = ("", Split.TRAINING, Split.HELDOUT)


@dataclass
class TrainingRow:
    """One proposition and its final labels, in a form that JSON keeps."""

    id: str
    text: str
    is_heldout: bool
    # By question: true or false, or an option's key; and [label, start, end] of each span.
    labels: dict[str, bool | str] = field(default_factory=dict)
    spans: dict[str, Any] = field(default_factory=dict)
    # The types whose label is part of a random sample, so that figures may rest on it.
    measured: list[str] = field(default_factory=list)
    context: dict[str, str] = field(default_factory=dict)
    # By question, if rounds favoured likely positives: its weight in a figure about the corpus,
    # and in one about what the rounds left, to which k is applied. Otherwise both are 1.
    weights: dict[str, list[float]] = field(default_factory=dict)
    # "labelled" or "written", if a machine stands in for a person. It is then never measured.
    stand_in: str = ""
    # By question, where a crowd differed: each option's share of its votes.
    shares: dict[str, dict[str, float]] = field(default_factory=dict)

    def as_example(self) -> engine.Example:
        spans = {key: self.spans[key] for key in self.labels if key in self.spans}
        return engine.Example(
            self.text,
            self.labels,
            spans,
            context=self.context,
            is_stand_in=bool(self.stand_in),
            shares=self.shares,
        )


@dataclass(frozen=True)
class LabelCount:
    """How many final labels one type has outside eval."""

    type: PropositionType
    by_option: Counter[str]
    # If rounds favoured likely positives: about how many random ones its positives are worth to k.
    worth: int | None = None

    @property
    def items(self) -> int:
        return self.by_option.total()

    @property
    def positives(self) -> int:
        return self.items - self.by_option[self.type.spec.default]

    @property
    def positives_for_k(self) -> int:
        return self.positives if self.worth is None else self.worth

    @property
    def can_learn(self) -> bool:
        return engine.has_enough(self.by_option, self.type.spec.default, self.type.has_spans)


def question_of(key: str, spec: Spec) -> engine.Question:
    """What the engine is told."""
    if spec.is_binary:
        return engine.Question(key, span_labels=tuple(each.key for each in spec.span_labels))
    options = tuple(spec.ranks)
    tolerance = sum(not spec.differ(options[0], other) for other in options[1:])
    return engine.Question(key, options, spec.default, spec.metric == "ordinal", tolerance)


def training_state(project: Project) -> seen.State:
    """A run counts from the moment that it is asked for."""
    newest = project.runs.order_by("id").last()
    return {"the newest run": newest and str(newest), "the split": [project.split_at]}


def label_counts(project: Project) -> list[LabelCount]:
    """From the index alone, so duplicates of eval's texts are still counted."""

    final = items_in(project, splits=LEARNT_FROM, states=[State.FINAL, State.DISPUTED])

    def count(label: bool) -> Subquery:
        holding = final.filter(guideline_version__gte=OuterRef("holds_from_version"))
        return count_of(holding.filter(type=OuterRef("pk"), label__in=[label]))

    def by_option(each: Any) -> Counter[str]:
        if each.spec.is_binary:
            return Counter({YES: each.yes, NO: each.no})
        holding = final.filter(type=each, guideline_version__gte=each.holds_from_version)
        counts = holding.filter(label__in=[False, True]).values_list("option").annotate(Count("id"))
        return Counter(dict(counts))

    types = project.types.filter(is_retired=False).annotate(yes=count(True), no=count(False))
    counts, draws = [LabelCount(each, by_option(each)) for each in types], draws_of(project)
    return [_with_worth(each, final, draws) if draws else each for each in counts]


def _with_worth(count: LabelCount, final: QuerySet[Item], draws: dict[int, Draw]) -> LabelCount:
    """As in a run's `Tally`, but with no scores yet the negatives stand for the low ones."""
    holding = final.filter(
        type=count.type,
        split=Split.TRAINING,
        label__in=[False, True],
        guideline_version__gte=count.type.holds_from_version,
    )
    labels = {pk: it for pk, it in holding.values_list("proposition", "label") if pk in draws}
    if not (labels and count.type.spec.default):
        return count
    weights = weights_of([draws[pk] for pk in labels]).of_rest
    is_yes = np.array(list(labels.values()))
    if not (low := weights[~is_yes]).any():
        return count
    worth = weights[is_yes].sum() * low.sum() / (low @ low)
    return replace(count, worth=round(count.positives - is_yes.sum() + worth))


def training_rows(project: Project) -> list[TrainingRow]:
    """Dev, and heldout as far as it is final. Never eval, nor a duplicate of an eval text."""
    rows: dict[int, TrainingRow] = {}
    for each in active_types(project):
        holding = project.items.filter(
            type=each, label__isnull=False, guideline_version__gte=each.holds_from_version
        ).exclude(split=Split.EVAL)
        _add(rows, each, holding.exclude(queue__in=ROUTED), lambda pk, rank: True)
        routed = holding.filter(queue__in=ROUTED).order_by("rank")[:MOST_ROUTED_LABELS]
        _add(rows, each, routed, _fair_sample(project, each))
        _add_votes(rows, each)
        if each.has_spans:
            _add_spans(rows, each.key, holding.filter(label=True, state=State.FINAL))
    if columns := readable_columns(project):
        for ids in batches(rows):
            cells = Proposition.objects.filter(pk__in=ids).values_list("id", "group", "extra")
            for pk, group, extra in cells:
                rows[pk].context = stored_cells(project, columns, group, extra)
    eval_texts = project.propositions.filter(split=Split.EVAL).values_list("text", flat=True)
    barred = set(map(engine.duplicate_key, eval_texts))
    rows = {
        pk: row for pk, row in sorted(rows.items()) if engine.duplicate_key(row.text) not in barred
    }
    if draws := draws_of(project):
        for each in active_types(project):
            _add_weights(rows, each.key, draws)
    return list(rows.values())


def _add_weights(rows: dict[int, TrainingRow], key: str, draws: dict[int, Draw]) -> None:
    measured = {pk: row for pk, row in rows.items() if key in row.measured}
    if not (drawn := [pk for pk in measured if pk in draws]):
        return
    weights = weights_of([draws[pk] for pk in drawn])
    heldout = sum(row.is_heldout for row in measured.values())
    in_corpus = weights.beside(heldout / max(undrawn_count(draws), heldout, 1))
    # No heavier than an item of heldout, which is a plain sample of the same rest.
    in_rest = weights.of_rest / (weights.of_rest.max() or 1)
    for pk, *pair in zip(drawn, in_corpus.tolist(), in_rest.tolist(), strict=True):
        rows[pk].weights[key] = pair


def _fair_sample(project: Project, of_type: PropositionType) -> Callable[[int, int], bool]:
    """Whether figures may rest on a routed item, by its proposition and rank."""
    end, prompted = _first_unfinished(project, of_type), _prompted(project, of_type)
    # The estimates' sample favours hard items. Only among the rest of a stretch is it a fair part.
    drawn = project.items.filter(SAMPLED, type=of_type, queue=Queue.ANNOTATE)
    if standing_routings(project).filter(type=of_type).exists():
        drawn = drawn.exclude(split=Split.HELDOUT)
    beside_files = drawn_beside_files(project, of_type.pk)
    prompted |= set(drawn.values_list("proposition", flat=True)).difference(beside_files)
    return lambda pk, rank: (end is None or rank < end) and pk not in prompted


def _first_unfinished(project: Project, proposition_type: PropositionType) -> int | None:
    """The order of work is random, so the items before this rank are a random sample.

    Those after it are not: they lack whatever is still in the slower queue or with the
    adjudicator, and that is where the machine's misses are.
    """
    unfinished = project.items.filter(
        label=None, split=Split.HELDOUT, queue__in=ROUTED, type=proposition_type
    )
    return unfinished.aggregate(rank=Min("rank"))["rank"]


def _prompted(project: Project, of_type: PropositionType) -> set[int]:
    """The propositions whose positive the annotators overlooked, and the adjudicator then gave.

    The machine catches these only where it scores high, so they would flatter it and raise k.
    """
    if not of_type.spec.default:
        return set()
    answers = Judgment.objects.filter(item=OuterRef("pk"))
    positives = items_in(project, splits=[Split.HELDOUT], queues=ROUTED, states=[State.FINAL])
    overlooked = positives.filter(type=of_type, label=True).filter(
        Exists(answers), ~Exists(answers.exclude(value=of_type.spec.default))
    )
    return set(overlooked.values_list("proposition", flat=True))


def _add(
    rows: dict[int, TrainingRow],
    of_type: PropositionType,
    items: QuerySet[Item],
    is_measured: Callable[[int, int], bool],
) -> None:
    columns = ("proposition", "proposition__external_id", "proposition__text", "split", "rank")
    answer = "label" if of_type.spec.is_binary else "option"
    for pk, external_id, text, split, rank, label in items.values_list(*columns, answer):
        row = rows.setdefault(pk, TrainingRow(external_id, text, split == Split.HELDOUT))
        row.labels[of_type.key] = label
        if is_measured(pk, rank):
            row.measured.append(of_type.key)


def _add_votes(rows: dict[int, TrainingRow], of_type: PropositionType) -> None:
    """A crowd's disputes count by their commonest answer: its unanimous items are the easy ones.

    An adjudicator's label, or one that goes against the commonest answer, is learnt as it is.
    """
    key, spec = of_type.key, of_type.spec
    answered = items_in(of_type.project, splits=LEARNT_FROM, states=[State.FINAL, State.DISPUTED])
    voted = answered.filter(type=of_type, answered__gte=CROWD_FROM)
    voted = voted.exclude(origin__in=[Origin.ADJUDICATED, Origin.IMPORTED])
    listed = voted.order_by("id").values_list("id", "proposition", "label", "queue")
    wanted = [
        item_id
        for item_id, pk, label, queue in listed
        if (label is None and queue not in ROUTED) or (pk in rows and key in rows[pk].labels)
    ]
    for ids in batches(wanted):
        items = list(Item.objects.filter(pk__in=ids).order_by("id"))
        disputed = Proposition.objects.only("external_id", "text").in_bulk(
            [item.proposition_id for item in items if item.label is None]
        )
        for item, outcome in zip(items, outcomes_of(items), strict=True):
            answers = standing(outcome.answers, of_type.holds_from_version)
            counts, pk = vote_counts(spec, answers), item.proposition_id
            voters, most = sum(counts.values()), max(counts.values())
            if voters < CROWD_FROM:
                continue
            if pk in disputed and item.queue not in ROUTED:
                text, is_heldout = disputed[pk].text, item.split == Split.HELDOUT
                row = rows.setdefault(pk, TrainingRow(disputed[pk].external_id, text, is_heldout))
                option = commonest(spec, counts, text)
                row.labels[key] = option == YES if spec.is_binary else option
                row.measured.append(key)
            elif counts.get(item.option) != most:
                continue
            if most < voters:
                rows[pk].shares[key] = {option: n / voters for option, n in counts.items() if n}


def _add_spans(rows: dict[int, TrainingRow], key: str, positives: QuerySet[Item]) -> None:
    for batch in outcome_batches(positives):
        for item, outcome in batch:
            if item.proposition_id in rows and outcome.answer.spans:
                rows[item.proposition_id].spans[key] = outcome.answer.spans
