from typing import Any, cast

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from annotation.common.errors import Refusal
from annotation.common.pages.forms import PercentField, SeenForm, posted, refusals_on
from annotation.jobs.models import Job
from annotation.labelling.votes import queries
from annotation.labelling.votes.actions import USUAL_CONFIDENCE, change_voting, check_voting
from annotation.labelling.votes.fits import JOB_KIND
from annotation.projects.access import project_form, project_page
from annotation.projects.models import Member, Project, Role
from annotation.questions.models import MOST_ANSWERS, VoteMethod
from annotation.questions.queries import active_types, types_named

BESIDE_THE_CHOSEN = (0, 0.6, 0.7, 0.8, 0.9, 0.99, 0.999)


class VotingForm(SeenForm):
    type = forms.ChoiceField(label="Question", required=False)
    method = forms.ChoiceField(
        choices=VoteMethod.choices,
        required=False,
        help_text="Majority counts heads. Dawid-Skene learns each person's mistakes and allows "
        "for them, which takes some dozens of answers from each.",
    )
    min_confidence = PercentField(
        label="Least confidence, %",
        required=False,
        help_text="Below it, the adjudicator decides. 0 settles every dispute. Left empty, it is "
        "70 for a majority and 99 for Dawid-Skene. It is not the chance of being right.",
    )
    most_answers = forms.IntegerField(
        label="Most answers for an item in doubt", required=False, max_value=MOST_ANSWERS
    )

    def __init__(self, data: QueryDict | None, project: Project, key: str = "") -> None:
        self.types = active_types(project)
        shown = [each for each in self.types if key in ("", each.key)]
        initial: dict[str, Any] = {"type": key}
        if len({each.vote_rule for each in shown}) == 1 and shown[0].vote_method:
            initial["method"] = shown[0].vote_method
            initial["min_confidence"] = shown[0].min_confidence
            initial["most_answers"] = shown[0].most_answers or None
        super().__init__(data, initial=initial, state=queries.voting_state(project))
        named = [(each.key, each.name) for each in self.types]
        cast(forms.ChoiceField, self.fields["type"]).choices = [("", "All questions"), *named]
        self.fields["most_answers"].help_text = (
            f"Optional. If an item's first {project.overlap} answers differ, it is asked again, "
            f"one person at a time, until an option leads by {project.overlap}. "
            "Nobody is asked twice, so keep it within the number of annotators."
        )

    def chosen(self) -> tuple[list[str], str, float, int]:
        """The questions, and their rule. Under unanimity the numbers mean nothing."""
        given = self.cleaned_data
        keys, method = [given["type"]] if given["type"] else [], given["method"]
        if not method:
            return keys, "", 0, 0
        typed = given["min_confidence"]
        confidence = USUAL_CONFIDENCE[method] if typed is None else typed
        return keys, method, confidence, given["most_answers"] or 0


@project_form(Role.ADMIN)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    form = VotingForm(posted(request), project, request.GET.get("type", ""))
    if form.is_valid():
        keys, method, confidence, most = form.chosen()
        seen = form.cleaned_data["seen"]
        with refusals_on(form):
            change_voting(project, method, confidence, most, types=keys, seen=seen, by=member)
            messages.success(request, "The rule is saved, and applies to new answers too.")
            return redirect("votes", project.slug)
    jobs = project.jobs.filter(kind=JOB_KIND, can_cancel=False)
    context = {
        "form": form,
        "questions": [(each, queries.standing_of(each)) for each in form.types],
        "jobs": jobs.filter(status__in=[*Job.ACTIVE, Job.Status.FAILED]),
    }
    return render(request, "labelling/votes/votes.html", context)


@project_page(Role.ADMIN)
def preview(request: HttpRequest, member: Member) -> HttpResponse:
    form = VotingForm(request.GET, member.project)
    try:
        context = _preview(member.project, form)
    except Refusal as refusal:
        context = {"problem": str(refusal)}
    return render(request, "labelling/votes/preview.html", context)


def _preview(project: Project, form: VotingForm) -> dict[str, Any]:
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise Refusal(f"{form[name].label}: {errors[0]}")
    keys, method, confidence, most = form.chosen()
    check_voting(project, method, confidence, most)
    levels = sorted({confidence, *BESIDE_THE_CHOSEN}) if method else [confidence]
    found = [queries.preview(each, method, levels, most) for each in types_named(project, keys)]
    totals = [
        queries.Standing(*map(sum, zip(*row, strict=True))) for row in zip(*found, strict=True)
    ]
    rows = [
        (f"{100 * level:g}%", total, level == confidence)
        for level, total in zip(levels, totals, strict=False)
    ]
    chosen = next((total for _, total, is_chosen in rows if is_chosen), queries.Standing())
    return {"method": method, "rows": rows, "chosen": chosen, "disputes": sum(chosen)}
