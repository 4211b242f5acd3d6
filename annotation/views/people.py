"""A project's people and invitations, and the site's accounts."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotation.access import project_view, signed_in_user, site_admin_view
from annotation.actions import invitations
from annotation.actions.accounts import update_account
from annotation.actions.passwords import issue_reset
from annotation.actions.people import remove_member, set_roles
from annotation.models import Member, Role, User
from annotation.queries import accounts
from annotation.views.forms import posted, refusals_on

ROLE_CHOICES = [
    (Role.ANNOTATOR, "Annotator: labels items"),
    (Role.ADJUDICATOR, "Adjudicator: settles disagreements"),
    (Role.RESEARCHER, "Researcher: reads the results and exports them"),
    (Role.ADMIN, "Admin: runs the study and invites people"),
]


class InvitationForm(forms.Form):
    roles = forms.MultipleChoiceField(
        choices=ROLE_CHOICES, widget=forms.CheckboxSelectMultiple, initial=[Role.ANNOTATOR]
    )
    note = forms.CharField(
        label="For whom", required=False, max_length=invitations.MAX_NOTE, help_text="Optional."
    )
    places = forms.IntegerField(
        label="People who may use it", initial=1, min_value=1, max_value=invitations.MAX_PLACES
    )
    days = forms.IntegerField(
        label="Days until it expires",
        initial=invitations.DEFAULT_DAYS,
        min_value=1,
        max_value=invitations.MAX_DAYS,
    )


@never_cache
@require_http_methods(["GET", "POST"])
@project_view(Role.ADMIN)
def people(request: HttpRequest, member: Member) -> HttpResponse:
    form = InvitationForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            invitation, token = invitations.invite(member, **form.cleaned_data)
            title = f"Invitation as {' and '.join(invitation.roles)}"
            _show_once(request, title, reverse("invitation", args=[token]))
            return redirect("people", member.project.slug)
    everyone = accounts.people(member.project)
    context = {
        "form": form,
        "roles": [role for role, _ in ROLE_CHOICES],
        "present": [each for each in everyone if each.roles],
        "former": [each for each in everyone if not each.roles],
        "invitations": accounts.open_invitations(member.project),
        "link": _link_to_show(request),
    }
    return render(request, "accounts/people.html", context)


@require_POST
@project_view(Role.ADMIN)
def change_roles(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    person = _person(member, member_id)
    set_roles(person, request.POST.getlist("roles"))
    messages.success(request, f"{person.name} is now {' and '.join(person.roles)}.")
    return _after_change(member, person)


@require_POST
@project_view(Role.ADMIN)
def remove(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    person = _person(member, member_id)
    remove_member(person)
    messages.success(request, f"{person.name} has left the project. Their labels stay.")
    return _after_change(member, person)


@require_POST
@project_view(Role.ADMIN)
def reset_member(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    _show_reset_link(request, get_object_or_404(User, pk=_person(member, member_id).user_id))
    return redirect("people", member.project.slug)


@require_POST
@project_view(Role.ADMIN)
def revoke(request: HttpRequest, member: Member, invitation_id: int) -> HttpResponse:
    invitations.revoke_invitation(get_object_or_404(member.project.invitations, pk=invitation_id))
    messages.success(request, "That link no longer works.")
    return redirect("people", member.project.slug)


@never_cache
@require_GET
@site_admin_view
def site_accounts(request: HttpRequest) -> HttpResponse:
    users = User.objects.prefetch_related("memberships__project").order_by("-is_active", "username")
    context = {"accounts": users, "link": _link_to_show(request)}
    return render(request, "accounts/accounts.html", context)


@require_POST
@site_admin_view
def change_account(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    update_account(
        user, is_active="active" in request.POST, is_site_admin="site_admin" in request.POST
    )
    messages.success(request, f"The account of {user.username} is changed.")
    return redirect("projects" if user == request.user else "accounts")


@require_POST
@site_admin_view
def reset_account(request: HttpRequest, user_id: int) -> HttpResponse:
    _show_reset_link(request, get_object_or_404(User, pk=user_id))
    return redirect("accounts")


def _person(admin: Member, member_id: int) -> Member:
    return get_object_or_404(admin.project.members.exclude(user=None), pk=member_id)


def _after_change(admin: Member, person: Member) -> HttpResponse:
    if person == admin and not person.is_admin:
        return redirect("projects")
    return redirect("people", admin.project.slug)


def _show_reset_link(request: HttpRequest, user: User) -> None:
    token = issue_reset(signed_in_user(request), user)
    title = f"Password reset for {user.username}, good once and for a day"
    _show_once(request, title, reverse("reset-password", args=[token]))


def _show_once(request: HttpRequest, title: str, path: str) -> None:
    url = request.build_absolute_uri(path)
    is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    request.session["link"] = {"title": title, "url": url, "is_local": is_local}


def _link_to_show(request: HttpRequest) -> Any:
    return request.session.pop("link", None)
