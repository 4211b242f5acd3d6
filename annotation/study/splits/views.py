from dataclasses import asdict, fields
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.common.errors import Refusal
from annotation.common.pages.forms import PercentField, SeenForm, posted, refusals_on
from annotation.projects.access import project_button, project_form
from annotation.projects.models import Member, Role
from annotation.study.splits import actions
from annotation.study.splits.queries import split_obstacle, stage_one_state


class SplitForm(SeenForm):
    training_share = PercentField(label="Training, % of the corpus")
    training_cap = forms.IntegerField(label="Training, at most", min_value=0)
    eval_share = PercentField(label="Eval, % of the corpus")
    eval_cap = forms.IntegerField(label="Eval, at most", min_value=0)
    overlap = forms.IntegerField(
        label="Annotators per item",
        min_value=1,
        max_value=actions.MAX_OVERLAP,
        help_text="Each labels it without seeing the others' answers. Agreement needs two.",
    )
    round_size = forms.IntegerField(
        label="Propositions in the first round",
        min_value=1,
        required=False,
        help_text="Rounds let you revise the guidelines. Empty opens training and eval at once.",
    )
    seed = forms.IntegerField(
        min_value=0,
        max_value=actions.MAX_SEED,
        help_text="The same seed and corpus give the same split.",
    )

    def plan(self) -> actions.SplitPlan:
        return actions.SplitPlan(
            **{each.name: self.cleaned_data[each.name] for each in fields(actions.SplitPlan)}
        )


@project_form(Role.ADMIN)
def split(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    state, usual = stage_one_state(project), actions.SplitPlan(overlap=project.overlap)
    # As the person types, the page asks for itself with the form's values in the query.
    typed = posted(request) or (request.GET if "seed" in request.GET else None)
    form = SplitForm(typed, initial=asdict(usual), state=state)
    if request.method == "POST" and form.is_valid():
        with refusals_on(form):
            actions.split_corpus(project, form.plan(), seen=form.cleaned_data["seen"])
            messages.success(request, "The corpus is split.")
            return redirect("project", project.slug)
    context = {"form": form, "state": state, "obstacle": split_obstacle(project)}
    preview = _preview(SplitForm(typed, state=state), usual, project.propositions.count())
    return render(request, "study/splits/split.html", context | preview)


@project_button(Role.ADMIN)
def short_way(request: HttpRequest, member: Member) -> HttpResponse:
    actions.start_short_way(member.project, seen=request.POST.get("seen", ""))
    messages.success(request, "The corpus is split.")
    return redirect("project", member.project.slug)


@project_button(Role.ADMIN)
def take_back(request: HttpRequest, member: Member) -> HttpResponse:
    actions.take_back_split(member.project, seen=request.POST.get("seen", ""))
    messages.success(request, "The split is taken back, and its queues are closed.")
    return redirect("split", member.project.slug)


def _preview(form: SplitForm, usual: actions.SplitPlan, total: int) -> dict[str, Any]:
    """The sizes that these values give, or why they give none."""
    if wrong := next((field for field in form if field.errors), None):
        return {"total": total, "problem": f"{wrong.label}: {wrong.errors[0]}"}
    try:
        training, in_eval = (form.plan() if form.is_bound else usual).sizes(total)
    except Refusal as refusal:
        return {"total": total, "problem": str(refusal)}
    sizes = {"training": training, "eval": in_eval, "heldout": total - training - in_eval}
    return {"total": total, "sizes": sizes}
