"""Storing annotators' answers, and their undoing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db import connection

from annotation.actions.assignments import Hand, lease_end, locked_hand
from annotation.actions.settling import SETTLED_FIELDS, apply_outcome, save_items, update_rows
from annotation.actions.verdicts import checked_note, checked_token, verdict_fields
from annotation.errors import Refusal
from annotation.models import Assignment, Judgment, Member, Queue, Value
from annotation.outcome import derive
from annotation.spans import Span


@dataclass(frozen=True)
class Answer:
    # Value.WITHDRAWN undoes the person's answer, and hands the item back to them.
    value: str
    spans: Sequence[Span] = ()
    credibility: str = ""
    seconds: float | None = None
    spans_proposed: bool = False
    note: str = ""
    is_raised: bool = False
    # The version that was on screen, if it may be older than the current one.
    guideline_version: int | None = None
    token: str = ""


def record_judgment(member: Member, assignment_id: int, answer: Answer) -> Judgment:
    """Store an answer and move its item on. Sending the same answer again changes nothing.

    An answer is kept even if its lease has ended or its author was paused meanwhile. A second,
    different answer from the same person is a revision of the first.
    """
    return record_judgments(member, {assignment_id: answer})[0]


def record_judgments(member: Member, answers: Mapping[int, Answer]) -> list[Judgment]:
    """`record_judgment` for a page of answers, by assignment id: all of them or none."""
    with locked_hand(member) as hand:
        return store_answers(hand, answers)


def store_answers(hand: Hand, answers: Mapping[int, Answer]) -> list[Judgment]:
    """The caller holds the project's lock. A refusal comes before anything is written."""
    assignments = hand.own(answers)
    histories = defaultdict(list)
    item_ids = [assignment.item_id for assignment in assignments]
    for judgment in Judgment.objects.filter(item_id__in=item_ids).order_by("id"):
        histories[judgment.item_id].append(judgment)
    judgments, changed = [], []
    for assignment in assignments:
        history = histories[assignment.item_id]
        judgment = _judgment(assignment, answers[assignment.pk])
        earlier = _same_as_earlier(judgment, history)
        judgments.append(earlier or judgment)
        if not earlier:
            history.append(judgment)
            changed.append(assignment)
    Judgment.objects.bulk_create(histories[each.item_id][-1] for each in changed)
    for assignment in changed:
        _move_on(assignment, histories[assignment.item_id])
    _save(hand.member, changed)
    return judgments


def _judgment(assignment: Assignment, answer: Answer) -> Judgment:
    item = assignment.item
    if answer.value not in Value.values:
        raise Refusal(f"An answer is yes, no or unsure, not “{answer.value}”.")
    current = item.type.guideline_version
    version = current if answer.guideline_version is None else answer.guideline_version
    if not 1 <= version <= current:
        raise Refusal(f"This type's guideline has no version {version}.")
    return Judgment(
        item=item,
        member_id=assignment.member_id,
        queue=assignment.queue,
        routing_id=assignment.routing_id,
        shown_label=False if assignment.queue == Queue.REVIEW else None,
        guideline_version=version,
        spans_proposed=answer.spans_proposed and bool(answer.spans),
        note=checked_note(answer.note),
        is_raised=answer.is_raised,
        token=checked_token(answer.token),
        **verdict_fields(item, answer.value, answer.spans, answer.credibility, answer.seconds),
    )


def _same_as_earlier(judgment: Judgment, history: Sequence[Judgment]) -> Judgment | None:
    own = [each for each in history if each.member_id == judgment.member_id]
    if not own and judgment.value == Value.WITHDRAWN:
        raise Refusal("There is no answer to undo.")
    if judgment.token:
        return next((each for each in own if each.token == judgment.token), None)
    return own[-1] if own and _content(own[-1]) == _content(judgment) else None


def _content(judgment: Judgment) -> list[object]:
    fields = ("value", "spans", "credibility", "note", "is_raised", "guideline_version")
    return [getattr(judgment, field) for field in fields]


def _move_on(assignment: Assignment, history: Sequence[Judgment]) -> None:
    item = assignment.item
    # No adjudication can be newer than the judgment that was just stored.
    outcome = derive(item, history, None)
    stands = any(answer.member_id == assignment.member_id for answer in outcome.answers)
    item.held += int(not stands) - int(assignment.status == Assignment.Status.HELD)
    apply_outcome(item, outcome)
    assignment.status = Assignment.Status.DONE if stands else Assignment.Status.HELD


def _save(member: Member, assignments: Sequence[Assignment]) -> None:
    if not assignments:
        return
    save_items([each.item for each in assignments], ("held", *SETTLED_FIELDS))
    until = connection.ops.adapt_datetimefield_value(lease_end(member.project))
    rows = [(str(each.status), until, each.pk) for each in assignments]
    update_rows(Assignment, ("status", "lease_until"), rows)
