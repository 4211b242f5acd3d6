from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from annotation.common.api.fields import (
    Fingerprint,
    Seen,
    SeenSerializer,
    Text,
    serializer_for,
)
from annotation.common.files.plan import Fate
from annotation.common.files.report import Rejection
from annotation.corpus.formats.drafts import KINDS
from annotation.corpus.formats.options import OFFSETS, UNITS
from annotation.corpus.models import CorpusImport
from annotation.importing.actions import taking_back
from annotation.importing.actions.corpus_uploads import corpus_uploads, details_of
from annotation.importing.actions.planned_uploads import planned_rows
from annotation.importing.models import Upload
from annotation.importing.plan_api import (
    FateSerializer,
    PlannedRowSerializer,
    PlanOptionsSerializer,
    SummarySerializer,
    UnreadSerializer,
    objects,
)
from annotation.importing.queries import imports_of, upload_state
from annotation.importing.summaries import KeptRows
from annotation.jobs.api import JobSerializer
from annotation.jobs.models import Job
from annotation.projects.fields import PersonSerializer
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes

routes = Routes("Import")
MACHINE_HELP = "The labels are the answers of the machine with this name, and no person's."


class FilesSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(), min_length=1)
    machine = Text(help_text=MACHINE_HELP)


class OptionsSerializer(PlanOptionsSerializer):
    columns = serializers.DictField(
        child=Text(),
        required=False,
        help_text="What a column is, by its header: `text`, `id`, `speaker`, `normative:label`…",
    )
    annotator_columns = serializers.DictField(
        child=serializers.ListField(child=Text()),
        required=False,
        help_text="For a wide table: by a question's key, patterns such as `worker_*`. Each column "
        "that matches has one annotator's answers.",
    )
    labels = serializers.DictField(
        child=Text(), required=False, help_text="The type that a foreign label's name means."
    )
    values = serializers.DictField(
        child=serializers.DictField(child=Text()),
        required=False,
        help_text="By a question's key: the option that each cell means, or empty for no label.",
    )
    add_options = serializers.DictField(
        child=serializers.ListField(child=Text()),
        required=False,
        help_text="By a question's key: options that it gains. Of a new one, all, in order.",
    )
    question_names = serializers.DictField(
        child=Text(), required=False, help_text="By the key of a question that is added."
    )
    question_kinds = serializers.DictField(
        child=serializers.ChoiceField(list(KINDS)),
        required=False,
        help_text="By the key of a question that is added. Else numbers make a scale.",
    )
    without_labels = serializers.BooleanField(required=False)
    machine = Text(help_text=MACHINE_HELP)
    empty_is_no = serializers.BooleanField(required=False, help_text="For doccano.")
    only_supported = serializers.BooleanField(required=False, help_text="For argument maps.")
    offsets = serializers.ChoiceField(list(OFFSETS), required=False)
    unit = serializers.ChoiceField(list(UNITS), required=False)
    speakers = serializers.DictField(
        child=Text(), required=False, help_text="A speaker's new name, or empty to leave them out."
    )
    not_speakers = serializers.ListField(
        child=Text(),
        required=False,
        allow_null=True,
        help_text="Names that were wrongly taken for speakers.",
    )
    also_speakers = serializers.ListField(
        child=Text(),
        required=False,
        allow_null=True,
        help_text="Names of speakers that were missed.",
    )
    drop_stage_directions = serializers.BooleanField(required=False, allow_null=True)
    language = Text(help_text="Such as `de`. It decides where sentences end.")
    add_questions = serializers.ListField(
        child=Text(), required=False, allow_null=True, help_text="Keys from the `questions` found."
    )


def _count(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(allow_null=True, help_text=f"{help_text} Null without a plan.")


class PreviewSerializer(SummarySerializer):
    """What the import would do. With a `problem`, it cannot be confirmed as it is."""

    formats = serializers.ListField(child=serializers.CharField())
    records = _count("Rows that could be read.")
    added = _count("New propositions.")
    unchanged = _count("Rows that add nothing.")
    updated = _count("Stored propositions that change.")
    labels = _count("New labels.")
    links = _count("New links.")
    columns = objects("Each with its `name`, the `field` that it is read as, and an `example`.")
    label_names = objects("Each with its `name`, the `target` that it means, and its `count`.")
    questions = objects(
        "Those that the project lacks: `key`, `name`, `kind`, `options`, `labels` and `is_added`."
    )
    values = objects(
        "Cells that are no option: the `type`, the `value`, how many `cells` are rejected for it, "
        "and the `target` that it is mapped to, or null."
    )
    annotator_columns = objects(
        "Each `pattern` with its `columns`, and the `type` that they answer. With none it is a "
        "suggestion, and has their `values`."
    )
    speakers = objects("Of a transcript. Each with its `name`, `turns` and `words`.")
    stage_directions = objects("The commonest. Each with its `name` and `count`.")
    language = serializers.CharField()
    cuts = serializers.ListField(child=serializers.CharField())
    rows = objects("A few rows, as they were read. All are at `rows/`.")

    def to_representation(self, instance: Any) -> Any:
        counts = dict.fromkeys(("added", "updated", "labels", "links"))
        counts |= instance.get("totals", {})
        counts["unchanged"] = (instance.get("counts") or {}).get(Fate.SAME)
        return super().to_representation(counts | details_of(instance))


class UploadSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    file_names = serializers.ListField(child=serializers.CharField())
    options = OptionsSerializer()
    preview = PreviewSerializer()
    job = serializers.IntegerField(source="job_id", allow_null=True)
    created_at = serializers.DateTimeField()
    seen = Fingerprint(upload_state)


@extend_schema_serializer(component_name="Options")
class ChangedOptionsSerializer(OptionsSerializer):
    seen = Seen()


class ImportSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    file_name = serializers.CharField()
    formats = serializers.ListField(child=serializers.CharField())
    counts = serializers.DictField(child=serializers.IntegerField())
    version_of = serializers.IntegerField(allow_null=True)
    machine = serializers.CharField(allow_null=True, help_text="Whose answers it had, if any's.")
    created_by = PersonSerializer(allow_null=True)
    created_at = serializers.DateTimeField()
    taken_back_at = serializers.DateTimeField(allow_null=True)


class ImportReportSerializer(ImportSerializer):
    rejected = serializer_for(Rejection, many=True)
    warnings = serializers.ListField(child=serializers.CharField())
    unread = UnreadSerializer(many=True, source="outcome.unread", default=list)
    in_doubt = PlannedRowSerializer(many=True, source="outcome.in_doubt", default=list)


def _stored_upload(member: Member, upload_id: int) -> Upload:
    return get_object_or_404(corpus_uploads.of(member.project), pk=upload_id)


@routes.get("uploads/", ADMINS, reply=UploadSerializer, paged=True)
def list_uploads(member: Member) -> QuerySet[Upload]:
    """List the recent uploads, newest first."""
    return corpus_uploads.of(member.project).order_by("-id")


@routes.post(
    "uploads/", ADMINS, body=FilesSerializer, upload=True, reply=UploadSerializer, status=201
)
def upload_corpus(member: Member, body: dict[str, Any]) -> Upload:
    """Upload files, and preview their import.

    Nothing is imported until you confirm.
    """
    return corpus_uploads.receive(member, body["files"], {"machine": body.get("machine", "")})


@routes.get("uploads/<int:upload_id>/", ADMINS, reply=UploadSerializer)
def get_upload(member: Member, upload_id: int) -> Upload:
    """Get an upload's preview."""
    upload = _stored_upload(member, upload_id)
    corpus_uploads.renew_preview(upload)
    return upload


@routes.get(
    "uploads/<int:upload_id>/rows/",
    ADMINS,
    query=FateSerializer,
    reply=PlannedRowSerializer,
    paged=True,
)
def list_planned_rows(member: Member, upload_id: int, query: dict[str, Any]) -> KeptRows:
    """List what each row of an upload would do."""
    return planned_rows(get_upload(member, upload_id), query.get("fate", ""))


@routes.patch(
    "uploads/<int:upload_id>/", ADMINS, body=ChangedOptionsSerializer, reply=UploadSerializer
)
def set_upload_options(member: Member, upload_id: int, body: dict[str, Any]) -> Upload:
    """Change how an upload is read, and preview it again."""
    upload, seen = get_upload(member, upload_id), body.pop("seen", "")
    corpus_uploads.set_options(upload, upload.options | body, seen)
    return upload


@routes.delete("uploads/<int:upload_id>/", ADMINS)
def discard_upload(member: Member, upload_id: int) -> None:
    """Discard an upload."""
    corpus_uploads.discard(_stored_upload(member, upload_id))


@routes.post(
    "uploads/<int:upload_id>/confirm/",
    ADMINS,
    body=SeenSerializer,
    reply=JobSerializer,
    status=202,
)
def confirm_upload(member: Member, upload_id: int, body: dict[str, Any]) -> Job:
    """Import an upload.

    The job's result has the counts, the rejected lines and the warnings. With `seen`, the job
    fails if it would do anything else than that preview showed.
    """
    return corpus_uploads.confirm(_stored_upload(member, upload_id), member, body.get("seen", ""))


@routes.get("imports/", ADMINS, reply=ImportSerializer, paged=True)
def list_imports(member: Member) -> QuerySet[CorpusImport]:
    """List the imports, newest first."""
    return imports_of(member.project)


@routes.get("imports/<int:import_id>/", ADMINS, reply=ImportReportSerializer)
def get_import(member: Member, import_id: int) -> CorpusImport:
    """Get an import's warnings, and what it left out."""
    return get_object_or_404(imports_of(member.project), pk=import_id)


@routes.post("imports/<int:import_id>/take-back/", ADMINS, reply=JobSerializer, status=202)
def take_back_import(member: Member, import_id: int) -> Job:
    """Take back an import that nobody has worked on."""
    return taking_back.start_taking_back(get_import(member, import_id), member)
