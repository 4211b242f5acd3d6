"""The annotator's pages, what opens beside them, and what every work page's scripts are given."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render, resolve_url
from django.urls import reverse

from annotation.common.errors import Refusal
from annotation.corpus.context import context_of
from annotation.corpus.models import Proposition
from annotation.labelling.actions.leases import Workload, show_proposal
from annotation.labelling.checks.queries import known_answers
from annotation.labelling.models import Queue
from annotation.labelling.queries.free_items import queues_with_sample
from annotation.labelling.queries.heldout import ROUTED
from annotation.labelling.queries.queues import ANNOTATE_QUEUES, asked_in, items_left, queue_counts
from annotation.labelling.review.queries import proposition_in_row
from annotation.labelling.views.messages import Address, body_of, owner_of, read
from annotation.projects.access import project_button, project_page
from annotation.projects.models import Member, Role
from annotation.questions.for_scripts import for_scripts
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types, guideline_html, types_named


@project_page(Role.ANNOTATOR)
def queues(request: HttpRequest, member: Member) -> HttpResponse:
    counts = [each for each in queue_counts(member) if each.left or each.done]
    first = queues_with_sample(member, {it.type.pk for each in counts for it in each.types})
    counts.sort(key=lambda each: (not each.left, each.queue not in first))
    context = {
        "counts": counts,
        "next": next((each for each in counts if each.left), None),
        "settings": script_settings(request, member, "work"),
    }
    return render(request, "labelling/queues.html", context)


@project_page(Role.ANNOTATOR)
def annotate(request: HttpRequest, member: Member) -> HttpResponse:
    """With no queue named, this is the first one that has work, or that has the sample's."""
    named = request.GET.get("queue")
    if named and named not in ANNOTATE_QUEUES:
        raise Refusal(f"The queues to annotate are training, eval and annotate, not “{named}”.")
    return work_page(
        request, member, [Queue(named)] if named else ANNOTATE_QUEUES, "labelling/annotate.html"
    )


@project_page(Role.ANNOTATOR, Role.ADJUDICATOR)
def guidelines(request: HttpRequest, member: Member) -> HttpResponse:
    types = member.project.types.filter(key__in=request.GET.getlist("type"))
    shown = guidelines_of(list(types), member)
    return render(request, "labelling/guidelines.html", {"guidelines": shown})


@project_page(Role.ANNOTATOR)
def context(request: HttpRequest, member: Member) -> HttpResponse:
    return context_panel(request, member)


def context_panel(request: HttpRequest, member: Member) -> HttpResponse:
    proposition = _addressed(member, read(Address, request.GET.dict()))
    around = context_of(member.project, proposition)
    return render(request, "labelling/context.html", {"context": around})


@project_button(Role.ANNOTATOR)
def proposal(request: HttpRequest, member: Member) -> JsonResponse:
    """The page calls this once the annotator has said yes."""
    address = read(Address, body_of(request))
    item = _addressed(member, address).items.filter(type__key=address["type"]).first()
    return JsonResponse({"spans": show_proposal(member, item) if item else []})


def work_context(
    request: HttpRequest,
    member: Member,
    queue: Queue,
    types: Sequence[PropositionType],
    among: Sequence[PropositionType] = (),
    **more: Any,
) -> dict[str, Any]:
    """Several `types` are numbered by their places `among` all."""
    slug = member.project.slug
    urls = {
        "guidelines": guidelines_url(member, types),
        "status": reverse("work-status", args=[slug]),
        "history": reverse("work-history", args=[slug]),
    }
    if queue in ROUTED:
        urls["proposal"] = reverse("work-proposal", args=[slug])
    numbered = among if len(types) > 1 else types
    more["numbers"] = {each.key: number for number, each in enumerate(numbered, 1)}
    return {
        "queue": queue,
        "types": types,
        "only_type": types[0] if len(types) == 1 else None,
        "has_spans": any(each.has_spans for each in types),
        "has_checks": member.project.check_share and known_answers(member.project).exists(),
        "guidelines": guidelines_of(types, member),
        "settings": script_settings(
            request, member, "work", urls, queue=queue, types=list(map(for_scripts, types)), **more
        ),
    }


def work_page(
    request: HttpRequest, member: Member, queues: Sequence[Queue], template: str
) -> HttpResponse:
    key = request.GET.get("type")
    all_types = active_types(member.project)
    types = types_named(member.project, [key]) if key else all_types
    offered = asked_in(queues[-1], all_types)
    if key and types[0] not in offered:
        raise Refusal(f"{types[0].name} has no default option, so it has nothing to review.")
    types = asked_in(queues[-1], types)
    counts = items_left(member, queues, types)
    left = {queue: sum(counts[queue, each.pk] for each in types) for queue in queues}
    with_work = [each for each in queues if left[each]]
    if len(with_work) > 1:
        first = queues_with_sample(member, {each.pk for each in types})
        with_work.sort(key=lambda each: each not in first)
    queue = next(iter(with_work), queues[-1])
    context = work_context(request, member, queue, types, all_types, left=left[queue])
    return render(request, template, {**context, "all_types": offered})


def _addressed(member: Member, address: dict[str, Any]) -> Proposition:
    if "assignment" in address:
        return Workload(member).own([address["assignment"]])[0].item.proposition
    if "page" in address:
        return proposition_in_row(member, address["page"], address["row"])
    raise Refusal("Name an assignment, or a page and a row.")


def script_settings(
    request: HttpRequest, member: Member, page: str, urls: Mapping[str, str] = {}, **more: Any
) -> dict[str, Any]:
    """`page` is "work" or "adjudicate", which is how their routes' names begin."""
    # Sets the cookie that the scripts read.
    get_token(request)
    slug = member.project.slug
    return {
        "owner": owner_of(member),
        "csrf_cookie": settings.CSRF_COOKIE_NAME,
        "urls": {
            "sync": reverse(f"{page}-sync", args=[slug]),
            "context": reverse(f"{page}-context", args=[slug]),
            "sign_in": resolve_url(settings.LOGIN_URL),
            **urls,
        },
        **more,
    }


def guidelines_url(member: Member, types: Sequence[PropositionType]) -> str:
    keys = [each.key for each in types]
    return reverse("work-guidelines", args=[member.project.slug], query={"type": keys})


def guidelines_of(types: Sequence[PropositionType], member: Member) -> list[dict[str, Any]]:
    """Those that have changed since the person's last answer or decision come first."""
    guidelines = [
        {
            "type": each,
            "html": guideline_html(each),
            "is_new": each.guideline_version > member.guideline_read(each.pk),
        }
        for each in types
    ]
    return sorted(guidelines, key=lambda each: not each["is_new"])
