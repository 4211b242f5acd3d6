"""The list of debates, one debate's page, and the forms that change one."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from annotation.common.errors import Refusal
from annotation.common.pages.forms import posted, refusals_on
from annotation.common.pages.returning import back
from annotation.projects.access import (
    READERS,
    project_button,
    project_form,
    project_view,
)
from annotation.projects.models import Member, Role
from skill.debates.actions import debates as actions
from skill.debates.actions.following import MAX_SENT_DEBATES
from skill.debates.actions.sentences import send_to_annotation
from skill.debates.models import Debate, SentDebate
from skill.debates.queries.debates import (
    STATUSES,
    debate_state,
    find_debates,
    outcome_note,
    sending_state,
    title_of,
)
from skill.debates.queries.outcomes import views_of
from skill.debates.queries.transcripts import marked_transcript, turn_of_proposition
from skill.debates.views.forms import CorrectionForm, DebateForm, SpeechesForm, suggest_debaters
from skill.formats.cells import NAMES
from skill.formats.records import Turn
from skill.league.queries import league_of
from skill.league.views.pages import chosen_in, offer_categories, page_of, render_page
from skill.stats.catalogue import PREDICTORS

OTHER_FORECASTS = ("elo", "full")


class FilterForm(forms.Form):
    search = forms.CharField(
        label="Debater, team, topic or event",
        required=False,
        max_length=200,
        widget=forms.SearchInput,
    )
    category = forms.CharField(required=False, widget=forms.HiddenInput)
    status = forms.ChoiceField(label="Show", required=False, choices={"": "All", **STATUSES})
    debater = forms.IntegerField(required=False, max_value=2**62, widget=forms.HiddenInput)


@require_safe
@project_view(*READERS)
def debates(request: HttpRequest, member: Member) -> HttpResponse:
    league, form = league_of(member.project), FilterForm(request.GET)
    offer_categories(form, league)
    chosen = chosen_in(form)
    found = find_debates(league, **chosen)
    page = page_of(request, found)
    views = views_of(league, page)
    can_send = member.is_admin and any(view.debate.has_text for view in views)
    sendable = _sendable(found) if can_send else []
    return render_page(
        request,
        league,
        "debates",
        form=form,
        is_filtered=bool(chosen),
        page=page,
        views=views,
        can_send=can_send,
        sendable=len(sendable) if len(sendable) <= MAX_SENT_DEBATES else 0,
        sending_state=sending_state(sendable),
    )


@require_safe
@project_view(*READERS)
def debate(request: HttpRequest, member: Member, debate_id: int) -> HttpResponse:
    league = league_of(member.project)
    [view] = views_of(league, [get_object_or_404(member.project.debates, pk=debate_id)])
    offered = (
        league.run.summary["predictors"] if league.run and view.chances and not view.is_room else []
    )
    return render_page(
        request,
        league,
        "debate",
        view=view,
        debate=view.debate,
        loose_points=[each for side in view.debate.sides.all() for each in side.loose_points],
        outcome_note=outcome_note(league, view.debate),
        other_forecasts=[
            (PREDICTORS[key].name, view.chances[key]) for key in OTHER_FORECASTS if key in offered
        ],
        transcript=marked_transcript(league, view.debate),
        is_sent=SentDebate.objects.filter(debate=view.debate).exists(),
    )


@project_form(Role.ADMIN)
def add(request: HttpRequest, member: Member) -> HttpResponse:
    form, speeches = DebateForm(posted(request)), SpeechesForm(posted(request))
    if form.is_valid() and speeches.is_valid():
        turns = [Turn(side, text) for side, text in enumerate(speeches.cleaned_data.values())]
        with refusals_on(form):
            details = actions.DebateDetails(**form.cleaned_data)
            added = actions.add_debate(member.project, details, turns, by=member)
            messages.success(request, f"“{title_of(added)}” is added.")
            if "another" in request.POST:
                return redirect("skill-add-debate", member.project.slug)
            return redirect("skill-debate", member.project.slug, added.pk)
    return _form_page(request, member, form, speeches=speeches)


@project_form(Role.ADMIN)
def correct(request: HttpRequest, member: Member, debate_id: int) -> HttpResponse:
    if request.method == "POST" and not member.project.debates.filter(pk=debate_id).exists():
        return _offer_to_enter(request, member)
    stored = get_object_or_404(member.project.debates, pk=debate_id)
    details, last_corrected = actions.details_of(stored), stored.corrected_at
    form = CorrectionForm(posted(request), stored=details, state=debate_state(stored))
    if form.is_valid():
        with refusals_on(form):
            actions.correct_debate(stored, form.details(), member, form.cleaned_data["seen"])
            if stored.corrected_at == last_corrected:
                messages.info(request, "The debate already has these details, so nothing changed.")
            else:
                messages.success(request, "The debate is corrected.")
            return redirect("skill-debate", member.project.slug, stored.pk)
    return _form_page(request, member, form, debate=stored, title=title_of(stored))


@project_button(Role.ADMIN)
def delete(request: HttpRequest, member: Member, debate_id: int) -> HttpResponse:
    stored = member.project.debates.filter(pk=debate_id).first()
    if stored is None:
        return render(request, "400.html", {"reason": actions.DELETED}, status=404)
    title = title_of(stored)
    actions.delete_debate(stored, member, request.POST.get("seen", ""))
    messages.success(request, f"“{title}” is deleted.")
    return redirect("skill-debates", member.project.slug)


@project_button(Role.ADMIN)
def send(request: HttpRequest, member: Member) -> HttpResponse:
    """Send the ticked debates or, with `all`, those that the address's filters find."""
    if "all" in request.POST:
        chosen = chosen_in(FilterForm(request.GET))
        ids = _sendable(find_debates(league_of(member.project), **chosen))
        send_to_annotation(member.project, ids, member, request.POST.get("seen", ""))
    else:
        ids = [int(pk) for pk in request.POST.getlist("debate") if pk.isdecimal() and len(pk) < 19]
        send_to_annotation(member.project, ids, member)
    messages.success(request, "Sentences that are not under Propositions yet will appear there.")
    return back(request, "skill-debates", member.project.slug)


@require_safe
@project_view(*READERS)
def turn(request: HttpRequest, member: Member, proposition_id: int) -> HttpResponse:
    """From a proposition back to the turn that it was taken from."""
    found = turn_of_proposition(get_object_or_404(member.project.propositions, pk=proposition_id))
    if found is None:
        raise Refusal("This proposition’s debate is not in the project.")
    address = reverse("skill-debate", args=[member.project.slug, found[0].pk])
    return redirect(f"{address}#turn-{found[1]}")


def _sendable(found: QuerySet[Debate]) -> list[int]:
    """One more than can be sent, if there are too many."""
    return list(found.filter(has_text=True).values_list("pk", flat=True)[: MAX_SENT_DEBATES + 1])


def _offer_to_enter(request: HttpRequest, member: Member) -> HttpResponse:
    """The correction of a debate that is gone comes back in the form for a new one."""
    form = DebateForm(request.POST)
    form.add_error(None, f"{actions.DELETED} Save to enter it anew, without its text and votes.")
    page = _form_page(request, member, form, speeches=SpeechesForm())
    page.status_code = 404
    return page


def _form_page(request: HttpRequest, member: Member, form: DebateForm, **more: Any) -> HttpResponse:
    named = (name for name in form.fields if name.startswith((*NAMES, "winner", "person_")))
    suggest_debaters(form, member.project, *(name for name in named if "score" not in name))
    # The form shows no rating, so it has no job to wait for.
    league = league_of(member.project)
    return render_page(request, league, "debate_form", form=form, jobs=[], **more)
