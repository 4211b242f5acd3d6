"""The form that makes an account, on the pages that a link opens."""

from django import forms
from django.conf import settings
from django.http import HttpRequest

from annotation.accounts.actions.sign_on import Identity
from annotation.accounts.views.arrival import newcomer
from annotation.accounts.views.sign_in import NewPasswordForm, username_field
from annotation.common.errors import Refusal
from annotation.common.pages.forms import posted


class NameForm(forms.Form):
    username = username_field("Your colleagues see it, and your labels are filed under it.")
    identity: Identity | None = None

    def credential(self) -> str | Identity:
        if self.identity is None:
            raise Refusal("Sign on first. A sign-on lasts ten minutes on this page.")
        return self.identity


class NameAndPasswordForm(NameForm, NewPasswordForm):
    field_order = ["username"]

    def credential(self) -> str:
        return self.cleaned_data["password"]


def new_account_form(request: HttpRequest) -> NameForm:
    """A person who has signed on only chooses a name."""
    identity = newcomer(request)
    sends_password = "password" in request.POST if request.POST else identity is None
    if settings.PASSWORDS and (sends_password or not settings.SIGN_ON):
        return NameAndPasswordForm(posted(request))
    suggestion = identity.label.partition("@")[0].replace(" ", ".") if identity else ""
    form = NameForm(posted(request), initial={"username": suggestion})
    form.identity = identity
    return form
