"""Uploading debates, their preview, taking an import back, and the funnel."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.files import File
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.common.errors import Refusal
from annotation.common.files.dates import DateOrder
from annotation.common.pages.forms import posted
from annotation.importing.models import Upload
from annotation.importing.queries import open_uploads
from annotation.importing.views.plans import PlanForm, plan_context, plan_response
from annotation.jobs.models import Job
from annotation.projects.access import project_button, project_form
from annotation.projects.models import Member, Role
from skill.importing.actions.taking_back import take_back_import
from skill.importing.actions.uploads import debate_uploads
from skill.importing.queries.imports import can_take_back, import_state
from skill.league.queries import (
    funnel,
    league_of,
)
from skill.league.views.pages import page_of, render_page

IMPORTS_SHOWN = 10
EARLIER_OFFERED = 200


class DebateOptionsForm(PlanForm):
    date_order = forms.ChoiceField(
        label="A date like 1/2/2024 is",
        required=False,
        choices={
            "": "Not known: stop if the file does not show it",
            DateOrder.DAY_FIRST.value: "1 February",
            DateOrder.MONTH_FIRST.value: "2 January",
        },
    )
    tournament = forms.CharField(
        label="The tournament’s name",
        help_text="For the rounds of one tournament. Without it, the folder’s name.",
        required=False,
        max_length=200,
    )
    replace = forms.BooleanField(
        label="Replace: where the file and the site differ, take the file’s", required=False
    )

    def __init__(self, data: Any, upload: Upload) -> None:
        standing = upload.project.debate_imports.filter(taken_back_at=None).exclude(files=None)
        earlier = standing.order_by("-id").values_list("id", "file_name")[:EARLIER_OFFERED]
        super().__init__(data, upload, dict(earlier))
        if "add_doubtful" not in self.fields and not upload.options.get("replace"):
            del self.fields["replace"]

    def own_fields(self) -> list[forms.BoundField]:
        return [self["tournament"], self["date_order"]]


class PieceForm(forms.Form):
    token = forms.CharField(required=False)
    number = forms.IntegerField(min_value=0)
    offset = forms.IntegerField(min_value=0)
    piece = forms.FileField(allow_empty_file=True)
    # Within the folder that was chosen. It is only ever a name.
    path = forms.CharField(required=False, max_length=1000)

    def clean(self) -> None:
        cleaned = self.cleaned_data
        if (path := cleaned.pop("path", "")) and "piece" in cleaned:
            cleaned["piece"] = File(cleaned["piece"], path)


@project_form(Role.ADMIN)
def imports(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        if token := request.POST.get("token"):
            received = debate_uploads.find(project, token)
        else:
            received = debate_uploads.receive(member, request.FILES.getlist("files"))
        return redirect("skill-upload", project.slug, received.pk)
    league = league_of(project)
    latest = project.debate_imports.order_by("-id")
    page = page_of(request, latest, IMPORTS_SHOWN)
    return render_page(
        request,
        league,
        "imports",
        page=page,
        uploads=open_uploads(debate_uploads.of(project))[:IMPORTS_SHOWN],
        most_bytes=debate_uploads.most_bytes,
        funnel=funnel(league),
        imports=[(stored, can_take_back(stored) and import_state(stored)) for stored in page],
    )


@project_form(Role.ADMIN)
def upload(request: HttpRequest, member: Member, debate_upload_id: int) -> HttpResponseBase:
    shown = get_object_or_404(debate_uploads.of(member.project), pk=debate_upload_id)
    if shown.job and shown.job.status == Job.Status.DONE:
        if request.method == "POST":
            messages.info(request, "This upload had already been imported, so nothing changed.")
        return redirect("skill-import", member.project.slug)
    debate_uploads.renew_preview(shown)
    form = DebateOptionsForm(posted(request), shown)
    if response := plan_response(request, member, debate_uploads, form):
        return response
    return render(request, "skill/upload.html", plan_context(request, form))


@project_button(Role.ADMIN)
def discard(request: HttpRequest, member: Member, debate_upload_id: int) -> HttpResponse:
    shown = get_object_or_404(debate_uploads.of(member.project), pk=debate_upload_id)
    debate_uploads.discard(shown)
    messages.success(request, "The upload was discarded. Nothing was imported.")
    return redirect("skill-import", member.project.slug)


@project_button(Role.ADMIN)
def piece(request: HttpRequest, member: Member) -> JsonResponse:
    form = PieceForm(request.POST, request.FILES)
    try:
        if not form.is_valid():
            raise Refusal("Send one piece, with its file’s number and its offset.")
        return JsonResponse({"token": debate_uploads.receive_piece(member, **form.cleaned_data)})
    except Refusal as refusal:
        return JsonResponse({"error": str(refusal)}, status=400)


@project_button(Role.ADMIN)
def take_back(request: HttpRequest, member: Member, debate_import_id: int) -> HttpResponse:
    stored = get_object_or_404(member.project.debate_imports, pk=debate_import_id)
    done = take_back_import(stored, member, request.POST.get("seen", ""))
    restored = f" Restored: {done.restored:,}." * bool(done.restored)
    kept = f" Kept, because a later import also brought them: {done.kept:,}." * bool(done.kept)
    messages.success(request, f"Debates deleted: {done.deleted:,}.{restored}{kept}")
    return redirect("skill-import", member.project.slug)
