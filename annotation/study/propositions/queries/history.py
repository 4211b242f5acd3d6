"""Everything that has happened to a proposition's items, as far as the viewer may know it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from annotation.corpus.formats.study_rows import NO_TIME
from annotation.corpus.models import Proposition
from annotation.labelling.models import (
    LEFT_OUT,
    Adjudication,
    Assignment,
    Item,
    Judgment,
    Mark,
    Origin,
    State,
    StoredAnswer,
)
from annotation.labelling.queries.marks import Marked, is_blind_to_marks, with_marks
from annotation.labelling.queries.outcomes import outcomes_of
from annotation.labelling.scores.models import Prediction
from annotation.labelling.votes.rule import DAWID_SKENE, tally
from annotation.projects.models import Member, Role
from annotation.questions.models import PropositionType
from annotation.questions.shown import ShownAnswer, shown_answer


@dataclass(frozen=True)
class HistoryEntry:
    """One event. `kind` is handed, judgment, adjudication or prediction."""

    kind: str
    at: datetime
    who: str
    # An answer's, or the likeliest option of a prediction for a choice or a scale. By name.
    value: str = ""
    queue: str = ""
    # The label and the marked text of each span.
    spans: list[tuple[str, str]] = field(default_factory=list)
    choice: str = ""
    note: str = ""
    is_raised: bool = False
    spans_proposed: bool = False
    seconds: float | None = None
    guideline_version: int | None = None
    # For a prediction: the mean and the max over the folds, where the question has a default.
    mean: float | None = None
    max: float | None = None
    confidence: float | None = None
    judgment_id: int | None = None
    adjudication_id: int | None = None
    # False once it was revised, undone, set aside or made stale.
    stands: bool = True
    shown: ShownAnswer | None = None

    @property
    def is_timed(self) -> bool:
        """False for what came from a pseudonymous file."""
        return self.at.year != NO_TIME.year


@dataclass(frozen=True)
class ItemHistory:
    type: PropositionType
    # None while the pair is waiting and has no row, and while it is hidden.
    item: Item | None = None
    entries: list[HistoryEntry] = field(default_factory=list)
    is_hidden: bool = False

    @property
    def vote(self) -> str:
        """How its label was voted, if it was."""
        if self.item is None or self.item.origin != Origin.VOTED:
            return ""
        outcome = outcomes_of([self.item])[0]
        if outcome.verdict is None:
            return ""
        votes = ", ".join(tally(self.type.spec, [each.value for each in outcome.answers]))
        lot = " The tie was drawn by lot." if outcome.verdict.is_tie else ""
        strength = outcome.verdict.confidence
        if outcome.verdict.method == DAWID_SKENE:
            how = f"Dawid-Skene scores it {strength:.4f}, which is not its chance of being right."
        else:
            how = f"It is backed by {strength:.1%} of the answers."
        return f"Settled by vote ({votes}). {how}{lot}"

    @property
    def default(self) -> str:
        return self.type.spec.name_of(self.type.spec.default)

    @property
    def machine_option(self) -> str:
        return self.type.spec.name_of(self.item.machine_option) if self.item else ""


def histories_of(viewer: Member, proposition: Proposition) -> list[ItemHistory]:
    stored = Item.stored.filter(proposition=proposition)
    rows = list(stored.select_related("proposition", "type", "owner", "routing", "round"))
    hidden = hidden_items(viewer, rows)
    shown = [item for item in rows if item.pk not in hidden]
    entries = entries_of(shown)
    _add_assignments_and_scores(shown, entries)
    items = {item.type_id: item for item in rows}
    histories = []
    for each in viewer.project.types.all():
        item = items.get(each.pk)
        if item is not None and item.pk in hidden:
            histories.append(ItemHistory(each, is_hidden=True))
        elif item is not None:
            histories.append(ItemHistory(each, item, sorted(entries[item.pk], key=lambda e: e.at)))
        elif not each.is_retired:
            histories.append(ItemHistory(each))
    return histories


def marks_on(viewer: Member, proposition: Proposition) -> list[Mark]:
    shown = Proposition.stored.filter(pk=proposition.pk).exclude(is_blind_to_marks(viewer))
    return [mark for each in with_marks(shown) for mark in Marked.of(each).marks]


def hidden_items(viewer: Member, items: Sequence[Item]) -> set[int]:
    """The items that the viewer may yet answer. Of these they see no answer and no queue."""
    if not viewer.has_role(Role.ANNOTATOR):
        return set()
    assignments = Assignment.objects.filter(item__in=items).values_list("item", "member", "status")
    status = {item_id: each for item_id, member_id, each in assignments if member_id == viewer.pk}
    return {
        item.pk
        for item in items
        if status.get(item.pk) == Assignment.Status.HELD
        or (
            status.get(item.pk) not in (Assignment.Status.DONE, LEFT_OUT)
            and _may_come_to(viewer, item)
        )
    }


def _may_come_to(viewer: Member, item: Item) -> bool:
    if item.owner_id not in (None, viewer.pk):
        return False
    if item.state == LEFT_OUT:  # it may be put back
        return item.answered < item.wanted
    has_opinions = item.probability is not None or item.min_guideline_version > 0
    return item.state == State.OPEN or (item.state == State.WAITING and has_opinions)


def entries_of(items: Sequence[Item]) -> dict[int, list[HistoryEntry]]:
    """The judgments and adjudications of items that have their proposition and type loaded."""
    by_id = {item.pk: item for item in items}
    outcomes = outcomes_of(items)
    standing = {answer.id for outcome in outcomes for answer in outcome.answers}
    decisive = {it.source.id for it in outcomes if it.source and it.origin == Origin.ADJUDICATED}
    entries = defaultdict(list)
    for row in Judgment.given.filter(item__in=items).select_related("member").order_by("id"):
        entry = _entry("judgment", row, row.member, by_id[row.item_id])
        entries[row.item_id].append(
            replace(
                entry,
                queue=row.queue,
                note=row.note,
                is_raised=row.is_raised,
                spans_proposed=row.spans_proposed,
                judgment_id=row.pk,
                stands=row.pk in standing,
            )
        )
    for each in Adjudication.objects.filter(item__in=items).select_related("member").order_by("id"):
        entry = _entry("adjudication", each, each.member, by_id[each.item_id])
        entries[each.item_id].append(
            replace(entry, note=each.reason, adjudication_id=each.pk, stands=each.pk in decisive)
        )
    return entries


def _entry(kind: str, row: StoredAnswer, member: Member | None, item: Item) -> HistoryEntry:
    shown = shown_answer(item.type.spec, row.answer, item.proposition.text)
    return HistoryEntry(
        kind,
        row.created_at,
        member.name if member else "An imported file",
        item.type.spec.name_of(row.value),
        spans=[(span.label, span.text) for span in shown.spans],
        choice=shown.choice,
        shown=shown,
        seconds=row.seconds,
        guideline_version=row.guideline_version,
    )


def _add_assignments_and_scores(
    items: Sequence[Item], entries: dict[int, list[HistoryEntry]]
) -> None:
    for each in Assignment.objects.filter(item__in=items, is_check=False).select_related("member"):
        entries[each.item_id].append(
            HistoryEntry("handed", each.handed_at, each.member.name, each.status, each.queue)
        )
    by_id = {item.pk: item for item in items}
    for row in Prediction.objects.filter(item__in=items).select_related("run"):
        item = by_id[row.item_id]
        spec = item.type.spec
        entries[item.pk].append(
            HistoryEntry(
                "prediction",
                row.run.finished_at or row.run.created_at,
                str(row.run),
                spec.name_of(row.option),
                mean=row.mean if spec.default else None,
                max=row.max if spec.default else None,
                confidence=row.confidence,
                stands=item.run_id == row.run_id,
            )
        )
