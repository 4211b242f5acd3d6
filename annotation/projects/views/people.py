"""A project's people and invitations."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.accounts.models import User
from annotation.accounts.queries import resettable
from annotation.accounts.views.links import render_with_link, show_once, show_reset_link
from annotation.common.pages.forms import SeenForm, posted, refusals_on
from annotation.common.seen import Stale
from annotation.projects import queries
from annotation.projects.access import project_button, project_form
from annotation.projects.actions import invitations
from annotation.projects.actions.people import remove_member, set_roles
from annotation.projects.models import Invitation, Member, Role
from annotation.projects.queries import open_invitations, roles_state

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


class RemovalForm(SeenForm):
    withdraw = forms.TypedMultipleChoiceField(
        label="Withdraw these open invitations too",
        help_text="Their own account is kept out, but with such a link they could make another.",
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, data: QueryDict | None, person: Member) -> None:
        super().__init__(data, state=roles_state(person))
        # Their own links end in any case.
        links = [each for each in open_invitations(person.project) if each.created_by != person]
        field: Any = self.fields["withdraw"]
        field.choices = [(each.pk, _describe(each)) for each in links]
        # A link for one person is most likely a colleague's, which they have never seen.
        field.initial = [each.pk for each in links if each.places > 1]
        field.valid_value = str.isdecimal  # one that has closed since is no reason to refuse


def _describe(invitation: Invitation) -> str:
    whom = f", for {invitation.note}" if invitation.note else ""
    roles = " and ".join(invitation.roles).capitalize()
    return f"{roles}{whom}: {invitation.taken} of {invitation.places} used"


@never_cache
@project_form(Role.ADMIN)
def people(request: HttpRequest, member: Member) -> HttpResponse:
    form = InvitationForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            invitation, token = invitations.invite(member, **form.cleaned_data)
            title = f"Invitation as {' and '.join(invitation.roles)}"
            page = reverse("people", args=[member.project.slug])
            return show_once(request, page, title, reverse("invitation", args=[token]))
    return _people_page(request, member, form)


def _people_page(
    request: HttpRequest, member: Member, form: InvitationForm, refused: Member | None = None
) -> HttpResponse:
    """The row of `refused` keeps the roles that were ticked."""
    everyone = queries.people(member.project)
    rows = [
        (each, request.POST.getlist("roles") if each == refused else each.roles, roles_state(each))
        for each in everyone
        if each.roles
    ]
    context = {
        "form": form,
        "roles": [role for role, _ in ROLE_CHOICES],
        "present": rows,
        "resettable": resettable(each.user for each, *_ in rows if each.user),
        "former": [each for each in everyone if not each.roles],
        "invitations": open_invitations(member.project),
    }
    return render_with_link(request, "projects/people.html", context)


@project_form(Role.ADMIN)
def change_roles(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    person = _person(member, member_id)
    if request.method == "POST":
        try:
            set_roles(person, request.POST.getlist("roles"), seen=request.POST.get("seen", ""))
        except Stale as refusal:
            messages.error(request, str(refusal))
            return _people_page(request, member, InvitationForm(), refused=person)
        messages.success(request, f"{person.name} is now {' and '.join(person.roles)}.")
    return _after_change(member, person)


@never_cache
@project_form(Role.ADMIN)
def remove(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    person = _person(member, member_id)
    if not person.roles:
        messages.info(request, f"{person.name} has left the project already.")
        return redirect("people", member.project.slug)
    form = RemovalForm(posted(request), person)
    if form.is_valid():
        with refusals_on(form):
            remove_member(person, **form.cleaned_data)
            messages.success(request, f"{person.name} has left the project. Their labels stay.")
            return _after_change(member, person)
    return render(request, "projects/remove.html", {"form": form, "person": person})


@project_button(Role.ADMIN)
def reset_member(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=_person(member, member_id).user_id)
    return show_reset_link(request, reverse("people", args=[member.project.slug]), user)


@project_button(Role.ADMIN)
def revoke(request: HttpRequest, member: Member, invitation_id: int) -> HttpResponse:
    invitation = get_object_or_404(member.project.invitations, pk=invitation_id)
    invitations.revoke_invitation(invitation)
    joined = f" Those who joined through it ({invitation.taken}) keep their roles."
    messages.success(request, f"That link no longer works.{joined if invitation.taken else ''}")
    return redirect("people", member.project.slug)


def _person(admin: Member, member_id: int) -> Member:
    return get_object_or_404(admin.project.members.exclude(user=None), pk=member_id)


def _after_change(admin: Member, person: Member) -> HttpResponse:
    if person == admin and not person.is_admin:
        return redirect("projects")
    return redirect("people", admin.project.slug)
