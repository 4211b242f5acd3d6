"""Uploads of debates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import islice

from annotation.common.files.plan import Plan
from annotation.common.files.sources import Source
from annotation.importing.actions.planned_uploads import Findings, PlannedUploads
from annotation.importing.actions.uploads import Uploads, sources_of
from annotation.importing.models import Upload
from annotation.jobs.attempt import Attempt
from annotation.projects.models import Project
from skill.formats.files import MAX_CORPUS_BYTES
from skill.formats.tabroom.folders import MAX_FILES
from skill.importing.actions.imports import import_debates, plan_debates
from skill.importing.actions.options import DebateOptions
from skill.importing.queries.known import revision_of
from skill.league.queries import IMPORT_JOB

START_ROWS = 100


class DebateUploads(PlannedUploads):
    def basis(self, project: Project) -> str:
        return str(revision_of(project))

    @contextmanager
    def plan(self, upload: Upload, found: Findings, attempt: Attempt | None) -> Iterator[Plan]:
        options = DebateOptions(**upload.options)
        yield plan_debates(upload.project, sources_of(upload), options, found.report, attempt)

    def read_start(self, upload: Upload, starts: list[Source], found: Findings) -> None:
        for source in starts:
            list(islice(DebateOptions(**upload.options).reader(source, found.report), START_ROWS))


debate_uploads = DebateUploads(IMPORT_JOB, asdict(DebateOptions()), MAX_CORPUS_BYTES, MAX_FILES)
# For scripts that import at once. The job stops where a preview would have asked.
unpreviewed_uploads = Uploads(IMPORT_JOB, asdict(DebateOptions()))


def plan_in_background(attempt: Attempt) -> None:
    debate_uploads.plan_in_background(attempt)


def import_in_background(attempt: Attempt) -> None:
    with debate_uploads.importing(attempt) as (upload, approve):
        options, by = DebateOptions(**upload.options), attempt.job.created_by
        import_debates(attempt.project, sources_of(upload), options, by, attempt, approve)
