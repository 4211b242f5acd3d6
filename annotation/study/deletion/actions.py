"""Deleting a project: it is closed to everyone at once, and a job then erases what it held."""

import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection, models, transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from annotation.common.batches import BATCH
from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.common.sql import execute
from annotation.jobs.attempt import Attempt
from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.jobs.sweeper import SILENCE
from annotation.labelling.scores.models import ModelRun
from annotation.projects.actions.projects import hide_project
from annotation.projects.models import Project
from annotation.study.deletion.queries import contents_of, deletion_state

JOB_KIND = "erase-project"
IDS_AT_ONCE = 100_000
# A statement holds SQLite's one write lock. Batches grow while they take less than this.
QUICK_SECONDS = 0.1

Table = type[models.Model]


def delete_project(project: Project, name: str, *, seen: str = "") -> Job:
    """`name` is the project's name, as the admin typed it."""
    contents = contents_of(project)  # too slow to count inside the lock
    with transaction.atomic():
        _stop_jobs(project)  # first, since a job that writes takes its own row before the lock
        project.lock()
        present = Project.objects.filter(pk=project.pk).first()
        if present is None:
            raise Refusal("This project has been deleted already.")
        check_seen(seen, deletion_state(present, contents))
        if name.split() != present.name.split():
            raise Refusal(
                f"Nothing was deleted. Type the project's name exactly: “{present.name}”."
            )
        _stop_jobs(project)
        project.members.update(roles=[])
        project.invitations.update(is_revoked=True)
        hide_project(project)
        return start_erasing(project)


def start_erasing(hidden: Project) -> Job:
    job = start_job(hidden, JOB_KIND, {})
    Job.objects.filter(pk=job.pk).update(can_cancel=False)
    return job


def erase_project(attempt: Attempt) -> None:
    """Files first, while rows still name them. The job's own row goes last, with the project's."""
    project = attempt.project
    with transaction.atomic():
        _stop_jobs(project)
    _wait_for_stopped_jobs(project)
    for path in _files(project):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    ModelRun.objects.filter(borrowed_from__project=project).update(borrowed_from=F("pk"))
    eraser = _Eraser(attempt)
    eraser.erase_dependents(Project, [project.pk])
    with attempt.writing():
        eraser.erase_dependents(Project, [project.pk])  # rows that late requests have added
        _delete(Job, [attempt.job.pk])
        _delete(Project, [project.pk])


def _stop_jobs(project: Project) -> None:
    """Those that cannot be cancelled too: work that is half done no longer matters."""
    active = project.jobs.filter(status__in=Job.ACTIVE).exclude(kind=JOB_KIND)
    for jobs in (active.filter(parent=None), active):  # the order of locks
        jobs.update(status=Job.Status.CANCELLED, finished_at=timezone.now())


def _wait_for_stopped_jobs(project: Project) -> None:
    """A running job notices at its next report, and may write a file until then."""
    stopped = project.jobs.filter(status=Job.Status.CANCELLED)
    if last_beat := stopped.aggregate(last=Max("heartbeat_at"))["last"]:
        time.sleep(max((last_beat + SILENCE - timezone.now()).total_seconds(), 0))


def _files(project: Project) -> Iterator[Path]:
    home = settings.ARGUMARK_HOME
    yield from (home / folder for folder in project.uploads.values_list("folder", flat=True))
    yield from (home / "releases" / str(job) for job in project.jobs.values_list("pk", flat=True))
    in_use = ModelRun.objects.filter(project__deleted_at=None, pruned_at=None)
    for run in project.runs.exclude(folder_name__in=in_use.values("folder_name")):
        yield run.folder


class _Eraser:
    """Follows the models' relations, so that a new table is erased without being named here.

    Rows go before those that they point to, in short transactions, so it can stop and start again.
    """

    def __init__(self, attempt: Attempt) -> None:
        self._job = attempt.job
        self._others = Project._base_manager.exclude(pk=attempt.project.pk)
        self._batch_sizes: dict[Table, int] = {}

    def erase_dependents(
        self, table: Table, ids: Sequence[int], above: Sequence[Table] = ()
    ) -> None:
        path = [*above, table]
        for key in _keys_to(table):
            rows = key.model._base_manager.filter(**{f"{key.name}__in": ids})
            if hasattr(key.model, "project_id"):
                # A row of another project that points here fails the job, and is never erased.
                rows = rows.exclude(project__in=self._others)
            if key.model is Job:
                rows = rows.exclude(pk=self._job.pk)
            if key.model in path and key.null:  # a circle, such as a job and its parts
                rows.update(**{key.name: None})
            else:
                self._erase(rows, path)

    def _erase(self, rows: QuerySet[Any], above: Sequence[Table]) -> None:
        table = rows.model
        while ids := list(rows.order_by().values_list("pk", flat=True)[:IDS_AT_ONCE]):
            while ids:
                size = self._batch_sizes.get(table, 8)
                batch = ids[-size:]
                del ids[-size:]
                self.erase_dependents(table, batch, above)
                self._erase_batch(table, batch)

    def _erase_batch(self, table: Table, ids: list[int]) -> None:
        """The database checks each row's dependents, which is slow where their key has no index."""
        started = time.monotonic()
        with transaction.atomic():
            rows = table._base_manager.filter(pk__in=ids)
            parts = [(key, list(rows.values_list(key.name, flat=True))) for key in _parts_of(table)]
            _delete(table, ids)
            for key, part_ids in parts:
                self._erase(key.related_model._base_manager.filter(pk__in=part_ids), [])
        is_quick = time.monotonic() - started < QUICK_SECONDS
        size = self._batch_sizes.get(table, 8)
        self._batch_sizes[table] = min(size * 2, BATCH) if is_quick else max(size // 2, 8)


def _keys_to(table: Table) -> list[Any]:
    """The deepest tables first, so that a key with no index is seldom searched for many rows."""
    relations: list[Any] = list(table._meta.get_fields(include_hidden=True))
    keys = [
        each.field
        for each in relations
        if each.auto_created and not each.concrete and not each.many_to_many
    ]
    return sorted(keys, key=lambda key: -_depth(key.model))


def _depth(table: Table) -> int:
    """How long a chain of required keys leads from this table."""
    keys = [each for each in table._meta.concrete_fields if each.is_relation and not each.null]
    return 1 + max((_depth(key.related_model) for key in keys), default=0)  # type: ignore[arg-type]


def _parts_of(table: Table) -> list[Any]:
    """Keys to rows that belong to this one alone, as a debate's transcript does."""
    return [each for each in table._meta.concrete_fields if each.one_to_one and each.null]


def _delete(table: Table, ids: Sequence[int]) -> None:
    """Raw SQL, because the models refuse to delete labels."""
    name, key = map(connection.ops.quote_name, (table._meta.db_table, str(table._meta.pk.column)))
    execute(f"DELETE FROM {name} WHERE {key} IN ({', '.join(['%s'] * len(ids))})", ids)
