"""Laying out review pages, confirming one, and undoing that. Callers hold the project's lock."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.corpus.models import Proposition
from annotation.labelling.actions.drafts import draft_of, save_drafts, set_check_draft
from annotation.labelling.actions.judgments import Conflict, store_answers
from annotation.labelling.actions.leases import Workload
from annotation.labelling.actions.marks import mark
from annotation.labelling.actions.submissions import Submission, checked_seconds, checked_token
from annotation.labelling.models import LEFT_OUT, Assignment, Item, Judgment, Mark, Queue
from annotation.labelling.queries.marks import marked_by
from annotation.labelling.queries.queues import asked_in
from annotation.labelling.review.models import ReviewPage
from annotation.labelling.review.queries import own_page, unseen_positives
from annotation.questions.answer import WITHDRAWN
from annotation.questions.spec import Spec

# The page on screen, and the one that is loaded behind it.
PAGES_HELD = 2
CHECK_CANDIDATES = 20
DRAWN_MEANWHILE = (
    "This item was drawn for the sample meanwhile, so it is answered in the annotate queue."
)


class ReviewRow(NamedTuple):
    proposition: Proposition
    # (type id, assignment id)
    cells: list[tuple[int, int | None]]
    check: Item | None = None


def claim_pages(workload: Workload, type_ids: set[int]) -> list[ReviewPage]:
    """The person's open pages for these types. The caller holds the project's lock.

    A page stays the same until it is confirmed, so that reloading gives no check away.
    """
    type_ids = type_ids & {each.pk for each in asked_in(Queue.REVIEW, workload.types.values())}
    if workload.member.is_paused or not type_ids:
        return []
    workload.renew(Queue.REVIEW, type_ids)
    pages = _intact_pages(workload, type_ids)
    size = workload.member.project.review_page_size
    while len(pages) < PAGES_HELD:
        if (missing := size - len(_rows_on_no_page(workload, type_ids, pages))) > 0:
            workload.take(Queue.REVIEW, type_ids, missing, at_least=missing)
        rows = _rows_on_no_page(workload, type_ids, pages)[:size]
        if not rows:
            break
        pages.append(_save(workload, type_ids, _with_checks(workload, rows)))
    return pages


def _intact_pages(workload: Workload, type_ids: set[int]) -> list[ReviewPage]:
    held = {each.pk for each in workload.held(Queue.REVIEW, type_ids)}
    open_pages = workload.member.review_pages.filter(status=ReviewPage.Status.OPEN)
    intact = []
    for page in open_pages.order_by("id"):
        if set(page.type_ids) != type_ids:
            continue
        if page.assignment_ids <= held:
            intact.append(page)
            held -= page.assignment_ids
        else:
            open_pages.filter(pk=page.pk).update(status=ReviewPage.Status.DROPPED)
    return intact


def _rows_on_no_page(
    workload: Workload, type_ids: set[int], pages: Sequence[ReviewPage]
) -> list[ReviewRow]:
    on_pages = {each for page in pages for each in page.assignment_ids}
    others = [each for each in workload.held(Queue.REVIEW, type_ids) if each.pk not in on_pages]
    return [_row(list(same)) for _, same in groupby(others, key=lambda each: each.item.rank)]


def _row(assignments: Sequence[Assignment]) -> ReviewRow:
    return ReviewRow(
        assignments[0].item.proposition, [(each.item.type_id, each.pk) for each in assignments]
    )


def _with_checks(workload: Workload, rows: Sequence[ReviewRow]) -> list[ReviewRow]:
    """A check takes a row's place and its types, so that neither gives it away.

    The row itself stays leased, for a later page.
    """
    share = workload.member.project.check_share
    mixed = list(rows)
    drawn = [position for position in range(len(rows)) if random.random() < share]
    # One row is always real work, or the queue could never end.
    for position in drawn[: len(rows) - 1]:
        type_ids = [type_id for type_id, _ in rows[position].cells]
        of_type = workload.types[random.choice(type_ids)]
        shown = {row.proposition.pk for row in mixed}
        positives = unseen_positives(workload.member, of_type, CHECK_CANDIDATES + len(drawn))
        if candidates := [item for item in positives if item.proposition_id not in shown]:
            item = random.choice(candidates)
            mixed[position] = ReviewRow(item.proposition, [(each, None) for each in type_ids], item)
    return mixed


def _save(workload: Workload, type_ids: set[int], rows: Sequence[ReviewRow]) -> ReviewPage:
    page = workload.member.review_pages.create(
        type_ids=sorted(type_ids),
        rows=[{"proposition": row.proposition.pk, "cells": row.cells} for row in rows],
        words=sum(len(row.proposition.text.split()) for row in rows),
    )
    for position, row in enumerate(rows):
        if row.check:
            page.checks.create(row=position, item=row.check)
    return page


@dataclass(frozen=True)
class Confirmation:
    seconds: float
    token: str
    # By row and type key; the rest is the default. An answer's seconds are those on its spans.
    exceptions: Mapping[tuple[int, str], Submission] = field(default_factory=dict)
    # By type key, the versions that were on screen.
    guideline_versions: Mapping[str, int] = field(default_factory=dict)
    given_at: datetime | None = None
    # Whether the screen showed the person's drafts. Any that it did not send, it had not seen.
    shows_drafts: bool = False
    # By row, whether it is marked as not a proposition, and the notes that go with such marks.
    marks: Mapping[int, bool] = field(default_factory=dict)
    notes: Mapping[int, str] = field(default_factory=dict)


def exceptions_by_cell(sent: Iterable[Mapping[str, Any]]) -> dict[tuple[int, str], Submission]:
    """Each was sent as its row, its type's key and the fields of an answer."""
    copies = map(dict, sent)
    return {(each.pop("row"), each.pop("type")): Submission.of(**each) for each in copies}


def confirm_page(workload: Workload, page_id: int, confirmation: Confirmation) -> list[Conflict]:
    """Store an answer for each real item on the page, and whether each check was caught."""
    page = own_page(workload.member, page_id)
    cells = page.cells(workload.types)
    if stray := confirmation.exceptions.keys() - cells.keys():
        raise Refusal("This page has no row {} with the type “{}”.".format(*min(stray)))
    is_resent = checked_token(confirmation.token) in page.tokens
    if not is_resent:
        _set_marks(page, confirmation.marks)
    marked = {row for row, each in enumerate(page.rows) if each.get("is_marked")}
    answers = _answers(list(cells), workload.specs, confirmation)
    # They may also have marked a row's proposition in another queue.
    passed = {page.rows[row]["proposition"] for row in marked}
    passed.update(marked_by(workload.member).values_list("proposition", flat=True))
    awaited = {
        each.pk
        for each in workload.own(page.assignment_ids)
        if _takes_preset(each, confirmation) and each.item.proposition_id not in passed
    }
    # One that is sent again stores nothing, but its sender may not have heard of its conflicts.
    sent = {
        pk: answers[cell]
        for cell, pk in cells.items()
        if pk and (cell in confirmation.exceptions or (pk in awaited and not is_resent))
    }
    drawn = {each: sent.pop(each.pk) for each in workload.own(sent) if _is_drawn_meanwhile(each)}
    _, conflicts = store_answers(workload, sent)
    flags = {cells[cell] for cell in confirmation.exceptions}
    for assignment, flag in (each for each in drawn.items() if each[0].pk in flags):
        save_drafts({assignment: draft_of(assignment.item.type.spec, flag)})
        conflicts.append(Conflict(assignment, flag, None, DRAWN_MEANWHILE))
    if is_resent:
        return conflicts
    conflicts += _store_marks(workload, page, marked, confirmation)
    for cell in (cell for cell, pk in cells.items() if not pk and cell in confirmation.exceptions):
        set_check_draft(page, *cell, draft_of(workload.specs[cell[1]], answers[cell]))
    # A second tab may confirm the page again, unread. That undoes no catch, and is not its time.
    is_repeat = page.status == ReviewPage.Status.CONFIRMED
    for check in page.checks.select_related("item"):
        question = workload.types[check.item.type_id]
        said = answers[check.row, question.key]
        is_flagged = (
            said.answer.value != question.spec.default or said.is_raised or check.row in marked
        )
        check.is_caught = is_flagged or (is_repeat and check.is_caught)
        check.save(update_fields=["is_caught"])
    if not is_repeat:
        page.status, page.confirmed_at = ReviewPage.Status.CONFIRMED, timezone.now()
        page.seconds = checked_seconds(confirmation.seconds)
    page.tokens.append(confirmation.token)
    page.save()
    return conflicts


def keep_row_mark(workload: Workload, page_id: int, row: int, is_marked: bool) -> None:
    """As a flag is, a mark is only a draft until its page is confirmed."""
    page = own_page(workload.member, page_id)
    if page.status != ReviewPage.Status.CONFIRMED:
        _set_marks(page, {row: is_marked})
        page.save(update_fields=["rows"])


def _set_marks(page: ReviewPage, marks: Mapping[int, bool]) -> None:
    for row, is_marked in marks.items():
        if row >= len(page.rows):
            raise Refusal(f"This page has no row {row}.")
        page.rows[row]["is_marked"] = is_marked


def _store_marks(
    workload: Workload, page: ReviewPage, rows: set[int], confirmation: Confirmation
) -> list[Conflict]:
    """A mark on a check is never stored, as no answer to one is."""
    refused = []
    for row in sorted(rows):
        if pk := page.rows[row]["cells"][0][1]:
            note = confirmation.notes.get(row, "")
            try:
                mark(workload, pk, confirmation.token, note, confirmation.given_at)
            except Refusal as refusal:
                refused.append(Conflict(workload.own([pk])[0], Submission.of(), None, str(refusal)))
    return refused


def reopen_page(
    workload: Workload,
    page_id: int,
    token: str,
    replaces: str | None = None,
    given_at: datetime | None = None,
) -> None:
    """Withdraw the answers that confirming stored, and give the page back with its flags.

    `replaces` is the token of the confirmation to undo. An answer that was given elsewhere stays.
    """
    page = own_page(workload.member, page_id)
    if checked_token(token) in page.tokens:
        return
    if page.status != ReviewPage.Status.CONFIRMED:
        raise Refusal("This page is not confirmed, so there is nothing to undo.")
    done = {
        each.item_id: each.pk
        for each in workload.own(page.assignment_ids)
        if each.status == Assignment.Status.DONE
    }
    own = Judgment.given.filter(item_id__in=done).order_by("id")
    latest = {each.item_id: each.token for each in own if each.member_id == workload.member.pk}
    tokens = [replaces] if replaces else page.tokens
    undone = [done[item_id] for item_id, its in latest.items() if its in tokens]
    marks = marked_by(workload.member).filter(token__in=tokens)
    if not marks.update(status=Mark.Status.WITHDRAWN) and not undone:
        raise Refusal("This page's answers were given elsewhere. Change them under My answers.")
    undo = Submission.of(WITHDRAWN, token=token, given_at=given_at)
    store_answers(workload, dict.fromkeys(undone, undo))
    marked = [pk for row in page.rows if row.get("is_marked") for _, pk in row["cells"] if pk]
    workload.take_again(workload.own(marked))
    page.status, page.confirmed_at = ReviewPage.Status.OPEN, None
    page.tokens.append(token)
    page.save()


def _answers(
    cells: list[tuple[int, str]], specs: Mapping[str, Spec], confirmation: Confirmation
) -> dict[tuple[int, str], Submission]:
    """The page's time is shared evenly, apart from that spent on spans."""
    on_spans = sum(checked_seconds(each.seconds or 0) for each in confirmation.exceptions.values())
    share = max(checked_seconds(confirmation.seconds) - on_spans, 0) / len(cells)
    presets = {key: Submission.of(spec.default) for key, spec in specs.items()}
    answers = {cell: confirmation.exceptions.get(cell, presets[cell[1]]) for cell in cells}
    return {
        (row, key): replace(
            answer,
            seconds=share + (answer.seconds or 0),
            token=confirmation.token,
            given_at=confirmation.given_at,
            guideline_version=confirmation.guideline_versions.get(key),
        )
        for (row, key), answer in answers.items()
    }


def _is_drawn_meanwhile(assignment: Assignment) -> bool:
    """The sample measures the machine's errors, so it takes no answer given beside a preset."""
    item = assignment.item
    return (
        item.sample_chance is not None
        and item.queue != Queue.REVIEW
        and not (assignment.queue == Queue.REVIEW and assignment.status == Assignment.Status.DONE)
    )


def _takes_preset(assignment: Assignment, confirmation: Confirmation) -> bool:
    """A preset on a stale page must not replace an answer or a flag from elsewhere."""
    is_flagged = confirmation.shows_drafts and assignment.draft is not None
    is_open = assignment.queue == Queue.REVIEW and assignment.status != Assignment.Status.DONE
    return is_open and not is_flagged and assignment.item.state != LEFT_OUT
