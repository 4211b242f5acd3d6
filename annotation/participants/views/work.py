"""The annotator's work page and its requests, for a participant."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from annotation.common.errors import Refusal
from annotation.labelling.models import Queue
from annotation.labelling.views import messages, work
from annotation.labelling.views.sync import Fields, cards_of, deliver, status_of
from annotation.participants.actions import taking_part
from annotation.participants.actions.quota import QuotaWorkload
from annotation.participants.models import Participant
from annotation.participants.views.access import home_of, participant_view
from annotation.projects.models import Role
from annotation.questions.for_scripts import for_scripts
from annotation.questions.queries import active_types

# Not marks: marking every text would empty the pool for them, and so earn the code.
KINDS = ("answer", "skip", "draft")


def work_page(request: HttpRequest, participant: Participant) -> HttpResponse:
    link, types = participant.link, active_types(participant.project)
    if not types:
        raise Refusal("This study asks no question at present. Try again later.")
    left = participant.quota - participant.texts
    page = work.work_context(request, participant.member, Queue.TRAINING, types, types, left=left)
    names = ("sync", "status", "context", "guidelines")
    urls = {name: reverse(f"study-{name}", args=[link.token]) for name in names}
    page["settings"]["urls"] = urls | {"sign_in": home_of(link), "end": home_of(link)}
    return render(
        request, "participants/work.html", page | {"link": link, "participant": participant}
    )


@participant_view("POST")
def sync(request: HttpRequest, participant: Participant) -> JsonResponse:
    member = participant.member
    envelope = messages.open_envelope(request, member)
    wanted = envelope["next"] and messages.read(messages.NextWork, envelope["next"])
    with taking_part.present(participant) as may_go_on:
        if not participant.is_qualified:
            raise PermissionDenied("Labelling starts after the guideline and the qualification.")
        member.roles = [Role.ANNOTATOR]  # for `deliver`, and never saved
        workload = QuotaWorkload(participant)
        refused = [each for entry in envelope["entries"] for each in _deliver(workload, entry)]
        workload.settle_up()
        reply = _next_work(workload, wanted["types"], may_go_on) if wanted else {}
        # Also if their place is gone: answers that complete the quota have earned the code.
        taking_part.finish_if_done(participant, is_dry=reply.pop("is_dry", False))
    is_over = participant.has_ended or reply.pop("is_over", False)
    return JsonResponse(
        {"refused": refused, "is_paused": member.is_paused, **reply, "is_over": is_over}
    )


def _deliver(workload: QuotaWorkload, entry: Fields) -> list[Fields]:
    try:
        if entry.get("kind") not in KINDS:
            raise Refusal("A participant can answer a text, or skip it.")
        if entry["kind"] == "answer":
            sent = messages.read(messages.AnswerEntry, entry)
            values = {each["assignment"]: each["value"] for each in sent["answers"]}
            if workload.participant.is_trial:
                workload.try_out(values)
                return []
            workload.check_answers(values, sent["token"])
    except Refusal as refusal:
        return [{"token": entry.get("token"), "message": str(refusal), "insist": None}]
    return deliver(workload, [entry])


def _next_work(workload: QuotaWorkload, keys: list[str], may_go_on: bool) -> dict[str, Any]:
    """`is_over` sends the page to the link's address, which shows what is next."""
    participant = workload.participant
    types = [each for each in workload.types.values() if not each.is_retired]
    if not may_go_on or not types or set(keys) != {each.key for each in types}:
        return {"cards": [], "is_over": True}
    if participant.member.is_paused:
        return {"cards": []}
    offers = (cards_of(workload, queue, {it.pk for it in types}) for queue in workload.queues())
    cards = next(filter(None, offers), [])
    return {
        "cards": cards,
        "is_dry": not cards,
        "left": participant.quota - participant.texts,
        "guideline_versions": {each.key: each.guideline_version for each in types},
        "types": [for_scripts(each) for each in types],
    }


@participant_view("GET")
def status(request: HttpRequest, participant: Participant) -> JsonResponse:
    return status_of(request, participant.member)


@participant_view("GET")
def context(request: HttpRequest, participant: Participant) -> HttpResponse:
    return work.context_panel(request, participant.member)


@participant_view("GET")
def guidelines(request: HttpRequest, participant: Participant) -> HttpResponse:
    shown = work.guidelines_of(active_types(participant.project), participant.member)
    return render(request, "labelling/guidelines.html", {"guidelines": shown})
