"""Signing in, and changing or resetting a password."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, password_validation, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from annotation.accounts.access import signed_in_user
from annotation.accounts.actions import passwords
from annotation.accounts.actions.guesses import Throttled
from annotation.accounts.queries import site_admins, uses_password
from annotation.common.errors import Refusal
from annotation.common.pages.forms import posted, refusals_on


def password_field(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, help_text=help_text)


def username_field(help_text: str = "") -> forms.CharField:
    attributes = {"autocomplete": "username", "autocapitalize": "none", "autofocus": True}
    return forms.CharField(max_length=150, widget=forms.TextInput(attributes), help_text=help_text)


class SignInForm(forms.Form):
    username = username_field()
    password = password_field("Password", "current-password")


class NewPasswordForm(forms.Form):
    password = password_field(
        "New password", "new-password", password_validation.password_validators_help_texts()[0]
    )
    password_again = password_field("The same again", "new-password")

    def clean(self) -> None:
        data = self.cleaned_data
        if not self.errors and data["password"] != data["password_again"]:
            self.add_error("password_again", "The two passwords differ.")


class ChangePasswordForm(NewPasswordForm):
    current = password_field("Current password", "current-password")
    field_order = ["current"]


def public_form(view: Callable[..., HttpResponse]) -> Callable[..., Any]:
    return login_not_required(never_cache(require_http_methods(["GET", "POST"])(view)))


@public_form
def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(posted(request))
    destination = destination_of(request)
    status = 200
    if form.is_valid():
        try:
            login(
                request, passwords.check_password(address=address_of(request), **form.cleaned_data)
            )
            return HttpResponseRedirect(destination)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
            status = 429 if isinstance(refusal, Throttled) else 200
    context = {
        "form": form,
        "next": destination,
        "has_admin": site_admins().exists(),
        "has_passwords": settings.PASSWORDS,
    }
    return render(request, "accounts/sign_in.html", context, status=status)


@public_form
def reset_password(request: HttpRequest, token: str) -> HttpResponse:
    account = passwords.user_to_reset(token)
    form = NewPasswordForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            login(request, passwords.reset_password(token, form.cleaned_data["password"]))
            messages.success(request, "Your new password is set.")
            return redirect("projects")
    return render(request, "accounts/reset_password.html", {"form": form, "account": account})


@require_http_methods(["GET", "POST"])
def change_password(request: HttpRequest) -> HttpResponse:
    if not uses_password(signed_in_user(request)):
        raise Refusal("You sign in without a password, so there is none to change.")
    form = ChangePasswordForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            user, data = signed_in_user(request), form.cleaned_data
            passwords.change_password(user, data["current"], data["password"], address_of(request))
            update_session_auth_hash(request, user)
            messages.success(request, "Your password is changed. Other browsers are signed out.")
            return redirect("password")
    return render(request, "accounts/password.html", {"form": form})


def destination_of(request: HttpRequest) -> str:
    destination = request.POST.get("next") or request.GET.get("next", "")
    is_here = url_has_allowed_host_and_scheme(destination, {request.get_host()})
    return destination if is_here else "/"


def address_of(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))
