"""Who is at a study link. A participant is known by a cookie that goes to that link alone.

It is no session, so the rest of the site sees someone who is signed out, and whoever is signed in
stays so.
"""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from annotation.accounts.access import View
from annotation.participants.models import Participant, StudyLink
from annotation.participants.queries.links import link_with, participant_with

COOKIE = "participant"
COOKIE_SECONDS = 90 * 24 * 3600


def link_view(*methods: str) -> Callable[[View], View]:
    """Open to anyone. Turns a route's `study` into its link."""

    def decorate(view: View) -> View:
        @wraps(view)
        def found(request: HttpRequest, study: str, **arguments: Any) -> HttpResponseBase:
            return view(request, link_with(study), **arguments)

        return login_not_required(never_cache(require_http_methods(methods)(found)))

    return decorate


def participant_view(*methods: str) -> Callable[[View], View]:
    """Turns it into the participant whose secret this browser has."""

    def decorate(view: View) -> View:
        @wraps(view)
        def known(request: HttpRequest, link: StudyLink, **arguments: Any) -> HttpResponseBase:
            participant = participant_with(link, secret_of(request))
            if participant is None:
                raise PermissionDenied("Open the study's link again, or your resume link.")
            return view(request, participant, **arguments)

        return link_view(*methods)(known)

    return decorate


def secret_of(request: HttpRequest) -> str:
    secret = request.COOKIES.get(COOKIE, "")
    return secret if re.fullmatch(r"[\w-]{43}", secret, re.ASCII) else ""


def home_of(link: StudyLink) -> str:
    return reverse("study", args=[link.token])


def with_secret(
    request: HttpRequest, response: HttpResponse, link: StudyLink, secret: str
) -> HttpResponse:
    # Lax, because the way back is often a link on the platform's own site.
    response.set_cookie(
        COOKIE,
        secret,
        COOKIE_SECONDS,
        path=home_of(link),
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


def own_page(
    request: HttpRequest, participant: Participant, name: str, **context: Any
) -> HttpResponse:
    link = participant.link
    resume = reverse("study-resume", args=[link.token, secret_of(request)])
    context |= {"participant": participant, "resume_link": request.build_absolute_uri(resume)}
    return render(request, f"participants/{name}.html", context | {"link": link})
