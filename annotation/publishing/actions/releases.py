"""Freezing the dataset under a name."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from django.conf import settings
from django.db import transaction

from annotation.common.errors import Refusal
from annotation.common.files.safe_csv import csv_chunks
from annotation.common.files.sources import is_storable
from annotation.common.sql import snapshot
from annotation.corpus.queries import extra_columns
from annotation.corpus.readers.folders import CHECKSUMS
from annotation.jobs.attempt import Attempt
from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.labelling.outcome import CROWD_FROM
from annotation.projects.models import Member, Project
from annotation.publishing.actions.exports import draw_pseudonyms
from annotation.publishing.models import Release
from annotation.publishing.queries.dataset import dataset_of
from annotation.publishing.queries.entries import ANYONE
from annotation.publishing.queries.facts import study_facts
from annotation.publishing.queries.selection import Selection
from annotation.publishing.writers import hugging_face, machines, sheets
from annotation.publishing.writers.card import write_card
from annotation.publishing.writers.dataset import Dataset
from annotation.publishing.writers.folders import Files, encoded, zipped
from annotation.publishing.writers.study import StudyFacts

JOB_KIND = "release"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,59}")
MAX_NOTES = 10_000


@transaction.atomic
def start_release(
    project: Project,
    name: str,
    notes: str = "",
    pseudonyms: bool = True,
    by: Member | None = None,
    columns: Sequence[str] = (),
) -> Job:
    """The job's result is {"release": its id}. Asking again while it runs gives the same job.

    With pseudonyms, the release holds only those of the imported columns that are named.
    """
    project.lock()
    name = name.strip()
    if not NAME.fullmatch(name):
        raise Refusal("A release's name is up to 60 letters, digits, dots and dashes, like v1.0.")
    if len(notes) > MAX_NOTES or not is_storable(notes):
        raise Refusal(f"The notes take at most {MAX_NOTES:,} characters of plain text.")
    _check_name_is_free(project, name)
    if not project.propositions.exists():
        raise Refusal("There is nothing to release yet. Import a corpus first.")
    arguments: dict[str, object] = {"name": name, "notes": notes.strip(), "pseudonyms": pseudonyms}
    arguments["columns"] = Selection(pseudonyms=True, columns=list(columns)).kept_columns(
        extra_columns(project)
    )
    for job in project.jobs.filter(kind=JOB_KIND, status__in=Job.ACTIVE):
        if job.arguments == arguments:
            return job
        if job.arguments["name"].lower() == name.lower():
            raise Refusal(f"A release “{name}” is being made right now. Name a new one.")
    return start_job(project, JOB_KIND, arguments, by)


def make_release(attempt: Attempt) -> None:
    project, name, notes = attempt.project, attempt.arguments["name"], attempt.arguments["notes"]
    folder = settings.ARGUMARK_HOME / "releases" / str(attempt.job.pk)
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in range(attempt.job.attempt):
        (folder / f"{earlier}.zip").unlink(missing_ok=True)
    path = folder / f"{attempt.job.attempt}.zip"
    attempt.report(0.02, "Writing the files")
    selection = Selection(
        pseudonyms=attempt.arguments["pseudonyms"],
        columns=attempt.arguments.get("columns", []),
        vote_shares=project.items.filter(answered__gte=CROWD_FROM).exists(),
    )
    if selection.pseudonyms:
        draw_pseudonyms(project)
    try:
        release = _write(project, name, notes, selection, path)
        with attempt.writing():
            project.lock()
            _check_name_is_free(project, name)
            release.created_by_id = attempt.job.created_by_id
            release.save()
            attempt.finish({"release": release.pk})
    except BaseException:
        # If the database cannot say whether it committed, the file stays.
        if not project.releases.filter(path=_within_home(path)).exists():
            path.unlink(missing_ok=True)
        raise


def open_release(release: Release) -> BinaryIO:
    """Its zip, checked against the checksum that it was given when it was made."""
    try:
        file = (settings.ARGUMARK_HOME / release.path).open("rb")
    except FileNotFoundError:
        raise Refusal(f"The file of release {release.name} is gone. Restore a backup.") from None
    if hashlib.file_digest(file, "sha256").hexdigest() != release.sha256:
        file.close()
        raise Refusal(f"The file of release {release.name} has been altered. Restore a backup.")
    file.seek(0)
    return file


def _check_name_is_free(project: Project, name: str) -> None:
    if project.releases.filter(name__iexact=name).exists():
        raise Refusal(f"There is already a release “{name}”, and it never changes. Name a new one.")


def _within_home(path: Path) -> str:
    return path.relative_to(settings.ARGUMARK_HOME).as_posix()


def _write(project: Project, name: str, notes: str, selection: Selection, path: Path) -> Release:
    checksums: dict[str, str] = {}
    with snapshot(), path.open("w+b") as file:
        project.refresh_from_db()
        study = replace(study_facts(project, selection), release=name, notes=notes)
        card = write_card(study)
        dataset = replace(dataset_of(project, selection, ANYONE), card=lambda: card)
        file.writelines(zipped(_with_checksums(_files(dataset, study), checksums)))
        file.flush()
        os.fsync(file.fileno())
        file.seek(0)
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return Release(
        project=project,
        name=name,
        notes=notes,
        path=_within_home(path),
        size=path.stat().st_size,
        sha256=sha256,
        checksums=checksums,
        propositions=study.propositions,
        card=card,
    )


def _files(dataset: Dataset, study: StudyFacts) -> Files:
    yield from hugging_face.files(dataset)
    yield "dataset.csv", csv_chunks(*sheets.dataset_sheet(dataset))
    yield "judgments.csv", csv_chunks(*sheets.judgments_sheet(dataset))
    if study.machines:
        yield machines.ANSWERS_FILE, csv_chunks(*machines.answers_sheet(dataset))
        yield machines.RECORDS_FILE, [machines.records(study.machines)]


def _with_checksums(files: Files, checksums: dict[str, str]) -> Files:
    def summed(name: str, pieces: Iterable[str | bytes]) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for chunk in encoded(pieces):
            digest.update(chunk)
            yield chunk
        checksums[name] = digest.hexdigest()

    for name, pieces in files:
        yield name, summed(name, pieces)
    yield CHECKSUMS, [f"{digest}  {name}\n" for name, digest in sorted(checksums.items())]
