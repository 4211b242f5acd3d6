"""The admin's pages: study links, and who took part through them."""

from collections import Counter

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.accounts.views.links import render_with_link, show_once
from annotation.common.pages.forms import posted, refusals_on
from annotation.participants.actions import links as actions
from annotation.participants.actions.pool import fill_pool
from annotation.participants.models import StudyLink
from annotation.participants.queries import links as queries
from annotation.participants.queries.pool import pool_of
from annotation.participants.queries.qualification import known_count
from annotation.participants.queries.roster import STATUS_LABELS, payment_reply, roster
from annotation.participants.views.forms import LinkForm
from annotation.projects.access import project_button, project_form, project_page
from annotation.projects.models import Member, Role
from annotation.quality.actions import counts_for_page

ROWS_PER_PAGE = 100
USUAL_ANSWERS = 5


@project_form(Role.ADMIN)
def links(request: HttpRequest, member: Member) -> HttpResponse:
    project, known = member.project, known_count(member.project)
    form = LinkForm(
        posted(request),
        None,
        name=project.name,
        answers_per_item=project.overlap if project.split_at else USUAL_ANSWERS,
        questions=min(known, actions.USUAL_QUESTIONS),
    )
    if form.is_valid():
        with refusals_on(form):
            made = actions.create_link(project, **form.cleaned_data)
            return redirect("study-link", project.slug, made.pk)
    context = {
        "form": form,
        "known": known,
        "links": [(each, queries.places_taken(each)) for each in project.study_links.all()],
    }
    return render(request, "participants/links.html", context)


@never_cache
@project_page(Role.ADMIN)
def link(request: HttpRequest, member: Member, link_id: int) -> HttpResponse:
    shown, counted = _link(member, link_id), counts_for_page(member.project)
    rows = roster(shown, counted.running)
    statuses = Counter(each.status for each in rows)
    if sought := request.GET.get("q", "").strip().casefold():
        rows = [it for it in rows if sought in f"{it.platform_id} {it.code} {it.member}".casefold()]
    site = request.build_absolute_uri("/").rstrip("/")
    context = {
        "study": shown,
        "address": queries.study_address(shown, site),
        "is_local": request.get_host().startswith(("localhost", "127.0.0.1", "[::1]")),
        "taken": queries.places_taken(shown),
        "statuses": [(label, statuses[key]) for key, label in STATUS_LABELS.items()],
        "pool": pool_of(member.project),
        "page": Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page")),
        "counted": counted,
    }
    return render_with_link(request, "participants/link.html", context)


@project_form(Role.ADMIN)
def change(request: HttpRequest, member: Member, link_id: int) -> HttpResponse:
    changed = _link(member, link_id)
    form = LinkForm(posted(request), changed)
    if form.is_valid():
        with refusals_on(form):
            actions.change_link(changed, **form.cleaned_data)
            return redirect("study-link", member.project.slug, link_id)
    return render(request, "participants/change.html", {"form": form, "study": changed})


@project_button(Role.ADMIN)
def close(request: HttpRequest, member: Member, link_id: int, is_closed: bool) -> HttpResponse:
    actions.change_link(_link(member, link_id), is_closed=is_closed)
    return redirect("study-link", member.project.slug, link_id)


@project_button(Role.ADMIN)
def fill(request: HttpRequest, member: Member, link_id: int) -> HttpResponse:
    if added := fill_pool(_link(member, link_id).project):
        messages.success(request, f"Texts added to the pool: {added:,}.")
    else:
        messages.warning(
            request,
            "No text was added. Ask for more answers for each item, or offer fewer places. "
            "Texts that were imported after the split can be added once heldout is handed out.",
        )
    return redirect("study-link", member.project.slug, link_id)


@never_cache
@project_page(Role.ADMIN)
def payments(request: HttpRequest, member: Member, link_id: int) -> HttpResponse:
    return payment_reply(_link(member, link_id))


@never_cache
@project_page(Role.ADMIN)
def participant(request: HttpRequest, member: Member, participant_id: int) -> HttpResponse:
    person = get_object_or_404(member.project.participants, pk=participant_id)
    return render_with_link(request, "participants/participant.html", {"person": person})


@project_button(Role.ADMIN)
def renew(request: HttpRequest, member: Member, participant_id: int) -> HttpResponse:
    person = get_object_or_404(member.project.participants, pk=participant_id)
    path = reverse("study-resume", args=[person.link.token, actions.renew_secret(person)])
    page = reverse("participant", args=[member.project.slug, person.pk])
    return show_once(request, page, f"Resume link for {person}", path)


def _link(member: Member, link_id: int) -> StudyLink:
    return get_object_or_404(member.project.study_links, pk=link_id)
