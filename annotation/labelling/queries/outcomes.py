"""The one place that gathers what `outcome.derive` reads."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any, Generic, TypeVar

import orjson
from django.db.models import Q, QuerySet

from annotation.common.batches import batches
from annotation.common.prepared import prepared
from annotation.common.sql import fetch
from annotation.corpus.formats.records import LabelRecord
from annotation.labelling.models import Adjudication, Item, Judgment, SomeJudgments
from annotation.labelling.outcome import ItemTerms, Outcome, Revision, derive
from annotation.labelling.votes.fits import text_of, voting_of
from annotation.labelling.votes.rule import Voting
from annotation.questions.answer import FIELDS, Answer
from annotation.questions.models import PropositionType
from annotation.questions.spec import Spec

Description = TypeVar("Description")
# The machine's: p, its option and its confidence.
Opinion = tuple[float, str, float | None]

JUDGMENT_COLUMNS = Revision._fields[1:-1]
DECISION_COLUMNS = (
    *("id", "member_id", "guideline_version", "token", "seconds", "created_at"),
    "last_judgment_id",
)
TERM_COLUMNS = ItemTerms._fields[1:]
_terms = attrgetter(*TERM_COLUMNS)
REMEMBERED_OUTCOMES = 20_000
# From `type_id` on, these are all that an item's outcome depends on, short of an adjudication.
ITEMS_WITH_JUDGMENTS = f"""
    SELECT i.id, i.proposition_id, i.probability, i.machine_option, i.confidence, j.id, i.type_id,
        i.state, i.wanted, i.min_guideline_version, i.queue, i.routing_id, i.run_id,
        i.accepted_under, j.member_id, j.guideline_version, CAST(j.is_raised AS integer),
        j.queue, j.routing_id,
        {", ".join(f"j.{name}" for name in FIELDS)}
    FROM annotation_item i LEFT JOIN annotation_judgment j ON j.item_id = i.id
        AND NOT j.is_check AND NOT j.is_set_aside
    WHERE i.proposition_id IN ({{ids}}) ORDER BY i.proposition_id, i.type_id, j.id"""


def judgments_of(where: Q, among: SomeJudgments = Judgment.objects) -> dict[int, list[Revision]]:
    """By item, oldest first."""
    return _by_item(_judgment_rows(among.filter(where)))


def judgments_of_few(item_ids: Sequence[int]) -> dict[int, list[Revision]]:
    """`judgments_of` for the items of one screen."""
    return _by_item(_judgment_rows_of(item_ids))


def _judgment_rows(judgments: QuerySet[Judgment]) -> QuerySet[Judgment, tuple[Any, ...]]:
    return judgments.values_list(*JUDGMENT_COLUMNS, *FIELDS, "item_id")


@prepared
def _judgment_rows_of(item_ids: Sequence[int]) -> QuerySet[Judgment, tuple[Any, ...]]:
    return _judgment_rows(Judgment.objects.filter(item_id__in=item_ids))


def _by_item(rows: Iterable[tuple[Any, ...]]) -> dict[int, list[Revision]]:
    found, end = defaultdict(list), len(JUDGMENT_COLUMNS)
    for row in sorted(rows):
        found[row[-1]].append(Revision(Answer.of(*row[end:-1]), *row[:end]))
    return found


def decisions_of(where: Q) -> dict[int, list[Revision]]:
    """By item, oldest first."""
    found = defaultdict(list)
    columns = (*DECISION_COLUMNS, "item_id", "reason", *FIELDS)
    for row in sorted(Adjudication.objects.filter(where).values_list(*columns, named=True)):
        found[row.item_id].append(revision_of(row, note=row.reason))
    return found


def revision_of(row: Any, **more: Any) -> Revision:
    """From a judgment or an adjudication, with whichever columns it has."""
    columns = {name: getattr(row, name) for name in Revision._fields[1:] if hasattr(row, name)}
    return Revision(Answer.in_row(row), **columns, **more)


def outcome_of(
    spec: Spec,
    item: Any,
    judgments: Sequence[Revision],
    decisions: Sequence[Revision],
    voting: Voting | None = None,
) -> Outcome:
    """`item` is an Item, or a named row with its id and TERM_COLUMNS."""
    terms = ItemTerms(spec, *_terms(item))
    decision = decisions[-1] if decisions else None
    return derive(terms, judgments, decision, voting, lambda: text_of(item.id))


def rules_of(type_ids: Iterable[int]) -> dict[int, tuple[Spec, Voting | None]]:
    rows = PropositionType.objects.filter(pk__in=set(type_ids))
    return {each.pk: (each.spec, voting_of(each)) for each in rows}


def outcomes_of(items: Sequence[Any]) -> list[Outcome]:
    """The outcomes of up to BATCH items, in three queries."""
    where = Q(item_id__in=[item.id for item in items])
    judgments, decisions = judgments_of(where), decisions_of(where)
    rules = rules_of(item.type_id for item in items)
    return [
        outcome_of(spec, item, judgments[item.id], decisions[item.id], voting)
        for item in items
        for spec, voting in [rules[item.type_id]]
    ]


def outcome_batches(items: QuerySet[Item]) -> Iterator[list[tuple[Item, Outcome]]]:
    """Any number of items with their outcomes. The caller may change them along the way."""
    for ids in batches(sorted(items.values_list("id", flat=True))):
        batch = list(Item.objects.filter(pk__in=ids).order_by("id"))
        yield list(zip(batch, outcomes_of(batch), strict=True))


def outcomes_in_file(
    labels: Iterable[LabelRecord], specs: Mapping[str, Spec]
) -> dict[str, Outcome]:
    """By type, what a file's judgments on one proposition make of a new item."""
    people: dict[str, int | None] = {"": None}
    histories = defaultdict(list)
    for n, label in enumerate(labels):
        if not label.is_adjudication:
            person = people.setdefault(label.annotator, n)
            histories[label.type].append(Revision(label.answer, n, person, 0, label.is_raised))
    return {key: derive(ItemTerms(specs[key]), history, None) for key, history in histories.items()}


class OutcomeReader(Generic[Description]):
    """For a whole project. Most items have the same records as many others, so each such set of
    records is derived and described once.

    `describe` is given a type's id, an outcome, and the queue, routing and run of the latest work
    on its item.
    """

    def __init__(
        self, describe: Callable[[int, Outcome, str, int | None, int | None], Description]
    ):
        self._describe = describe
        self._rules: dict[int, tuple[Spec, Voting | None]] = {}
        self._remembered: dict[tuple[Any, ...], Description] = {}

    def read(self, ids: Sequence[int]) -> Iterator[tuple[int, int, Opinion | None, Description]]:
        """For each item of these sorted propositions: proposition, type, opinion, description."""
        # Adjudications first: the judgments that they name are then sure to be read too.
        where = Q(item__proposition__id__range=(ids[0], ids[-1]))
        # An edited proposition has a new id, far from those of its neighbours.
        is_dense = ids[-1] - ids[0] < 4 * len(ids)
        decisions = decisions_of(where if is_dense else Q(item__proposition__id__in=ids))
        # Preparing each id as a parameter would take as long as reading its row.
        found = fetch(ITEMS_WITH_JUDGMENTS.format(ids=", ".join(map(str, ids))))
        for item_id, group in groupby(found, itemgetter(0)):
            rows, decided = list(group), decisions.get(item_id)
            key = rows[0][6:] if len(rows) == 1 else tuple([row[6:] for row in rows])
            if decided or (described := self._remembered.get(key)) is None:
                outcome, described = self._derive(rows, decided[-1] if decided else None)
                is_usual = not (decided or outcome.answer.spans or outcome.verdict)
                if is_usual and len(self._remembered) < REMEMBERED_OUTCOMES:
                    self._remembered[key] = described
            first = rows[0]
            yield first[1], first[6], None if first[2] is None else first[2:5], described

    def _derive(self, rows: list[Any], decision: Revision | None) -> tuple[Outcome, Description]:
        type_id, _, wanted, min_version, queue, routing_id, run_id, accepted = rows[0][6:14]
        if type_id not in self._rules:
            self._rules |= rules_of([type_id])
        spec, voting = self._rules[type_id]
        p, option, sure = rows[0][2:5]
        terms = ItemTerms(spec, wanted, min_version, p, option, sure, accepted)
        judgments = [
            Revision(
                Answer.of(row[19], row[20] and orjson.loads(row[20]), *row[21:]),
                row[5],
                *row[14:19],
            )
            for row in rows
            if row[5] is not None
        ]
        outcome = derive(terms, judgments, decision, voting, partial(text_of, rows[0][0]))
        if outcome.answers:
            latest = max(outcome.answers, key=lambda judgment: judgment.id)
            queue, routing_id = latest.queue, latest.routing_id
        return outcome, self._describe(type_id, outcome, queue, routing_id, run_id)
