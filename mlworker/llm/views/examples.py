"""The examples that the LLM writes: asking for them, reading them, and removing them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.common.errors import Refusal
from annotation.common.pages.returning import back
from annotation.projects.access import project_button, project_page
from annotation.projects.models import Member, Project, Role
from annotation.questions.queries import active_types
from mlworker.llm.actions.writing import remove_examples, start_writing
from mlworker.llm.models import WrittenExample
from mlworker.llm.queries.access import consent_state, current_consent, llm_jobs, site_endpoint
from mlworker.llm.queries.writing import MAX_ABOUT, MOST_WRITTEN, USUAL_COUNT, plan_writing

PER_PAGE = 50


class WritingForm(forms.Form):
    count = forms.IntegerField(
        label="Examples for each question", min_value=1, max_value=MOST_WRITTEN
    )
    about = forms.CharField(
        label="What your texts are like",
        required=False,
        max_length=MAX_ABOUT,
        help_text="Such as “short replies in German forums on energy policy”.",
    )
    questions = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)

    def __init__(self, project: Project, data: Any) -> None:
        choices = {each.key: each.name for each in active_types(project)}
        usual = {"count": USUAL_COUNT, "questions": list(choices)}
        super().__init__(data if "count" in data else usual)
        self.fields["questions"].choices = choices  # type: ignore[attr-defined]

    def clean_about(self) -> str:
        return "".join(filter(str.isprintable, " ".join(self.cleaned_data["about"].split())))


class RemovalForm(forms.Form):
    first = forms.IntegerField(min_value=0, max_value=2**62)
    last = forms.IntegerField(min_value=0, max_value=2**62)


@project_page(Role.ADMIN)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    project, endpoint = member.project, site_endpoint()
    form = WritingForm(project, request.GET)
    examples = WrittenExample.objects.filter(type__project=project).order_by("-id")
    shown = Paginator(examples.prefetch_related("type"), PER_PAGE)
    context = {
        "endpoint": endpoint,
        "form": form,
        "plan": endpoint and form.is_valid() and plan_writing(project, **form.cleaned_data),
        "consent": current_consent(project),
        "consent_state": consent_state(project),
        "latest_job": llm_jobs(project).first(),
        "page": shown.get_page(request.GET.get("page")),
        "newest": examples.first(),
    }
    return render(request, "mlworker/llm/examples.html", context)


@project_button(Role.ADMIN)
def start(request: HttpRequest, member: Member) -> HttpResponse:
    form = WritingForm(member.project, request.POST)
    if "count" not in request.POST or not form.is_valid():
        raise Refusal("A question that you chose is no longer in use. Choose again.")
    start_writing(member.project, **form.cleaned_data, by=member, seen=request.POST.get("seen", ""))
    return redirect("llm-examples", member.project.slug)


@project_button(Role.ADMIN)
def remove(request: HttpRequest, member: Member) -> HttpResponse:
    form = RemovalForm(request.POST)
    if not form.is_valid():
        raise Refusal("Choose the examples to remove.")
    count = remove_examples(member.project, **form.cleaned_data)
    messages.success(request, f"{count:,} removed. A model keeps them until you train again.")
    return back(request, "llm-examples", member.project.slug)
