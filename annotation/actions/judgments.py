"""Storing annotators' answers, and their undoing."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from annotation.actions.assignments import lease_end
from annotation.actions.settling import SETTLED_FIELDS, apply_outcome
from annotation.actions.verdicts import checked_note, verdict_fields
from annotation.errors import Refusal
from annotation.models import Assignment, Judgment, Member, Queue, Value
from annotation.outcome import derive
from annotation.spans import Span

MAX_TOKEN = 64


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
    with transaction.atomic():
        member.project.lock()
        assignment = _own_assignment(member, assignment_id)
        history = list(assignment.item.judgments.order_by("id"))
        judgment = _judgment(assignment, answer)
        if earlier := _same_as_earlier(judgment, history):
            return earlier
        judgment.save()
        _move_on(member, assignment, [*history, judgment])
        return judgment


def _own_assignment(member: Member, assignment_id: int) -> Assignment:
    assignments = member.assignments.select_related("item__proposition", "item__type")
    try:
        return assignments.get(pk=assignment_id)
    except Assignment.DoesNotExist:
        raise Refusal("That item was not handed to you.") from None


def _judgment(assignment: Assignment, answer: Answer) -> Judgment:
    item = assignment.item
    if answer.value not in Value.values:
        raise Refusal(f"An answer is yes, no or unsure, not “{answer.value}”.")
    if len(answer.token) > MAX_TOKEN or not answer.token.isprintable():
        raise Refusal(f"An answer's token takes at most {MAX_TOKEN} printable characters.")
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
        spans_proposed=answer.spans_proposed,
        note=checked_note(answer.note),
        is_raised=answer.is_raised,
        token=answer.token,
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


def _move_on(member: Member, assignment: Assignment, history: Sequence[Judgment]) -> None:
    item = assignment.item
    # No adjudication can be newer than the judgment that was just stored.
    outcome = derive(item, history, None)
    stands = any(answer.member_id == member.pk for answer in outcome.answers)
    item.held += int(not stands) - int(assignment.status == Assignment.Status.HELD)
    apply_outcome(item, outcome)
    item.save(update_fields=["held", *SETTLED_FIELDS])
    assignment.status = Assignment.Status.DONE if stands else Assignment.Status.HELD
    assignment.lease_until = lease_end(member.project)
    assignment.save(update_fields=["status", "lease_until"])
