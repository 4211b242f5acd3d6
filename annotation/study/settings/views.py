from typing import Any, cast

from django import forms
from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from annotation.common.pages.forms import PercentField, SeenForm, posted, refusals_on
from annotation.projects.access import project_form
from annotation.projects.actions.projects import MAX_NAME
from annotation.projects.models import Member, Project, Purpose, Role
from annotation.study.settings.actions import LIMITS, SETTINGS, change_settings
from annotation.study.settings.queries import settings_state, showable_columns


def _between(setting: str, scale: int = 1) -> dict[str, Any]:
    least, most = (round(limit * scale, 6) for limit in LIMITS[setting])
    return {"min_value": least, "max_value": most}


class ProjectSettingsForm(SeenForm):
    name = forms.CharField(
        max_length=MAX_NAME,
        widget=forms.TextInput({"dir": "auto"}),
        help_text="The project's address stays the same.",
    )
    purpose = forms.ChoiceField(
        choices=Purpose.choices,
        required=False,
        help_text="It chooses the menu and the Overview. No data changes.",
    )
    lease_minutes = forms.IntegerField(
        label="Lease, in minutes",
        help_text="How long an item stays with someone who has gone quiet. A late answer is kept.",
        **_between("lease_minutes"),
    )
    overlap = forms.IntegerField(
        label="Annotators per blind item",
        help_text="Agreement needs two. Open items follow the change. Lowering it closes those "
        "that have enough answers, for good.",
        **_between("overlap"),
    )
    heldout_overlap_share = PercentField(
        label="Heldout with the same overlap, %",
        help_text="Tracks agreement to the end of the study. Takes effect when k is applied.",
        **_between("heldout_overlap_share", 100),
    )
    allow_self_adjudication = forms.BooleanField(
        label="People may adjudicate items that they labelled",
        help_text="For a team of one or two. Such a decision is not a second opinion.",
        required=False,
    )
    recall_target = PercentField(
        label="Recall target, %",
        help_text="The share of positives that must reach the annotate queue. It guides k.",
        **_between("recall_target", 100),
    )
    audit_share = PercentField(
        label="Covered items audited, %",
        help_text="Annotated, to find what review misses. Takes effect when k is applied.",
        **_between("audit_share", 100),
    )
    review_page_size = forms.IntegerField(
        label="Propositions on a review page", **_between("review_page_size")
    )
    check_share = PercentField(
        label="Checks, % of all work",
        help_text="Items with known answers, mixed into every queue. 0 turns them off.",
        **_between("check_share", 100),
    )
    shown_columns = forms.MultipleChoiceField(
        label="Columns shown with each text",
        help_text="Such as the topic. The machine reads them too, but for the speaker. "
        "Tick none that holds a label or hints at one.",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        initial = model_to_dict(project, SETTINGS)
        super().__init__(data, initial=initial, state=settings_state(project))
        columns = cast(forms.MultipleChoiceField, self.fields["shown_columns"])
        columns.choices = [(name, name) for name in showable_columns(project)]
        for name in SETTINGS:
            self.fields[name].show_hidden_initial = True
        # By what was sent, if anything was: the purpose may have changed since the page was drawn.
        if not (project.annotates if data is None else "overlap" in data):
            self.fields = {name: self.fields[name] for name in ("seen", "name", "purpose")}

    def clean_purpose(self) -> str:
        return self.cleaned_data["purpose"] or self.initial["purpose"]

    def follow(self, project: Project) -> None:
        """Renew the fields that the author left alone, so that sending again undoes nobody's."""
        present = cast(QueryDict, self.data).copy()
        untouched = self.fields.keys() - {*self.changed_data, "seen"}
        for field in (self[name] for name in untouched):
            value = field.field.prepare_value(getattr(project, field.name))
            for key in (field.html_name, field.html_initial_name):
                present.setlist(key, value if isinstance(value, list) else [str(value)])
        self.data = present

    def groups(self) -> dict[str, list[forms.BoundField]]:
        names = {
            "Project": ["name", "purpose", "lease_minutes"],
            "What annotators see": ["shown_columns"],
            "Overlap and adjudication": [
                "overlap",
                "heldout_overlap_share",
                "allow_self_adjudication",
            ],
            "Review, for questions with a default option": [
                "recall_target",
                "audit_share",
                "review_page_size",
            ],
            "Checks": ["check_share"],
        }
        return {
            title: fields
            for title, group in names.items()
            if (fields := [self[name] for name in group if name in self.fields])
        }


@project_form(Role.ADMIN)
def settings(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    form = ProjectSettingsForm(posted(request), project)
    if form.is_valid():
        with refusals_on(form):
            change_settings(project, **form.cleaned_data)
            messages.success(request, "The settings are saved.")
            return redirect("settings", project.slug)
        form.follow(project)
    return render(request, "study/settings/settings.html", {"form": form})
