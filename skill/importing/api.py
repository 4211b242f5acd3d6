from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.common.api.fields import Fingerprint, Seen, SeenSerializer
from annotation.common.files.dates import DateOrder
from annotation.importing.actions.planned_uploads import planned_rows
from annotation.importing.api import FilesSerializer
from annotation.importing.models import Upload
from annotation.importing.plan_api import (
    FateSerializer,
    PlannedRowSerializer,
    PlanOptionsSerializer,
    SummarySerializer,
)
from annotation.importing.queries import upload_state
from annotation.importing.summaries import KeptRows
from annotation.jobs.api import JobSerializer
from annotation.jobs.models import Job
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS
from skill.debates.api.debates import routes
from skill.importing.actions.taking_back import TakenBack, take_back_import
from skill.importing.actions.uploads import debate_uploads, unpreviewed_uploads
from skill.importing.models import DebateImport
from skill.importing.queries.imports import can_take_back, import_state

UPLOAD = "debates/uploads/<int:debate_upload_id>/"


class DebateOptionsSerializer(PlanOptionsSerializer):
    date_order = serializers.ChoiceField(
        [order.value for order in DateOrder], required=False, allow_blank=True
    )
    tournament = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=200,
        help_text="For the rounds of one tournament: its name, in place of its folder's.",
    )
    replace = serializers.BooleanField(
        required=False, help_text="Where the file and the site differ, take the file's."
    )


class DebateFilesSerializer(FilesSerializer, DebateOptionsSerializer):
    pass


class ChangedDebateOptionsSerializer(DebateOptionsSerializer):
    seen = Seen()


class DebateUploadSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    file_names = serializers.ListField(child=serializers.CharField())
    options = DebateOptionsSerializer()
    preview = SummarySerializer()
    job = serializers.IntegerField(source="job_id", allow_null=True)
    created_at = serializers.DateTimeField()
    seen = Fingerprint(upload_state)


class DebateImportSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    file_name = serializers.CharField()
    result = serializers.DictField()
    created_at = serializers.DateTimeField()
    taken_back_at = serializers.DateTimeField(allow_null=True)
    can_take_back = serializers.SerializerMethodField()
    seen = Fingerprint(import_state)

    def get_can_take_back(self, stored: DebateImport) -> bool:
        return can_take_back(stored)


class TakenBackDebatesSerializer(serializers.Serializer):
    deleted = serializers.IntegerField()
    restored = serializers.IntegerField()
    kept = serializers.IntegerField(help_text="Because a later import also brought them.")


def _stored_upload(member: Member, upload_id: int) -> Upload:
    return get_object_or_404(debate_uploads.of(member.project), pk=upload_id)


@routes.post(
    "debates/import/",
    ADMINS,
    body=DebateFilesSerializer,
    upload=True,
    reply=JobSerializer,
    status=202,
)
def import_debates(member: Member, body: dict[str, Any]) -> Job:
    """Import files of debates at once, with no preview.

    The job's result has `added`, `updated`, `unchanged`, `in_doubt`, `rejected` and `warnings`.
    It fails if it cannot tell new material from a new version, and you have not said which.
    """
    files = body.pop("files")
    return unpreviewed_uploads.confirm(unpreviewed_uploads.receive(member, files, body), member)


@routes.post(
    "debates/uploads/",
    ADMINS,
    body=DebateFilesSerializer,
    upload=True,
    reply=DebateUploadSerializer,
    status=201,
)
def upload_debates(member: Member, body: dict[str, Any]) -> Upload:
    """Upload files of debates, and preview their import."""
    files = body.pop("files")
    return debate_uploads.receive(member, files, body)


@routes.get(UPLOAD, ADMINS, reply=DebateUploadSerializer)
def get_debate_upload(member: Member, debate_upload_id: int) -> Upload:
    """Get the preview of an upload of debates."""
    upload = _stored_upload(member, debate_upload_id)
    debate_uploads.renew_preview(upload)
    return upload


@routes.get(f"{UPLOAD}rows/", ADMINS, query=FateSerializer, reply=PlannedRowSerializer, paged=True)
def list_planned_debates(member: Member, debate_upload_id: int, query: dict[str, Any]) -> KeptRows:
    """List what each row of an upload of debates would do."""
    return planned_rows(get_debate_upload(member, debate_upload_id), query.get("fate", ""))


@routes.patch(UPLOAD, ADMINS, body=ChangedDebateOptionsSerializer, reply=DebateUploadSerializer)
def set_debate_upload_options(
    member: Member, debate_upload_id: int, body: dict[str, Any]
) -> Upload:
    """Change how an upload of debates is read, and preview it again."""
    upload, seen = get_debate_upload(member, debate_upload_id), body.pop("seen", "")
    debate_uploads.set_options(upload, upload.options | body, seen)
    return upload


@routes.delete(UPLOAD, ADMINS)
def discard_debate_upload(member: Member, debate_upload_id: int) -> None:
    """Discard an upload of debates."""
    debate_uploads.discard(_stored_upload(member, debate_upload_id))


@routes.post(f"{UPLOAD}confirm/", ADMINS, body=SeenSerializer, reply=JobSerializer, status=202)
def confirm_debate_upload(member: Member, debate_upload_id: int, body: dict[str, Any]) -> Job:
    """Import an upload of debates.

    With `seen`, the job fails if it would do anything else than that preview showed.
    """
    upload = _stored_upload(member, debate_upload_id)
    return debate_uploads.confirm(upload, member, body.get("seen", ""))


@routes.get("debates/imports/", ADMINS, reply=DebateImportSerializer, paged=True)
def list_debate_imports(member: Member) -> QuerySet[DebateImport]:
    """List the imports of debates, newest first."""
    return member.project.debate_imports.order_by("-id")


@routes.post(
    "debates/imports/<int:debate_import_id>/take-back/",
    ADMINS,
    body=SeenSerializer,
    reply=TakenBackDebatesSerializer,
)
def take_back_debate_import(
    member: Member, debate_import_id: int, body: dict[str, Any]
) -> TakenBack:
    """Delete the debates that an import added, and restore those that it changed."""
    stored = get_object_or_404(member.project.debate_imports, pk=debate_import_id)
    return take_back_import(stored, member, body.get("seen", ""))
