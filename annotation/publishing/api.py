from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from rest_framework import serializers

from annotation.common.api.fields import Text
from annotation.corpus.formats.options import OFFSETS
from annotation.corpus.models import Split
from annotation.jobs.api import JobSerializer
from annotation.jobs.models import Job
from annotation.labelling.models import Origin, Queue
from annotation.projects.access import READERS
from annotation.projects.models import Member
from annotation.projects.routes import Routes
from annotation.publishing.actions import exports, releases
from annotation.publishing.models import Release
from annotation.publishing.queries.selection import Selection
from annotation.publishing.writers.catalogue import FORMATS

routes = Routes("Export and releases")

MEDIA_TYPES = list(dict.fromkeys(each.content_type for each in FORMATS.values()))


def _any_of(choices: list[str]) -> serializers.ListField:
    child = serializers.ChoiceField(choices)
    return serializers.ListField(
        child=child, default=list, help_text="Repeatable. By default, all."
    )


def _columns() -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        default=list,
        help_text="With pseudonyms, the imported columns to keep. By default, none.",
    )


class ExportQuery(serializers.Serializer):
    format = serializers.ChoiceField(list(FORMATS), default="jsonl")
    splits = _any_of(Split.values)
    origins = _any_of(Origin.values)
    queues = _any_of(Queue.values)
    without_machine = serializers.BooleanField(
        default=False, help_text="Leave out the labels that the machine gave after an audit."
    )
    vote_shares = serializers.BooleanField(
        default=False, help_text="Add each option's share of the answers to an item."
    )
    only_finished = serializers.BooleanField(default=False)
    pseudonyms = serializers.BooleanField(default=False)
    columns = _columns()
    offsets = serializers.ChoiceField(
        list(OFFSETS), default=Selection.offsets, help_text="For doccano only."
    )


class NewReleaseSerializer(serializers.Serializer):
    name = serializers.RegexField(f"^{releases.NAME.pattern}$", help_text="Such as `v1.0`.")
    notes = Text(max_length=releases.MAX_NOTES)
    pseudonyms = serializers.BooleanField(default=True)
    columns = _columns()


class ReleaseSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    notes = serializers.CharField()
    propositions = serializers.IntegerField()
    size = serializers.IntegerField(help_text="Of the zip, in bytes.")
    sha256 = serializers.CharField()
    created_at = serializers.DateTimeField()


class ReleaseCardSerializer(ReleaseSerializer):
    card = serializers.CharField(help_text="Markdown.")
    checksums = serializers.DictField(child=serializers.CharField())


@routes.get("export/", READERS, query=ExportQuery, download=MEDIA_TYPES)
def export(member: Member, query: dict[str, Any]) -> StreamingHttpResponse:
    """Download the dataset.

    If you also annotate, others' answers to items that are still open to you are left out.
    """
    file = exports.export(member.project, query.pop("format"), Selection(**query), member)
    headers = {"Content-Disposition": content_disposition_header(True, file.file_name)}
    return StreamingHttpResponse(file.chunks, content_type=file.content_type, headers=headers)


@routes.get("releases/", READERS, reply=ReleaseSerializer, paged=True)
def list_releases(member: Member) -> QuerySet[Release]:
    """List the releases, newest first."""
    return member.project.releases.defer("card").order_by("-id")


@routes.post("releases/", READERS, body=NewReleaseSerializer, reply=JobSerializer, status=202)
def make_release(member: Member, body: dict[str, Any]) -> Job:
    """Freeze the dataset under a name.

    The job's result names the release.
    """
    return releases.start_release(member.project, **body, by=member)


@routes.get("releases/<int:release_id>/", READERS, reply=ReleaseCardSerializer)
def get_release(member: Member, release_id: int) -> Release:
    """Get a release's dataset card and checksums."""
    return get_object_or_404(member.project.releases, pk=release_id)


@routes.get("releases/<int:release_id>/file/", READERS, download=["application/zip"])
def download_release(member: Member, release_id: int) -> FileResponse:
    """Download a release."""
    release = get_release(member, release_id)
    return FileResponse(
        releases.open_release(release),
        as_attachment=True,
        filename=release.file_name,
        content_type="application/zip",
    )
