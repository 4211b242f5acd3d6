"""The list of a person's projects, and the ways into one: creating it, joining, or a link."""

from django import forms
from django.contrib.auth import login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from annotation.accounts.access import signed_in_user
from annotation.accounts.actions import accounts
from annotation.accounts.views.newcomers import new_account_form
from annotation.accounts.views.sign_in import public_form
from annotation.common.pages.forms import posted, refusals_on
from annotation.projects.access import check_may_create, may_create_projects
from annotation.projects.actions import invitations
from annotation.projects.actions.projects import (
    MAX_NAME,
    add_member,
    create_first_admin,
    create_project,
)
from annotation.projects.models import Project, Purpose, Role
from annotation.projects.queries import memberships

# In place of a scheme. A project always has a question, so the first of its own replaces the usual.
OWN = "own"


class ProjectForm(forms.Form):
    name = forms.CharField(label="Project name", max_length=MAX_NAME)
    purpose = forms.ChoiceField(choices=Purpose.choices, required=False)
    # The template offers the choices, which a feature above this one knows.
    scheme = forms.CharField(required=False)


@require_http_methods(["GET", "POST"])
def projects(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    form = ProjectForm(posted(request))
    if form.is_bound:
        check_may_create(user)
    if form.is_valid():
        with refusals_on(form):
            name, scheme = form.cleaned_data["name"], form.cleaned_data["scheme"]
            purpose = form.cleaned_data["purpose"] or Purpose.DATASET
            schemes = None if scheme in ("", OWN) else [scheme]
            project = create_project(name, user, purpose=purpose, schemes=schemes)
            if scheme == OWN and not project.is_league:
                return redirect(f"{reverse('types', args=[project.slug])}?replace=1#add")
            return redirect("project", project.slug)
    own = memberships(user)
    others = Project.objects.exclude(pk__in=[each.project_id for each in own]).order_by("name")
    context = {
        "memberships": own,
        "others": others if user.is_superuser else [],
        "form": form if may_create_projects(user) else None,
    }
    return render(request, "projects/list.html", context)


@require_POST
def join(request: HttpRequest, slug: str) -> HttpResponse:
    """Let a site admin join a project that someone else, or a command, created."""
    user = signed_in_user(request)
    if not user.is_superuser:
        raise PermissionDenied("Only a site admin can join a project without an invitation.")
    add_member(get_object_or_404(Project, slug=slug), user, Role)
    return redirect("project", slug)


@public_form
def first_admin(request: HttpRequest, token: str) -> HttpResponse:
    accounts.check_first_admin_token(token)
    form = new_account_form(request)
    if form.is_valid():
        with refusals_on(form):
            name = form.cleaned_data["username"]
            login(request, create_first_admin(token, name, form.credential()))
            return redirect("projects")
    return render(request, "accounts/first_admin.html", {"form": form})


@public_form
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    offer = invitations.usable_invitation(token)
    if request.user.is_authenticated:
        invitations.check_admits(offer, signed_in_user(request))
    form = new_account_form(request)
    if request.user.is_authenticated and form.is_bound:
        invitations.accept_invitation(token, signed_in_user(request))
        return redirect("project", offer.project.slug)
    if form.is_valid():
        with refusals_on(form):
            name = form.cleaned_data["username"]
            member = invitations.join_as_newcomer(token, name, form.credential())
            login(request, member.user)
            return redirect("project", offer.project.slug)
    return render(request, "projects/invitation.html", {"form": form, "invitation": offer})
