"""Restoring a backup into a site that is still empty."""

import io
import json
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.apps.registry import Apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from annotation.accounts.models import User
from annotation.common.errors import Refusal
from annotation.common.sql import execute
from annotation.corpus.models import Arrival
from annotation.importing.actions.steps import arriving
from annotation.projects.models import Project
from argumark.backups.backup import MANIFEST, Manifest
from argumark.backups.parts import work_folder
from argumark.backups.rows import kept_tables, load_table
from argumark.pooling import refuse_transaction_pooling
from argumark.upgrades import has_pending_migrations, prepare_database


def restore_backup(path: Path) -> Manifest:
    """All or nothing. A backup from an earlier version is loaded as it was, and then upgraded."""
    refuse_transaction_pooling()
    has_pending_migrations()  # refuses a newer version's database
    _require_empty_site()
    try:
        with ZipFile(path) as archive:
            manifest = _read_manifest(archive)
            _restore(archive, manifest)
    except FileNotFoundError as error:
        raise Refusal(f"There is no file {path}.") from error
    except (BadZipFile, zlib.error, EOFError) as error:
        raise Refusal(
            f"{path} is damaged, or not a backup ({error}). Nothing was restored."
        ) from error
    prepare_database(keep_copy=False)  # the backup is one
    arriving.clear(Arrival.objects.all())  # PostgreSQL would show them
    return manifest


def _require_empty_site() -> None:
    tables = connection.introspection.table_names()
    if any(
        each._meta.db_table in tables and each._base_manager.exists() for each in (Project, User)
    ):
        raise Refusal(
            "This site already has projects or accounts, and a restore never overwrites them. "
            "Set ARGUMARK_HOME to a new folder, and DATABASE_URL, if you use it, to a new database."
        )


def _read_manifest(archive: ZipFile) -> Manifest:
    try:
        return Manifest(**json.loads(archive.read(MANIFEST)))
    except (KeyError, TypeError, ValueError) as error:
        raise BadZipFile("it has no Argumark manifest") from error


def _restore(archive: ZipFile, manifest: Manifest) -> None:
    apps = _migrate_to(manifest)
    with work_folder() as staging:
        archive.extractall(staging, [n for n in archive.namelist() if n.startswith("files/")])
        with transaction.atomic():
            _load_rows(archive, manifest, apps)
            _move_into_home(staging / "files")
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")  # or the first pages are planned as for empty tables


def _migrate_to(manifest: Manifest) -> Apps:
    """Give the database the backup's schema, and return the models as they were then."""
    executor = MigrationExecutor(connection)
    targets = list(manifest.migrations.items())
    if not all(target in executor.loader.graph for target in targets):
        raise Refusal(f"This backup is from Argumark {manifest.version}. Upgrade to restore it.")
    wanted = {each for target in targets for each in executor.loader.graph.forwards_plan(target)}
    if executor.loader.applied_migrations.keys() - wanted:
        _drop_tables(executor.loader)
        executor = MigrationExecutor(connection)
    executor.migrate(targets)
    return executor.loader.project_state(targets).apps


def _drop_tables(loader: MigrationLoader) -> None:
    """Of an empty site that has been started, because not every migration can be undone."""
    apps = loader.project_state(list(loader.applied_migrations)).apps
    names = {each._meta.db_table for each in apps.get_models(include_auto_created=True)}
    with connection.schema_editor() as editor:
        for name in names | {"django_migrations"}:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})


def _load_rows(archive: ZipFile, manifest: Manifest, apps: Apps) -> None:
    tables = kept_tables(apps)
    for table in tables:
        label = table._meta.label
        name = f"tables/{label}.jsonl"
        if name not in archive.namelist():
            raise BadZipFile(f"it lacks {name}")
        # A site without accounts may still have been given an LLM.
        execute(f"DELETE FROM {connection.ops.quote_name(table._meta.db_table)}")
        with io.TextIOWrapper(archive.open(name), encoding="ascii") as lines:
            try:
                load_table(table, lines)
            except (ValueError, KeyError, IndexError) as error:
                raise BadZipFile(f"{name} cannot be read") from error
        if table._base_manager.count() != manifest.rows[label]:
            raise BadZipFile(f"{name} does not have the rows that the manifest counts")
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)


def _move_into_home(staging: Path) -> None:
    for file in filter(Path.is_file, sorted(staging.rglob("*"))):
        target = settings.ARGUMARK_HOME / file.relative_to(staging)
        target.parent.mkdir(parents=True, exist_ok=True)
        file.chmod(0o600)
        file.replace(target)
