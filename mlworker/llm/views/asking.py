"""A project's LLM page: what would be sent, the consent and its cap, and starting the job."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.common.errors import Refusal
from annotation.common.pages.returning import back
from annotation.labelling.machines.models import Machine
from annotation.projects.access import project_button, project_page
from annotation.projects.models import Member, Project, Role
from annotation.questions.queries import active_types
from annotation.study.splits.actions import MAX_SEED
from mlworker.llm.actions import consent as consents
from mlworker.llm.actions.labelling import start_labelling
from mlworker.llm.queries.access import consent_state, current_consent, llm_jobs, site_endpoint
from mlworker.llm.queries.answers import answer_counts
from mlworker.llm.queries.plans import Scope, Selection, plan_labelling


class SelectionForm(forms.Form):
    scope = forms.ChoiceField(label="Items", choices=Scope.choices, widget=forms.RadioSelect)
    questions = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    size = forms.IntegerField(label="Sample size", min_value=1, max_value=10**9)
    seed = forms.IntegerField(label="Sample seed", min_value=0, max_value=MAX_SEED)
    again = forms.BooleanField(label="Ask again where a reply was of no use", required=False)

    def __init__(self, project: Project, data: Any) -> None:
        choices = [(each.key, each.name) for each in active_types(project)]
        if "scope" not in data:
            is_begun = project.items.filter(state="final").exists()
            usual = Selection(Scope.LABELLED if is_begun else Scope.SAMPLE, list(dict(choices)))
            data = vars(usual)
        super().__init__(data)
        self.fields["questions"].choices = choices  # type: ignore[attr-defined]


@project_page(Role.ADMIN)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    project, endpoint = member.project, site_endpoint()
    form = SelectionForm(project, request.GET)
    plan = endpoint and form.is_valid() and plan_labelling(project, Selection(**form.cleaned_data))
    consent = current_consent(project)
    context = {
        "endpoint": endpoint,
        "form": form,
        "plan": plan,
        "has_propositions": project.propositions.exists(),
        "consent": consent,
        "consent_state": consent_state(project),
        "ended": project.llm_consents.exclude(ended_at=None).select_related("given_by", "ended_by"),
        "latest_job": llm_jobs(project).first(),
        "counts": answer_counts(project.machines.filter(kind=Machine.Kind.LLM)),
    }
    return render(request, "mlworker/llm/asking.html", context)


@project_button(Role.ADMIN)
def agree(request: HttpRequest, member: Member) -> HttpResponse:
    try:
        cap = int(request.POST.get("cap", ""))
    except ValueError:
        raise Refusal("Give the cap as a whole number of tokens.") from None
    consents.agree(member.project, cap, member, seen=request.POST.get("seen", ""))
    messages.success(request, f"This project may use the LLM, up to {cap:,} tokens.")
    return back(request, "llm", member.project.slug)


@project_button(Role.ADMIN)
def withdraw(request: HttpRequest, member: Member) -> HttpResponse:
    consents.withdraw(member.project, member)
    messages.success(request, "The consent is withdrawn. Nothing more is sent.")
    return back(request, "llm", member.project.slug)


@project_button(Role.ADMIN)
def start(request: HttpRequest, member: Member) -> HttpResponse:
    form = SelectionForm(member.project, request.POST)
    if "scope" not in request.POST or not form.is_valid():
        raise Refusal("A question that you chose is no longer in use. Choose again.")
    seen = request.POST.get("seen", "")
    start_labelling(member.project, Selection(**form.cleaned_data), member, seen=seen)
    return back(request, "llm", member.project.slug)
