"""A participant's pages before and after the labelling."""

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.common.markdown import render_markdown
from annotation.common.pages.forms import SeenForm, posted, refusals_on
from annotation.labelling.views.work import guidelines_of
from annotation.participants.actions import taking_part
from annotation.participants.actions.links import new_secret
from annotation.participants.actions.taking_part import MAX_ID, id_digest, is_an_id
from annotation.participants.models import Participant, StudyLink
from annotation.participants.queries import links
from annotation.participants.queries.qualification import spec_asked
from annotation.participants.views import access
from annotation.participants.views.access import home_of, link_view, own_page, participant_view
from annotation.participants.views.work import work_page
from annotation.questions.queries import active_types


class ConsentForm(SeenForm):
    platform_id = forms.CharField(
        label="Your id",
        max_length=MAX_ID,
        help_text="The one that you were told to use. Only those who run the study see it.",
    )


@link_view("GET", "HEAD", "POST")
def study(request: HttpRequest, link: StudyLink) -> HttpResponse:
    """The one address to come back to: it shows whatever is next."""
    participant = links.participant_with(link, access.secret_of(request))
    given = request.POST.get("platform_id") or request.GET.get(link.id_parameter, "")
    given = given if is_an_id(given) else ""
    # On a shared computer, the next person must not land in the last one's work.
    if participant is None or (given and id_digest(given) != id_digest(participant.platform_id)):
        return _consent(request, link, given, is_taken=participant is not None)
    if request.method == "POST":
        return redirect(home_of(link))
    return _next_step(request, participant)


def _consent(request: HttpRequest, link: StudyLink, given: str, is_taken: bool) -> HttpResponse:
    user = request.user
    member = link.project.members.filter(user=user.pk).first() if user.is_authenticated else None
    is_trial = member is not None and member.is_admin
    # The browser has its secret before it starts, so a lost reply does not lock its id out.
    secret = ("" if is_taken else access.secret_of(request)) or new_secret()
    form = ConsentForm(
        posted(request), initial={"platform_id": given}, state=links.consent_state(link)
    )
    if given and request.GET.get(link.id_parameter) == given:
        form.fields["platform_id"].widget = forms.HiddenInput()
    elif link.is_prolific:
        form.fields["platform_id"].label = "Your Prolific ID"
    if form.is_valid():
        with refusals_on(form):
            taking_part.start(
                link,
                secret=secret,
                study_id=request.GET.get(links.PROLIFIC_STUDY, ""),
                session_id=request.GET.get(links.PROLIFIC_SESSION, ""),
                is_trial=is_trial,
                **form.cleaned_data,
            )
            return access.with_secret(request, redirect(home_of(link)), link, secret)
    if not is_trial and (cause := taking_part.why_no_start(link)):
        context = {"link": link, "heading": "Sorry, you cannot start", "cause": cause}
        return render(request, "participants/notice.html", context)
    consent = render_markdown(link.consent)
    page = {"link": link, "form": form, "consent": consent, "is_trial": is_trial}
    response = render(request, "participants/consent.html", page)
    return response if is_taken else access.with_secret(request, response, link, secret)


def _next_step(request: HttpRequest, participant: Participant) -> HttpResponse:
    link = participant.link
    if participant.has_ended:
        back = links.return_address(link, participant.code, participant.platform_id)
        return own_page(request, participant, "end", code=participant.code, return_address=back)
    if taking_part.has_lost_place(participant):
        cause = "While you were away, the study filled up or was closed."
        return own_page(request, participant, "notice", heading="Your place is gone", cause=cause)
    if not participant.has_read_guideline:
        guidelines = guidelines_of(active_types(link.project), participant.member)
        return own_page(request, participant, "guideline", guidelines=guidelines)
    if not participant.is_qualified:
        return redirect("study-question", link.token, participant.asked + 1)
    return work_page(request, participant)


@link_view("GET")
def declined(request: HttpRequest, link: StudyLink) -> HttpResponse:
    code = link.no_consent_code
    context = {"link": link, "code": code, "return_address": links.return_address(link, code, "")}
    return render(request, "participants/end.html", context)


@participant_view("POST")
def read(request: HttpRequest, participant: Participant) -> HttpResponse:
    taking_part.read_guideline(participant)
    return redirect(home_of(participant.link))


@participant_view("GET", "POST")
def question(request: HttpRequest, participant: Participant, number: int) -> HttpResponse:
    """Once it is answered, this page is its feedback."""
    if request.method == "POST":
        taking_part.answer_question(participant, number, request.POST.get("value", ""))
        return redirect(request.path)
    is_reached = 1 <= number <= min(participant.asked + 1, len(participant.qualification))
    if not (is_reached and participant.has_read_guideline) or (
        taking_part.has_lost_place(participant)
    ):
        return redirect(home_of(participant.link))
    asked = participant.qualification[number - 1]
    spec, types = spec_asked(asked), participant.project.types.filter(pk=asked["type"])
    return own_page(
        request,
        participant,
        "question",
        number=number,
        question=asked,
        # Yes comes first, as on the work page.
        options=spec.options[::-1] if spec.is_binary else spec.options,
        ends=[each for each in spec.ends if each],
        given=spec.name_of(asked["given"]) if "given" in asked else "",
        expected=spec.name_of(asked["option"]),
        guidelines=guidelines_of(list(types), participant.member),
    )


@participant_view("GET")
def later(request: HttpRequest, participant: Participant) -> HttpResponse:
    return own_page(request, participant, "later")


@link_view("GET", "POST")
def resume(request: HttpRequest, link: StudyLink, token: str) -> HttpResponse:
    """Asks first, so that a mere link cannot replace the participant in someone's browser."""
    participant = links.participant_with(link, token)
    if participant is None:
        raise Http404("This resume link is not whole, or has been replaced. Ask the researcher.")
    if request.method == "POST":
        return access.with_secret(request, redirect(home_of(link)), link, token)
    context = {"link": link, "platform_id": participant.platform_id}
    return render(request, "participants/resume.html", context)


@link_view("POST")
def leave(request: HttpRequest, link: StudyLink) -> HttpResponse:
    response = redirect(home_of(link))
    response.delete_cookie(access.COOKIE, path=home_of(link), samesite="Lax")
    return response
