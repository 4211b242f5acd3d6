"""Storing annotators' answers, and their undoing."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.labelling.actions import items
from annotation.labelling.actions.drafts import draft_of, save_drafts
from annotation.labelling.actions.leases import Workload, lease_end, locked_workload
from annotation.labelling.actions.submissions import (
    Submission,
    checked_columns,
    checked_note,
    names_stored,
    note_guidelines_read,
)
from annotation.labelling.audits.actions import after_answers
from annotation.labelling.models import LEFT_OUT, Assignment, Judgment, Queue, State
from annotation.labelling.outcome import Revision, standing
from annotation.labelling.queries import outcomes
from annotation.labelling.queries.free_items import BLIND_QUEUES
from annotation.labelling.votes.fits import refit_soon, voting_of
from annotation.projects.models import Member
from annotation.questions.answer import WITHDRAWN, Answer
from annotation.questions.options import NoLongerOffered


class Conflict(NamedTuple):
    assignment: Assignment
    sent: Submission
    # The person's own answer that their screen did not show. None if it was undone meanwhile.
    stored: Revision | None
    # Why it cannot be stored at all, where that is so. Insisting would not help.
    cause: str = ""

    def __str__(self) -> str:
        if self.cause:
            return self.cause
        question = self.assignment.item.type
        did = "undid your answer"
        if self.stored:
            did = f"answered {question.spec.name_of(self.stored.value)}"
        return f"On {question.name}, you {did} elsewhere meanwhile."


class StaleAnswers(Refusal):
    def __init__(self, conflicts: Sequence[Conflict]) -> None:
        super().__init__(" ".join(dict.fromkeys(map(str, conflicts))))
        self.conflicts = conflicts


def record_judgment(member: Member, assignment_id: int, sent: Submission) -> Judgment:
    """Store an answer and move its item on. Sending the same answer again changes nothing.

    An answer is kept even if its lease has run out, but not if it was given after an admin took
    the item back. A second, different answer from the same person is a revision of the first.
    """
    return Judgment.stored.get(pk=record_judgments(member, {assignment_id: sent})[0])


def record_judgments(member: Member, answers: Mapping[int, Submission]) -> list[int]:
    """`record_judgment` for a page of answers, by assignment id: all of them or none."""
    with locked_workload(member) as workload:
        ids, conflicts = store_answers(workload, answers)
        if conflicts:
            raise StaleAnswers(conflicts)
        return ids


def store_answers(
    workload: Workload, answers: Mapping[int, Submission]
) -> tuple[list[int], list[Conflict]]:
    """Store those that replace nothing unseen, and return their ids, and the others as conflicts.

    The caller holds the project's lock. A refusal comes before any judgment is written.
    """
    assignments = workload.own(answers)
    histories = outcomes.judgments_of_few([each.item_id for each in assignments])
    uncounted = _uncounted_histories(workload.member, assignments)
    judgments: list[Judgment | Revision] = []
    conflicts, changes = [], {}
    for assignment in assignments:
        sent = answers[assignment.pk]
        try:
            judgment = _judgment(workload.member, assignment, sent)
        except NoLongerOffered as refusal:
            # The screen's other answers are still good.
            cause = f"{assignment.item.type.name}: {refusal}"
            conflicts.append(Conflict(assignment, sent, None, cause))
            continue
        history = uncounted.get(assignment.item_id, histories[assignment.item_id])
        own = [each for each in history if each.member_id == workload.member.pk]
        stored = own[-1] if standing(own, assignment.item.min_guideline_version) else None
        if earlier := _same_as_earlier(judgment, own):
            judgments.append(earlier)
        elif assignment.item.state == LEFT_OUT or not names_stored(stored, sent.replaces):
            cause = assignment.item.proposition.why_left_out
            if not cause and own and not stored and own[-1].value != WITHDRAWN:
                cause = (
                    f"{assignment.item.type.name} has a new guideline, and your earlier answer "
                    "was set aside. The item is back in its queue."
                )
            conflicts.append(Conflict(assignment, sent, stored, cause))
            if cause:
                save_drafts({assignment: draft_of(assignment.item.type.spec, judgment)})
        else:
            judgments.append(judgment)
            changes[assignment] = judgment
    _check_still_theirs(workload.member, changes, answers)
    _store(workload.member, changes, histories | uncounted)
    return [each.id for each in judgments], conflicts


def _uncounted_histories(
    member: Member, assignments: Sequence[Assignment]
) -> dict[int, list[Revision]]:
    """By item, their own rows where those count for nothing: checks, or all that is set aside."""
    # `member` was read before the lock. To be set aside meanwhile ends every lease.
    if member.set_aside_at or any(it.status != Assignment.Status.HELD for it in assignments):
        member.refresh_from_db(fields=["set_aside_at", "is_paused", "paused_at"])
    ids = [each.item_id for each in assignments if each.is_check or member.set_aside_at]
    if not ids:
        return {}
    found = outcomes.judgments_of(Q(item_id__in=ids), Judgment.stored)
    return {pk: [each for each in found[pk] if each.member_id == member.pk] for pk in ids}


def _judgment(member: Member, assignment: Assignment, sent: Submission) -> Judgment:
    return Judgment(
        **checked_columns(assignment.item, sent),
        member_id=assignment.member_id,
        queue=assignment.queue,
        routing_id=assignment.routing_id,
        shown_label=_shown_label(assignment, sent.answer),
        spans_proposed=sent.spans_proposed and bool(sent.answer.spans),
        note=checked_note(sent.note),
        is_raised=sent.is_raised,
        is_check=assignment.is_check,
        is_set_aside=bool(member.set_aside_at) and not assignment.is_check,
    )


def _shown_label(assignment: Assignment, answer: Answer) -> bool | None:
    """A yes comes before the machine's spans. Any other answer after them overrules its yes."""
    if assignment.queue == Queue.REVIEW:
        return False
    is_overruled = not assignment.item.type.spec.is_positive(answer.value)
    return True if assignment.saw_proposal and is_overruled else None


def _same_as_earlier(judgment: Judgment, own: Sequence[Revision]) -> Revision | None:
    if not own:
        if judgment.value == WITHDRAWN:
            raise Refusal("There is no answer to undo.")
        return None
    if judgment.token and (sent := [each for each in own if each.token == judgment.token]):
        return sent[0]
    last = own[-1]
    is_same = (last.note, last.is_raised) == (judgment.note, judgment.is_raised)
    # Under a newer guideline the same answer is news: it says that the label still holds.
    is_same &= last.guideline_version >= judgment.guideline_version
    return last if is_same and last.answer.is_same_as(judgment.answer) else None


def _check_still_theirs(
    member: Member, changes: Mapping[Assignment, Judgment], answers: Mapping[int, Submission]
) -> None:
    """What is refused here becomes a draft, for when the item returns to this person."""
    for assignment in changes:
        given_at = answers[assignment.pk].given_at or timezone.now()
        if cause := why_not_theirs(member, assignment, given_at):
            save_drafts(
                {it: draft_of(it.item.type.spec, judgment) for it, judgment in changes.items()}
            )
            raise Refusal(cause)


def why_not_theirs(member: Member, assignment: Assignment, given_at: datetime) -> str:
    """Blank if what they said at this time counts."""
    if member.is_paused and given_at >= (member.paused_at or given_at):
        return "You were paused before you answered."
    if assignment.revoked_at and given_at >= assignment.revoked_at:
        return "An admin took this work back from you before you answered."
    if not assignment.is_check and _has_left_its_queue(assignment):
        return "An admin has taken this item out of its queue."
    return assignment.item.proposition.why_left_out


def _has_left_its_queue(assignment: Assignment) -> bool:
    """A new k only moves an item within heldout. A new split makes it another kind of work."""
    queues = {assignment.queue, assignment.item.queue}
    is_moved = len(queues) > 1 and not queues.isdisjoint(BLIND_QUEUES)
    # The sample wants a blind answer, whichever queue it has gone to.
    is_moved &= assignment.item.sample_chance is None or assignment.queue == Queue.REVIEW
    return not assignment.item.queue or (is_moved and assignment.status != Assignment.Status.DONE)


def _store(
    member: Member, changes: Mapping[Assignment, Judgment], histories: dict[int, list[Revision]]
) -> None:
    if not changes:
        return
    Judgment.objects.bulk_create(changes.values())
    # A first answer on an open item, which is the usual one, cannot meet a decision that stands.
    maybe_decided = [
        each.item_id
        for each in changes
        if each.item.state != State.OPEN
        or any(earlier.member_id == member.pk for earlier in histories[each.item_id])
    ]
    questions = {each.item.type for each in changes}
    votings = {each.pk: voting_of(each) for each in questions}
    # A vote heeds even a decision that no longer stands.
    voted_on = [each.item_id for each in changes if votings[each.item.type_id]]
    asked = maybe_decided + voted_on
    decisions = outcomes.decisions_of(Q(item_id__in=asked)) if asked else {}
    drafts = {}
    for assignment, judgment in changes.items():
        history, spec = histories[assignment.item_id], assignment.item.type.spec
        own = [each for each in history if each.member_id == member.pk]
        drafts[assignment] = draft_of(spec, own[-1]) if judgment.value == WITHDRAWN else None
        history.append(outcomes.revision_of(judgment))
        _move_on(member, assignment, standing(history, assignment.item.min_guideline_version))
        if not (judgment.is_check or judgment.is_set_aside):
            decided = decisions.get(assignment.item_id, [])
            outcome = outcomes.outcome_of(
                spec, assignment.item, history, decided, votings[assignment.item.type_id]
            )
            items.apply_outcome(assignment.item, outcome)
    items.save_items([each.item for each in changes], ("held", *items.SETTLED_FIELDS))
    adapted = connection.ops.adapt_datetimefield_value
    until = adapted(lease_end(member.project))
    rows = [(str(each.status), until, adapted(each.revoked_at), each.pk) for each in changes]
    items.update_rows(Assignment, ("status", "lease_until", "revoked_at"), rows)
    save_drafts(drafts)
    note_guidelines_read(member, changes.values())
    after_answers(questions, are_revised=bool(maybe_decided))
    refit_soon(member.project, questions)


def _move_on(member: Member, assignment: Assignment, answers: Sequence[Revision]) -> None:
    item, statuses = assignment.item, Assignment.Status
    was_held = assignment.status == statuses.HELD
    if any(answer.member_id == member.pk for answer in answers):
        assignment.status, assignment.revoked_at = statuses.DONE, None
    else:
        is_taken_back = member.is_paused or assignment.revoked_at
        assignment.status = statuses.RELEASED if is_taken_back else statuses.HELD
    if not assignment.is_check:
        item.held += int(assignment.status == statuses.HELD) - int(was_held)
