"""The one request behind annotating and reviewing: save the outbox, and load what is next.

Every work page delivers all of the browser's outbox, whichever page filled it.
"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from rest_framework.serializers import Serializer

from annotation.common.errors import Refusal
from annotation.corpus.context import shown_of
from annotation.labelling.actions import drafts
from annotation.labelling.actions.judgments import Conflict, StaleAnswers, store_answers
from annotation.labelling.actions.leases import Workload, locked_workload
from annotation.labelling.actions.marks import mark, withdraw_mark
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication import actions as adjudication
from annotation.labelling.models import LEFT_OUT, Item, Queue
from annotation.labelling.queries.queues import held_by_others, items_left
from annotation.labelling.review import actions as review
from annotation.labelling.review.queries import own_page
from annotation.labelling.review.views import held_pages
from annotation.labelling.views import messages
from annotation.projects.access import project_button, project_page
from annotation.projects.models import Member, Role
from annotation.questions.answer import WITHDRAWN
from annotation.questions.for_scripts import for_scripts

# Enough to type through a short loss of the connection.
PROPOSITIONS_HELD = 16

Fields = dict[str, Any]


@project_button(Role.ANNOTATOR)
def sync(request: HttpRequest, member: Member) -> JsonResponse:
    envelope = messages.open_envelope(request, member)
    wanted = envelope["next"] and messages.read(messages.NextWork, envelope["next"])
    wants_count = wanted and wanted.pop("wants_count")
    with locked_workload(member) as workload:
        if wanted:
            # Most answers are to these, which then need no query of their own.
            workload.load_leases(wanted["queue"], workload.types_in_use(wanted["types"]))
        refused = deliver(workload, envelope["entries"])
        work = _next_work(workload, **wanted) if wanted else {}
    if wants_count and (work.get("cards") or work.get("pages")):
        types = [workload.types[each] for each in workload.types_in_use(wanted["types"])]
        left = items_left(member, [wanted["queue"]], types)
        work["left"] = sum(left[wanted["queue"], each.pk] for each in types)
    return JsonResponse({"refused": refused, "is_paused": member.is_paused, **work})


@project_page(Role.ANNOTATOR)
def status(request: HttpRequest, member: Member) -> JsonResponse:
    return status_of(request, member)


def status_of(request: HttpRequest, member: Member) -> JsonResponse:
    """An idle page asks only whether to stop, which takes no lock and renews no lease."""
    address = messages.read(messages.Address, request.GET.dict())
    shown = {address["assignment"]} if "assignment" in address else set()
    is_gone = Q(revoked_at__isnull=False) | Q(item__queue="", is_check=False)
    if "page" in address:
        shown = own_page(member, address["page"]).assignment_ids
    else:  # a review page can be confirmed without a row that was left out
        is_gone |= Q(item__state=LEFT_OUT)
    is_taken_back = member.assignments.filter(is_gone, pk__in=shown).exists()
    return JsonResponse({"is_paused": member.is_paused, "is_taken_back": is_taken_back})


def _next_work(workload: Workload, queue: Queue, types: list[str], is_start: bool) -> Fields:
    member = workload.member
    type_ids = workload.types_in_use(types)
    chosen = [workload.types[each] for each in type_ids]
    work = []
    if type_ids and not member.is_paused:
        if is_start and len(type_ids) > 1:
            workload.take_siblings(queue, type_ids)
        work = (
            held_pages(workload, type_ids)
            if queue == Queue.REVIEW
            else cards_of(workload, queue, type_ids)
        )
    return {
        "pages" if queue == Queue.REVIEW else "cards": work,
        "held_by_others": 0 if work else held_by_others(member, queue, chosen),
        "guideline_versions": {each.key: each.guideline_version for each in chosen},
        "types": [for_scripts(each) for each in chosen],
    }


def card_key(proposition_id: int) -> str:
    """Not the id itself: checks often come from a file of their own, and so in a run of ids."""
    return salted_hmac("card", str(proposition_id), algorithm="sha256").hexdigest()[:20]


def cards_of(workload: Workload, queue: Queue, type_ids: set[int]) -> list[Fields]:
    """Only what is named here reaches the annotator: no other answer, nothing of the machine's."""
    # A save that tops up leaves renewing to the next one, and so stays within its queries.
    if not workload.top_up(queue, type_ids, PROPOSITIONS_HELD):
        workload.renew(queue, type_ids)
    held = workload.held(queue, type_ids)
    return [
        {
            "key": card_key(proposition.pk),
            **shown_of(workload.member.project, proposition),
            "items": [
                {
                    "assignment": it.pk,
                    "type": workload.types[it.item.type_id].key,
                    "draft": it.draft,
                }
                for it in assignments
            ],
        }
        for proposition, assignments in groupby(held, key=lambda each: each.item.proposition)
    ]


def deliver(workload: Workload, entries: Sequence[Fields]) -> list[Fields]:
    """Act on each entry in turn, and list the refused ones: one must not block the rest.

    A stale one comes with the entry to send if its author insists. The caller holds the lock.
    """
    refused = []
    for entry in entries:
        try:
            if (kind := str(entry.get("kind"))) not in HANDLERS:
                raise Refusal(f"An entry's kind is {' or '.join(HANDLERS)}.")
            role, shape, handle = HANDLERS[kind]
            if not workload.member.has_role(role):
                raise Refusal(f"You no longer have the {role} role.")
            handle(workload, **messages.read(shape, entry))
        except Refusal as refusal:
            reply = {"token": entry.get("token"), "message": str(refusal)}
            refused.append(reply | _insisting(workload, entry, refusal))
    return refused


def _insisting(workload: Workload, entry: Fields, refusal: Refusal) -> Fields:
    """The entry to send again, if there is one, and what it says in words."""
    if isinstance(refusal, adjudication.StaleDecision) and entry["value"] != WITHDRAWN:
        spec = workload.types[Item.stored.get(pk=entry["item"]).type_id].spec
        insist = entry | {"replaces": str(refusal.stored.pk) if refusal.stored else ""}
        return {"insist": insist, "instead": spec.name_of(entry["value"])}
    conflicts = refusal.conflicts if isinstance(refusal, StaleAnswers) else []
    again = [each for each in conflicts if each.sent.answer.value != WITHDRAWN and not each.cause]
    if not again:
        return {"insist": None}
    names = [it.assignment.item.type.spec.name_of(it.sent.answer.value) for it in again]
    return {
        "insist": {"kind": "answer", "answers": list(map(_again, again))},
        "instead": ", ".join(dict.fromkeys(names)),
    }


def _again(conflict: Conflict) -> Fields:
    replaces = str(conflict.stored.id) if conflict.stored else ""
    return conflict.sent.fields() | {"assignment": conflict.assignment.pk, "replaces": replaces}


def _ago(seconds: float) -> datetime:
    return timezone.now() - timedelta(seconds=seconds)


def _answer(workload: Workload, token: str, waited: float, answers: list[Fields]) -> None:
    sent = {each.pop("assignment"): each for each in answers}
    made = {
        pk: Submission.of(**sent[pk], token=token, given_at=_ago(waited))
        for pk in workload.still_asked(sent)
    }
    if conflicts := store_answers(workload, made)[1]:
        raise StaleAnswers(conflicts)


def _skip(workload: Workload, token: str, assignments: list[int]) -> None:
    workload.skip(workload.still_asked(assignments))


def _mark(workload: Workload, assignment: int, waited: float, **rest: Any) -> None:
    mark(workload, assignment, given_at=_ago(waited), **rest)


def _unmark(workload: Workload, token: str, assignments: list[int], replaces: str) -> None:
    withdraw_mark(workload, workload.still_asked(assignments), replaces)


def _row_mark(workload: Workload, token: str, page: int, row: int, is_marked: bool) -> None:
    review.keep_row_mark(workload, page, row, is_marked)


def _draft(workload: Workload, token: str, assignment: int, draft: Fields) -> None:
    drafts.keep_draft(workload, assignment, Submission.of(**draft))


def _row_draft(
    workload: Workload, token: str, page: int, row: int, type: str, draft: Fields
) -> None:
    drafts.keep_row_draft(workload, page, row, type, Submission.of(**draft))


def _confirm(
    workload: Workload,
    page: int,
    waited: float,
    exceptions: list[Fields],
    marks: list[Fields],
    **rest: Any,
) -> None:
    sent = review.Confirmation(
        exceptions=review.exceptions_by_cell(exceptions),
        given_at=_ago(waited),
        marks={each["row"]: each["is_marked"] for each in marks},
        notes={each["row"]: each["note"] for each in marks},
        **rest,
    )
    if conflicts := review.confirm_page(workload, page, sent):
        raise StaleAnswers(conflicts)


def _reopen(workload: Workload, page: int, waited: float, **rest: Any) -> None:
    review.reopen_page(workload, page, given_at=_ago(waited), **rest)


def _decide(workload: Workload, item: int, **decision: Any) -> None:
    adjudication.adjudicate(workload.member, item, Submission.of(**decision))


def _pass(workload: Workload, token: str, item: int) -> None:
    adjudication.release_disputes(workload.member, item=item)


def _decision_draft(workload: Workload, token: str, item: int, **draft: Any) -> None:
    sent = Submission.of(**draft)
    adjudication.keep_decision_draft(workload.member, item, sent.answer, sent.reason)


HANDLERS: dict[str, tuple[Role, type[Serializer[Any]], Callable[..., None]]] = {
    "answer": (Role.ANNOTATOR, messages.AnswerEntry, _answer),
    "skip": (Role.ANNOTATOR, messages.SkipEntry, _skip),
    "mark": (Role.ANNOTATOR, messages.MarkEntry, _mark),
    "unmark": (Role.ANNOTATOR, messages.UnmarkEntry, _unmark),
    "row-mark": (Role.ANNOTATOR, messages.RowMarkEntry, _row_mark),
    "draft": (Role.ANNOTATOR, messages.DraftEntry, _draft),
    "row-draft": (Role.ANNOTATOR, messages.RowDraftEntry, _row_draft),
    "confirm": (Role.ANNOTATOR, messages.ConfirmEntry, _confirm),
    "reopen": (Role.ANNOTATOR, messages.ReopenEntry, _reopen),
    "decision": (Role.ADJUDICATOR, messages.DecisionEntry, _decide),
    "pass": (Role.ADJUDICATOR, messages.PassEntry, _pass),
    "decision-draft": (Role.ADJUDICATOR, messages.DecisionDraftEntry, _decision_draft),
}
