from dataclasses import asdict

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from annotation.access import project_view
from annotation.actions.splits import MAX_OVERLAP, MAX_SEED, SplitPlan, split_corpus
from annotation.models import Member, Role
from annotation.views.forms import PercentField, posted, refusals_on


class SplitForm(forms.Form):
    training_share = PercentField(label="Training, % of the corpus")
    training_cap = forms.IntegerField(label="Training, at most", min_value=0)
    eval_share = PercentField(label="Eval, % of the corpus")
    eval_cap = forms.IntegerField(label="Eval, at most", min_value=0)
    overlap = forms.IntegerField(
        label="Annotators per item",
        min_value=1,
        max_value=MAX_OVERLAP,
        help_text="Each labels it without seeing the others' answers. Agreement needs two.",
    )
    round_size = forms.IntegerField(
        label="Propositions in the first round",
        min_value=1,
        required=False,
        help_text="Rounds let you revise the guidelines. Empty opens training and eval at once.",
    )
    seed = forms.IntegerField(
        min_value=0, max_value=MAX_SEED, help_text="The same seed and corpus give the same split."
    )


@require_http_methods(["GET", "POST"])
@project_view(Role.ADMIN)
def split(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    form = SplitForm(posted(request), initial=asdict(SplitPlan()))
    if form.is_valid():
        with refusals_on(form):
            split_corpus(project, SplitPlan(**form.cleaned_data))
            messages.success(request, "The corpus is split, and the first items are in the queues.")
            return redirect("project", project.slug)
    preview = SplitForm(request.GET)
    plan = SplitPlan(**preview.cleaned_data) if preview.is_valid() else SplitPlan()
    total = project.propositions.count()
    training, in_eval = plan.sizes(total)
    sizes = {"training": training, "eval": in_eval, "heldout": total - training - in_eval}
    return render(request, "projects/split.html", {"form": form, "total": total, "sizes": sizes})
