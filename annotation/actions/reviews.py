"""Confirming a review page, and undoing that. Callers hold the project's lock."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils import timezone

from annotation.actions.assignments import Hand
from annotation.actions.judgments import Answer, store_answers
from annotation.actions.verdicts import checked_seconds, checked_token
from annotation.errors import Refusal
from annotation.models import Assignment, Queue, ReviewPage, Value
from annotation.queries.review_rows import own_page

PRESET = Answer(Value.NO)


@dataclass(frozen=True)
class Confirmation:
    seconds: float
    token: str
    # By row and type key; the rest is a no. An answer's seconds are those spent on its spans.
    exceptions: Mapping[tuple[int, str], Answer] = field(default_factory=dict)
    # By type key, the versions that were on screen.
    guideline_versions: Mapping[str, int] = field(default_factory=dict)


def exceptions_by_cell(sent: Iterable[Mapping[str, Any]]) -> dict[tuple[int, str], Answer]:
    """Each was sent as its row, its type's key and the fields of an answer."""
    copies = map(dict, sent)
    return {(each.pop("row"), each.pop("type")): Answer(**each) for each in copies}


def confirm_page(hand: Hand, page_id: int, confirmation: Confirmation) -> None:
    """Store an answer for each real item on the page, and whether each check was caught."""
    page = own_page(hand.member, page_id)
    if checked_token(confirmation.token) in page.tokens:
        return
    cells = {
        (position, hand.types[type_id].key): assignment_id
        for position, row in enumerate(page.rows)
        for type_id, assignment_id in row["cells"]
    }
    if stray := confirmation.exceptions.keys() - cells.keys():
        raise Refusal("This page has no row {} with the type “{}”.".format(*min(stray)))
    answers = _answers(list(cells), confirmation)
    assignments = {each.pk: each for each in hand.own(page.assignment_ids)}
    store_answers(
        hand,
        {
            assignment_id: answers[cell]
            for cell, assignment_id in cells.items()
            if assignment_id
            and (cell in confirmation.exceptions or _awaits_review(assignments[assignment_id]))
        },
    )
    # A second tab may confirm the page again, unread. That undoes no catch, and is not its time.
    is_repeat = page.status == ReviewPage.Status.CONFIRMED
    for check in page.checks.select_related("item"):
        answer = answers[check.row, hand.types[check.item.type_id].key]
        is_flagged = answer.value != Value.NO or answer.is_raised
        check.is_caught = is_flagged or (is_repeat and check.is_caught)
        check.save(update_fields=["is_caught"])
    if not is_repeat:
        page.status, page.confirmed_at = ReviewPage.Status.CONFIRMED, timezone.now()
        page.seconds = checked_seconds(confirmation.seconds)
    page.tokens.append(confirmation.token)
    page.save()


def reopen_page(hand: Hand, page_id: int, token: str) -> None:
    """Withdraw the page's answers, and hand it back as it was."""
    page = own_page(hand.member, page_id)
    if checked_token(token) in page.tokens:
        return
    if page.status != ReviewPage.Status.CONFIRMED:
        raise Refusal("This page is not confirmed, so there is nothing to undo.")
    done = [each for each in hand.own(page.assignment_ids) if each.status == Assignment.Status.DONE]
    store_answers(hand, {each.pk: Answer(Value.WITHDRAWN, token=token) for each in done})
    page.status, page.confirmed_at = ReviewPage.Status.OPEN, None
    page.tokens.append(token)
    page.save()


def _answers(
    cells: list[tuple[int, str]], confirmation: Confirmation
) -> dict[tuple[int, str], Answer]:
    """The page's time is shared evenly, apart from that spent on spans."""
    on_spans = sum(checked_seconds(each.seconds or 0) for each in confirmation.exceptions.values())
    share = max(checked_seconds(confirmation.seconds) - on_spans, 0) / len(cells)
    answers = {cell: confirmation.exceptions.get(cell, PRESET) for cell in cells}
    return {
        (row, key): replace(
            answer,
            seconds=share + (answer.seconds or 0),
            token=confirmation.token,
            guideline_version=confirmation.guideline_versions.get(key),
        )
        for (row, key), answer in answers.items()
    }


def _awaits_review(assignment: Assignment) -> bool:
    """A preset on a stale page must not replace an answer that was given elsewhere since."""
    return assignment.queue == Queue.REVIEW and assignment.status != Assignment.Status.DONE
