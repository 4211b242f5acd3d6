"""Single sign-on: leaving for the provider, coming back, and connecting one's own account."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotation.accounts.access import signed_in_user
from annotation.accounts.actions import sign_on
from annotation.accounts.actions.passwords import confirm_password
from annotation.accounts.queries import connection_of, site_sign_on, uses_password
from annotation.accounts.views.arrival import REFUSED_KEY, turn_back
from annotation.accounts.views.sign_in import address_of, destination_of, password_field
from annotation.common.errors import Refusal
from annotation.common.pages.forms import posted, refusals_on


class ConfirmForm(forms.Form):
    """A browser that was left signed in must not be enough to add a lasting way in."""

    current = password_field("Your password here", "current-password")


@login_not_required
@never_cache
@require_POST
def start(request: HttpRequest) -> HttpResponse:
    site_sign_on()
    ask_again = request.session.pop(REFUSED_KEY, False) or "again" in request.POST
    return _leave(request, destination_of(request), ask_again=ask_again)


@login_not_required
@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    site_sign_on()
    from annotation.accounts.views import provider

    try:
        return provider.finish(request)
    except Refusal as refusal:
        return turn_back(request, str(refusal), {})


@never_cache
@require_http_methods(["GET", "POST"])
def connection(request: HttpRequest) -> HttpResponse:
    site_sign_on()
    user = signed_in_user(request)
    form = (ConfirmForm if uses_password(user) else forms.Form)(posted(request))
    if form.is_valid():
        with refusals_on(form):
            sign_on.check_may_connect(user)
            if "current" in form.fields:
                confirm_password(user, form.cleaned_data["current"], address_of(request))
            return _leave(request, reverse("connection"), connecting=user.pk, ask_again=True)
    context = {"form": form, "connection": connection_of(user), "has_other": uses_password(user)}
    return render(request, "accounts/connection.html", context)


@require_POST
def disconnect(request: HttpRequest) -> HttpResponse:
    site_sign_on()
    sign_on.disconnect(signed_in_user(request))
    messages.success(request, "Disconnected. From now on, sign in with your password.")
    return redirect("connection")


def _leave(
    request: HttpRequest, destination: str, *, ask_again: bool, connecting: int | None = None
) -> HttpResponse:
    """By a page that moves on at once. Browsers hold a form's redirects to the content policy's
    `form-action`, and nobody can list the hosts that a provider sends people through."""
    from annotation.accounts.views import provider

    url = provider.authorization_url(
        request, destination, connecting=connecting, ask_again=ask_again
    )
    response = render(request, "accounts/leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response
