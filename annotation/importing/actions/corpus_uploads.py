"""Uploads of propositions and their labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from annotation.common.files.json_objects import Json
from annotation.common.files.plan import Plan
from annotation.common.files.sources import Source
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.formats.records import Record
from annotation.corpus.readers.files import CorpusFiles
from annotation.importing.actions.imports import import_files
from annotation.importing.actions.planned_uploads import Findings, PlannedUploads, TooLong
from annotation.importing.actions.planning import plan_import
from annotation.importing.actions.sizes import MOST_ROWS
from annotation.importing.actions.steps.previewing import Watcher
from annotation.importing.actions.steps.setting_up import corpus_files
from annotation.importing.actions.uploads import sources_of
from annotation.importing.models import Upload
from annotation.importing.queries import preview_basis
from annotation.jobs.attempt import Attempt
from annotation.projects.models import Project

START_ROWS = 100


class CorpusUploads(PlannedUploads):
    def basis(self, project: Project) -> str:
        return preview_basis(project)

    @contextmanager
    def plan(self, upload: Upload, found: Findings, attempt: Attempt | None) -> Iterator[Plan]:
        sources, watcher = sources_of(upload), Watcher()
        show = attempt.report if attempt else None

        def watch(corpus: CorpusFiles) -> Iterator[Record]:
            found.report = corpus.reading.report
            for count, record in enumerate(watcher.watch(corpus), 1):
                if count > MOST_ROWS and not attempt:
                    raise TooLong
                yield record

        try:
            options = ImportOptions(**upload.options)
            with plan_import(upload.project, sources, options, watch, show) as planned:
                yield planned.plan
        finally:
            found.details = watcher.details()

    def read_start(self, upload: Upload, starts: list[Source], found: Findings) -> None:
        project, options, watcher = upload.project, ImportOptions(**upload.options), Watcher()
        corpus = corpus_files(project, starts, options, START_ROWS)
        found.report = corpus.reading.report
        try:
            for _ in watcher.watch(corpus):
                pass
        finally:
            found.details = watcher.details(is_whole=False)


corpus_uploads = CorpusUploads("import", asdict(ImportOptions()))


def details_of(preview: Json) -> Json:
    """The preview with every key of a corpus, also if its files could not be opened."""
    return Watcher().details() | preview


def plan_in_background(attempt: Attempt) -> None:
    corpus_uploads.plan_in_background(attempt)


def import_in_background(attempt: Attempt) -> None:
    with corpus_uploads.importing(attempt) as (upload, approve):
        options, by = ImportOptions(**upload.options), attempt.job.created_by
        import_files(attempt.project, sources_of(upload), options, by, attempt, approve)
