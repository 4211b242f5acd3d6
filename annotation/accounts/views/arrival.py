"""What becomes of a person who comes back from the provider."""

import time
from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import Resolver404, resolve, reverse

from annotation.accounts.access import signed_in_user
from annotation.accounts.actions.sign_on import Identity, account_of, connect
from annotation.common.errors import Refusal

# The only pages that make an account. Each checks its own link.
NEWCOMERS_PAGES = ("invitation", "first-admin")
NEWCOMER_KEY = "newcomer"
NEWCOMER_SECONDS = 600
# The next try asks who is there, or the provider would send back the same person at once.
REFUSED_KEY = "sign_on_refused"


def arrive(request: HttpRequest, identity: Identity, state: dict[str, Any]) -> HttpResponse:
    try:
        if state["process"] == "connect":
            _connect(request, identity, state["data"])
        elif user := account_of(identity):
            login(request, user)
        elif _is_for_newcomers(state["next"]):
            request.session.cycle_key()
            request.session[NEWCOMER_KEY] = [asdict(identity), state["next"], time.time()]
        else:
            raise Refusal(_no_account(identity))
    except Refusal as refusal:
        request.session[REFUSED_KEY] = True
        return turn_back(request, str(refusal), state)
    return HttpResponseRedirect(state["next"])


def newcomer(request: HttpRequest) -> Identity | None:
    """Who has just signed on from this page, and has no account yet."""
    identity, page, when = request.session.get(NEWCOMER_KEY, (None, "", 0))
    is_fresh = urlsplit(page).path == request.path and time.time() - when < NEWCOMER_SECONDS
    return Identity(**identity) if is_fresh and settings.SIGN_ON else None


def turn_back(request: HttpRequest, reason: str, state: dict[str, Any]) -> HttpResponse:
    """To the page on which the person can try again."""
    messages.error(request, reason)
    destination = state.get("next", "/")
    if request.user.is_authenticated:
        return redirect("connection")
    if _is_for_newcomers(destination):
        return HttpResponseRedirect(destination)
    return redirect(f"{reverse('sign-in')}?{urlencode({'next': destination})}")


def _connect(request: HttpRequest, identity: Identity, user_id: int) -> None:
    if request.user.pk != user_id:
        raise Refusal("You were signed out meanwhile, so nothing was connected.")
    connect(signed_in_user(request), identity)
    messages.success(request, f"You can now sign in as {identity.label}.")


def _is_for_newcomers(address: str) -> bool:
    try:
        return resolve(urlsplit(address).path).url_name in NEWCOMERS_PAGES
    except Resolver404:
        return False


def _no_account(identity: Identity) -> str:
    reason = f"{identity.label} has no account here. Ask a project's admin for an invitation link."
    if settings.PASSWORDS:
        reason += " If you have a password here, sign in with it, and open Single sign-on."
    return reason
