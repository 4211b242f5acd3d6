"""Migrating the database to this version's schema. It is backed up first."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from filelock import FileLock

from annotation.common.errors import Refusal
from argumark.backups.backup import write_backup
from argumark.backups.parts import unfinished_file, work_folder
from argumark.supervisor import sole_use_of_home

# Any number that no other program takes as an advisory lock on this database.
MIGRATION_LOCK = 0x41524755


def prepare_database(*, keep_copy: bool = True) -> None:
    """Migrate if need be. Any number of processes may call this at once."""
    if not has_pending_migrations():
        return
    with _one_process_at_a_time():
        if has_pending_migrations():
            call_command("migrate", no_backup=not keep_copy, verbosity=0, skip_checks=True)


def back_up_before_upgrade() -> None:
    """Also refuses to change the tables under an earlier version that is still serving."""
    if MigrationRecorder(connection).applied_migrations() and has_pending_migrations():
        with sole_use_of_home("Stop it, so that this version can upgrade its database."):
            print(f"Upgrading. The database as it was: {_keep_copy()}", file=sys.stderr)


def has_pending_migrations() -> bool:
    """Refuses the database of a newer version."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    known = set(loader.disk_migrations)
    known.update(old for squashed in loader.replacements.values() for old in squashed.replaces)
    if unknown := sorted(loader.applied_migrations.keys() - known):
        raise Refusal(
            "This database was written by another version of Argumark, probably a newer one "
            f"(it has the migration {'.'.join(unknown[-1])}). Upgrade Argumark, or set "
            f"ARGUMARK_HOME to another folder than {settings.ARGUMARK_HOME}."
        )
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))


@contextmanager
def _one_process_at_a_time() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.ARGUMARK_HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])


def _keep_copy() -> Path:
    """One a day for each schema, so that a failing upgrade that restarts cannot fill the disk."""
    folder = settings.ARGUMARK_HOME / "backups"
    schema = len(MigrationRecorder(connection).applied_migrations())
    path = folder / f"before-upgrade-{timezone.now():%Y%m%d}-schema-{schema}.zip"
    try:
        folder.mkdir(exist_ok=True)
        if connection.vendor == "sqlite":
            return _copy_sqlite(path.with_suffix(".sqlite3"))
        write_backup(path, replace=True)
        return path
    except (sqlite3.Error, OSError) as error:
        raise Refusal(
            f"Nothing was upgraded: a backup could not be written to {folder} ({error}). Make "
            "room, or run `argumark backup ANOTHER_FOLDER` and `argumark migrate --no-backup`."
        ) from error


def _copy_sqlite(path: Path) -> Path:
    with work_folder(), unfinished_file(path) as part, closing(sqlite3.connect(part)) as copy:
        copy.execute("PRAGMA journal_mode=OFF")  # a journal would be one more part file
        connection.connection.backup(copy)
    return path
