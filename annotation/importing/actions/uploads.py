"""Files from a browser or the API: kept, previewed, and imported by a job once confirmed."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.common.files import limits
from annotation.common.files.json_objects import Json
from annotation.common.files.sources import Source
from annotation.common.request_limits import TOO_MANY_BYTES
from annotation.common.seen import check_seen, fingerprint
from annotation.importing.models import Upload
from annotation.importing.queries import NO_PLAN, PLAN, upload_state
from annotation.jobs.attempt import Attempt
from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.projects.models import Member, Project

KEPT_FOR = timedelta(days=7)
GONE = "The uploaded files are no longer here. Upload them again."


@dataclass(frozen=True)
class Uploads:
    """The uploads that one kind of job imports. A subclass says how they are previewed."""

    job_kind: str
    default_options: Json = field(default_factory=dict)
    # Of a file that arrives in pieces, which can be larger than a request.
    most_bytes: int = limits.MAX_FILE_BYTES
    most_files: int = limits.MAX_FILES

    def preview(self, upload: Upload) -> Json:
        """What importing would do. With a `problem`, the upload cannot be confirmed."""
        return {}

    def is_preview_current(self, upload: Upload) -> bool:
        return True

    def keep_preview(self, upload: Upload) -> None:
        """Called in the transaction that stores the options which it was made with."""
        upload.save(update_fields=["preview"])

    def stop_previewing(self, upload: Upload) -> None:
        """End any work on a preview that is no longer wanted."""

    def import_arguments(self, stored: Upload, previewed: Json, is_seen: bool) -> Json:
        """More for the job. `previewed` is the preview from before the confirmation renewed it."""
        return {}

    def of(self, project: Project) -> QuerySet[Upload]:
        return project.uploads.filter(job_kind=self.job_kind)

    def receive(self, member: Member, files: Sequence[File], options: Json | None = None) -> Upload:
        """Keep whole files and preview them."""
        if not files:
            raise Refusal("Choose at least one file.")
        if sum(file.size for file in files) > limits.MAX_FILE_BYTES:
            raise Refusal(TOO_MANY_BYTES)
        upload = self._new(member)
        upload.file_names = [_name_of(file) for file in files]
        upload.options = self.default_options | (options or {})
        try:
            for number, file in enumerate(files):
                with (folder_of(upload) / str(number)).open("wb") as kept:
                    kept.writelines(file.chunks())
            upload.preview = self.preview(upload)
            with transaction.atomic():
                upload.save()
                self.keep_preview(upload)
        except BaseException:
            _remove_files(upload)
            raise
        return upload

    def receive_piece(
        self, member: Member, token: str, number: int, offset: int, piece: File
    ) -> str:
        """Write into the file of this number; give the token. Without one, an upload starts."""
        if offset + piece.size > self.most_bytes:
            raise Refusal(f"A file can be at most {self.most_bytes // limits.MEGABYTE:,} MB.")
        if number >= self.most_files:
            raise Refusal(f"Import at most {self.most_files:,} files at a time.")
        upload = self.find(member.project, token) if token else self._new(member)
        path = folder_of(upload) / str(number)
        if not token:
            upload.save()
        with _changing(upload) as stored:
            size = path.stat().st_size if path.exists() else 0
            if number > len(stored.file_names) or offset > size:
                raise Refusal("A piece of the upload is missing. Upload the file again.")
            if number == len(stored.file_names):
                path.touch()
                stored.file_names.append(_name_of(piece))
                stored.save(update_fields=["file_names"])
        with path.open("r+b") as file:
            file.seek(offset)
            file.writelines(piece.chunks())
        return folder_of(upload).name

    def find(self, project: Project, token: str) -> Upload:
        """The upload whose pieces were sent with this token."""
        upload = token.isalnum() and self.of(project).filter(folder=f"uploads/{token}").first()
        if not upload or not folder_of(upload).is_dir():
            raise Refusal(GONE)
        return upload

    def set_options(self, upload: Upload, options: Json, seen: str = "") -> None:
        """Preview the files again with these options, which the import will then use."""
        _check_is_open(_stored(upload), seen)
        upload.options, upload.job = self.default_options | options, None
        upload.preview = self.preview(upload)
        with _changing(upload, seen):
            upload.save(update_fields=["options", "job"])
            self.keep_preview(upload)

    def renew_preview(self, upload: Upload) -> None:
        """Preview the files again if the project has changed since."""
        if _is_confirmed(upload) or self.is_preview_current(upload):
            return
        options, upload.options = upload.options, self.default_options | upload.options
        upload.preview = self.preview(upload)
        with transaction.atomic():
            upload.project.lock()
            unchanged = Upload.objects.filter(pk=upload.pk, options=options, job=upload.job)
            if unchanged.update(options=upload.options):
                self.keep_preview(upload)

    def confirm(self, upload: Upload, by: Member, seen: str = "") -> Job:
        """Start the import. Confirming again gives the same job."""
        previewed = upload.preview
        self.renew_preview(upload)
        with transaction.atomic():
            upload.project.lock()
            stored = _stored(upload)
            is_seen = _check_seen(stored, seen)
            if stored.job is None or not _is_confirmed(stored):
                if problem := stored.preview.get("problem"):
                    raise Refusal(problem)
                arguments = {"upload": stored.pk} | self.import_arguments(
                    stored, previewed, is_seen
                )
                self.stop_previewing(stored)
                stored.job = start_job(upload.project, self.job_kind, arguments, by)
                stored.save(update_fields=["job"])
            upload.job = stored.job
            return stored.job

    def discard(self, upload: Upload) -> None:
        with _changing(upload):
            self.stop_previewing(upload)
            upload.delete()
        _remove_files(upload)

    def _new(self, member: Member) -> Upload:
        _forget_old_uploads()
        upload = Upload(project=member.project, created_by=member, job_kind=self.job_kind)
        upload.folder = f"uploads/{uuid4().hex}"
        folder_of(upload).mkdir(parents=True)
        return upload


@contextmanager
def confirmed_upload(attempt: Attempt) -> Iterator[Upload]:
    """What this job is to import. Its files stay after a failure, for the next try."""
    upload = attempt.project.uploads.filter(job=attempt.job).first()
    if upload is None:
        raise Refusal("The upload has been changed or discarded since. Import the files anew.")
    yield upload
    _remove_files(upload)


def sources_of(upload: Upload) -> list[Source]:
    if not folder_of(upload).is_dir():
        raise Refusal(GONE)
    return [Source.of(folder_of(upload) / str(n), name) for n, name in enumerate(upload.file_names)]


@contextmanager
def _changing(upload: Upload, seen: str = "") -> Iterator[Upload]:
    """The upload as it is stored, under the project's lock, unless it has been confirmed."""
    with transaction.atomic():
        upload.project.lock()
        _check_is_open(stored := _stored(upload), seen)
        yield stored


def _stored(upload: Upload) -> Upload:
    if (stored := Upload.objects.filter(pk=upload.pk).first()) is None:
        raise Refusal("This upload has been discarded. Upload the files again.")
    return stored


def _is_confirmed(upload: Upload) -> bool:
    stopped = (Job.Status.FAILED, Job.Status.CANCELLED)
    return upload.job is not None and upload.job.status not in stopped


def _check_is_open(stored: Upload, seen: str) -> None:
    if _is_confirmed(stored):
        raise Refusal("This upload has been confirmed, and can no longer be changed.")
    _check_seen(stored, seen)


def _check_seen(stored: Upload, seen: str) -> bool:
    """True if a plan was seen. Whoever saw only the start of large files may go on without one."""
    if seen == fingerprint(upload_state(stored) | {PLAN: NO_PLAN}):
        return False
    check_seen(seen, upload_state(stored))
    return bool(seen)


def _name_of(file: File) -> str:
    return "".join(filter(str.isprintable, file.name or "")) or "upload"


def folder_of(upload: Upload) -> Path:
    return settings.ARGUMARK_HOME / upload.folder


def _remove_files(upload: Upload) -> None:
    shutil.rmtree(folder_of(upload), ignore_errors=True)


def _forget_old_uploads() -> None:
    old = Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    for upload in old.exclude(job__status__in=Job.ACTIVE):
        _remove_files(upload)
        upload.delete()
