"""Every judgment and adjudication, with all its revisions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from annotation.formats.dataset import Entry, RawAnswer
from annotation.formats.marks import as_marks
from annotation.formats.records import Label
from annotation.models import Adjudication, Item, Judgment
from annotation.outcome import derive
from annotation.queries.exporting.entries import Entries, is_withheld
from annotation.queries.label_rows import ItemRow

VERDICT = (
    *("id", "item_id", "member_id", "value", "spans", "credibility", "seconds"),
    *("guideline_version", "created_at"),
)
JUDGMENT = (*VERDICT, "queue", "routing_id", "shown_label", "spans_proposed", "note", "is_raised")


def raw_answers(entries: Entries) -> Iterator[tuple[Entry, list[RawAnswer]]]:
    positions = {each.pk: position for position, each in enumerate(entries.types)}
    for batch in entries.batches():
        ids = list(batch)
        decisions = _by_item(Adjudication, ids, (*VERDICT, "reason", "last_judgment_id"))
        judgments = _by_item(Judgment, ids, JUDGMENT)
        items = Item.objects.filter(proposition_id__in=ids).values_list(
            "proposition_id", "type_id", "id", *ItemRow._fields
        )
        answers: dict[int, list[RawAnswer]] = defaultdict(list)
        for pk, type_id, item_id, *item in sorted(items):
            position = positions.get(type_id)
            if position is not None and not is_withheld(batch[pk].finals[position]):
                key, history = entries.types[position].key, judgments[item_id]
                answers[pk] += _history(entries, key, ItemRow(*item), history, decisions[item_id])
        yield from ((entry, answers[pk]) for pk, entry in batch.items())


def _by_item(
    model: type[Judgment | Adjudication], proposition_ids: Sequence[int], fields: Sequence[str]
) -> dict[int, list[Any]]:
    rows = model.objects.filter(item__proposition_id__in=proposition_ids)
    grouped = defaultdict(list)
    for row in sorted(rows.values_list(*fields, named=True)):
        grouped[row.item_id].append(row)
    return grouped


def _history(
    entries: Entries, key: str, item: ItemRow, judgments: list[Any], decisions: list[Any]
) -> Iterator[RawAnswer]:
    names, has_notes = entries.names, not entries.selection.pseudonyms
    outcome = derive(item, judgments, decisions[-1] if decisions else None)

    def answer(row: Any, stands: bool, routing_id: int | None, **details: Any) -> RawAnswer:
        given = (row.value, names.person(row.member_id), as_marks(row.spans), row.credibility)
        label = Label(key, *given, row.seconds, row.created_at, **details)
        is_set_aside = row.guideline_version < item.min_guideline_version
        model, k = names.machine(routing_id, None)
        return RawAnswer(label, stands, is_set_aside, row.guideline_version, model, k)

    # Notes are free text, which may well name a colleague.
    for row in judgments:
        yield answer(
            row,
            row in outcome.answers,
            row.routing_id,
            queue=row.queue,
            shown_label=row.shown_label,
            note=row.note if has_notes else "",
            is_raised=row.is_raised,
            spans_proposed=row.spans_proposed,
        )
    for row in decisions:
        reason = row.reason if has_notes else ""
        yield answer(row, row is outcome.verdict, None, note=reason, is_adjudication=True)
