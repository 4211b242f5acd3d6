"""The page on which an admin chooses known answers, and how often they are asked."""

from typing import cast

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from annotation.common.errors import Refusal
from annotation.common.pages.forms import PercentField, posted, refusals_on
from annotation.labelling.checks import actions
from annotation.projects.access import project_button, project_form
from annotation.projects.models import Member, Project, Role
from annotation.questions.queries import active_types, types_named
from annotation.study.checks.queries import all_known, listed_known
from annotation.study.settings.actions import LIMITS, change_settings

PAGE_SIZE = 50
MOST_SHARE = LIMITS["check_share"][1] * 100


class KnownForm(forms.Form):
    type = forms.ChoiceField(label="Question")
    source = forms.ChoiceField(
        label="Draw from",
        choices=[
            ("decided", "Adjudicated and imported labels"),
            ("adjudicated", "Adjudicated labels"),
            ("imported", "Final labels from a file"),
            ("agreed", "Labels that annotators agreed on"),
        ],
    )
    total = forms.IntegerField(
        label="Until the question has", min_value=1, max_value=actions.MOST_KNOWN, initial=30
    )
    ids = forms.CharField(
        label="Ids of propositions",
        help_text="One on each line. These are then added, and nothing is drawn.",
        required=False,
        max_length=100_000,
        widget=forms.Textarea({"rows": 4}),
    )

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        super().__init__(data)
        menu = cast(forms.ChoiceField, self.fields["type"])
        menu.choices = [(each.key, each.name) for each in active_types(project)]


class ShareForm(forms.Form):
    check_share = PercentField(label="Checks, % of all work", max_value=MOST_SHARE)


@project_form(Role.ADMIN)
def checks(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    form = KnownForm(posted(request), project)
    if form.is_valid():
        with refusals_on(form):
            chosen = form.cleaned_data
            (question,) = types_named(project, [chosen["type"]])
            if ids := [line.strip() for line in chosen["ids"].splitlines() if line.strip()]:
                added = actions.name_known(question, ids)
            else:
                added = actions.draw_known(question, chosen["total"], chosen["source"])
            messages.success(request, f"Known answers added: {added:,}.")
            return redirect("checks", project.slug)
    context = {
        "form": form,
        "share_form": ShareForm(initial={"check_share": project.check_share}),
        "page": Paginator(listed_known(project), PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "study/checks/checks.html", context)


@project_button(Role.ADMIN)
def share(request: HttpRequest, member: Member) -> HttpResponse:
    form = ShareForm(request.POST)
    if not form.is_valid():
        raise Refusal(f"Checks take from 0 to {MOST_SHARE:g}% of the work.")
    change_settings(member.project, **form.cleaned_data)
    messages.success(request, "The share of checks is saved.")
    return redirect("checks", member.project.slug)


@project_button(Role.ADMIN)
def explain(request: HttpRequest, member: Member, known_id: int) -> HttpResponse:
    known = get_object_or_404(all_known(member.project), pk=known_id)
    actions.explain(known, request.POST.get("explanation", ""), seen=request.POST.get("seen", ""))
    messages.success(request, "The explanation is saved.")
    return _back(request, member)


@project_button(Role.ADMIN)
def forget(request: HttpRequest, member: Member, known_id: int) -> HttpResponse:
    actions.forget(get_object_or_404(all_known(member.project), pk=known_id))
    messages.success(request, "That is no longer a known answer. Its label stays.")
    return _back(request, member)


def _back(request: HttpRequest, member: Member) -> HttpResponse:
    return redirect(reverse("checks", args=[member.project.slug], query=request.GET))
