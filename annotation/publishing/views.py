"""Downloading the dataset, and freezing it as a release."""

from typing import Any

from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from annotation.common.markdown import render_markdown
from annotation.common.pages.forms import posted, refusals_on
from annotation.corpus.models import Split
from annotation.corpus.queries import extra_columns
from annotation.importing.queries import unfinished_jobs
from annotation.labelling.audits.queries import machine_labelled
from annotation.labelling.models import Origin, Queue
from annotation.projects.access import READERS, project_form, project_page
from annotation.projects.models import Member, Role
from annotation.publishing.actions import exports, releases
from annotation.publishing.queries.selection import Selection
from annotation.publishing.writers.catalogue import FORMATS
from annotation.questions.queries import active_types
from annotation.study.overview.queries import stages_of

GROUPS = {
    "Final labels": ("jsonl", "csv", "xlsx", "published"),
    "Every answer": ("judgments", "judgments-jsonl", "machines"),
    "For other tools": (
        *("huggingface", "convokit", "aif", "doccano"),
        *("label-studio", "label-studio-config"),
    ),
}
PSEUDONYMS = (
    "Annotators are numbered. Their notes, the times of their answers and the names of files "
    "are left out. Speakers stay."
)


class ReleaseForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="Such as v1.0. A name is used only once.")
    notes = forms.CharField(
        required=False,
        max_length=releases.MAX_NOTES,
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
        help_text="Markdown for the top of the card: the licence, the authors, what has changed. "
        "It is published as you write it.",
    )
    pseudonyms = forms.BooleanField(
        required=False, initial=True, label="Use pseudonyms", help_text=PSEUDONYMS
    )
    columns = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Imported columns to keep with pseudonyms",
        help_text="Tick only those that say nothing of who annotated.",
    )

    def __init__(self, data: Any, columns: list[str]) -> None:
        super().__init__(data)
        self.fields["columns"].choices = [(name, name) for name in columns]  # type: ignore[attr-defined]
        if not columns:
            del self.fields["columns"]


@project_page(*READERS)
def export(request: HttpRequest, member: Member) -> HttpResponse:
    context = {
        "corpus": stages_of(member.project).corpus,
        "groups": {title: [FORMATS[key] for key in keys] for title, keys in GROUPS.items()},
        "filters": [
            *([("split", "Split", Split.choices)] if member.project.split_at else []),
            ("origin", "How the label came to be", Origin.choices),
            ("queue", "Queue", Queue.choices),
        ],
        "machine_labels": sum(
            machine_labelled(each).count() for each in active_types(member.project)
        ),
        "pseudonyms_help": PSEUDONYMS,
        "columns": extra_columns(member.project),
        "is_annotator": member.has_role(Role.ANNOTATOR),
    }
    return render(request, "publishing/export.html", context)


@project_page(*READERS)
def download(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    asked = request.GET
    selection = Selection(
        splits=asked.getlist("split"),
        origins=asked.getlist("origin"),
        queues=asked.getlist("queue"),
        without_machine=bool(asked.get("without_machine")),
        vote_shares=bool(asked.get("vote_shares")),
        only_finished=bool(asked.get("only_finished")),
        pseudonyms=bool(asked.get("pseudonyms")),
        offsets=asked.get("offsets", "code-points"),
        columns=asked.getlist("column"),
    )
    made = exports.export(member.project, asked.get("format", "jsonl"), selection, member)
    disposition = content_disposition_header(True, made.file_name)
    return StreamingHttpResponse(
        made.chunks, content_type=made.content_type, headers={"Content-Disposition": disposition}
    )


@project_form(*READERS)
def release_list(request: HttpRequest, member: Member) -> HttpResponse:
    project, form = member.project, ReleaseForm(posted(request), extra_columns(member.project))
    if form.is_valid():
        with refusals_on(form):
            releases.start_release(project, **form.cleaned_data, by=member)
            return redirect("releases", project.slug)
    context = {
        "form": form,
        "releases": project.releases.select_related("created_by").defer("card").order_by("-id"),
        "jobs": unfinished_jobs(project, releases.JOB_KIND),
    }
    return render(request, "publishing/releases.html", context)


@project_page(*READERS)
def release(request: HttpRequest, member: Member, release_id: int) -> HttpResponse:
    shown = get_object_or_404(member.project.releases, pk=release_id)
    context = {
        "release": shown,
        "card": render_markdown(shown.card.partition("\n")[2]),
        "checksums": sorted(shown.checksums.items()),
    }
    return render(request, "publishing/release.html", context)


@project_page(*READERS)
def release_download(request: HttpRequest, member: Member, release_id: int) -> FileResponse:
    shown = get_object_or_404(member.project.releases, pk=release_id)
    return FileResponse(releases.open_release(shown), as_attachment=True, filename=shown.file_name)
