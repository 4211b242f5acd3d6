"""Writing a backup while the site runs."""

import io
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from fnmatch import fnmatch
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from django.apps.registry import Apps
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.common.sql import execute, snapshot
from argumark.backups.parts import unfinished_file, work_folder
from argumark.backups.rows import dump_table, kept_tables

MANIFEST = "manifest.json"
# At the top of the data folder: the live databases, earlier backups, what can be downloaded, and
# the LLM's key, with which whoever finds a backup could spend money.
NOT_COPIED = ("argumark.sqlite3*", "broker.sqlite3*", "*.lock", "backups", "hub", "llm-key", ".*")
ALREADY_DENSE = {".safetensors", ".zip", ".xlsx", ".npz", ".gz"}


@dataclass(frozen=True)
class Manifest:
    version: str
    created_at: str
    # The newest migration of each app: the schema that the rows fit.
    migrations: dict[str, str]
    rows: dict[str, int]
    files: int


def write_backup(path: Path, *, replace: bool = False) -> Manifest:
    """Of the database as it is, even if that is an earlier version's and not yet migrated."""
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    with work_folder() as folder:
        if path.exists() and not replace:
            raise Refusal(f"{path} exists already. Choose another name.")
        with (
            unfinished_file(path) as part,
            ZipFile(part, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
        ):
            return _fill(archive, folder, skipped=part.resolve())


def _fill(archive: ZipFile, folder: Path, skipped: Path) -> Manifest:
    migrations, apps = _schema()
    # A file is written before the row that names it, and may be deleted as soon as that row has
    # changed. So files are held both just before the moment of the rows, and just after it.
    held = _hold_files(folder / "before", skipped)
    with snapshot():
        execute("SELECT count(*) FROM django_migrations")  # the first read sets the moment
        created_at = timezone.now().isoformat()
        held |= _hold_files(folder / "after", skipped)
        rows = _add_rows(archive, apps)
    files = 0
    for name, file in held.items():
        with suppress(FileNotFoundError):  # it could not be held, and is gone
            archive.write(
                file, f"files/{name}", ZIP_STORED if file.suffix in ALREADY_DENSE else None
            )
            files += 1
    manifest = Manifest(version("argumark"), created_at, migrations, rows, files)
    archive.writestr(MANIFEST, json.dumps(asdict(manifest), indent=2))
    return manifest


def _schema() -> tuple[dict[str, str], Apps]:
    """The newest migration that each app has had, and the models as they are after those."""
    loader = MigrationLoader(connection)
    newest = {
        app: name
        for leaf in loader.graph.leaf_nodes()
        for app, name in loader.graph.forwards_plan(leaf)
        if app == leaf[0] and (app, name) in loader.applied_migrations
    }
    if not newest:
        raise Refusal(
            "There is no site to back up: the database is empty. "
            "Set ARGUMARK_HOME and DATABASE_URL as they are for the site."
        )
    return newest, loader.project_state(list(newest.items())).apps


def _hold_files(folder: Path, skipped: Path) -> dict[str, Path]:
    """Hard links, which take no room, and keep a file that the site deletes meanwhile."""
    held = {}
    for file in _data_files():
        if file != skipped:
            name = file.relative_to(settings.ARGUMARK_HOME).as_posix()
            try:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).hardlink_to(file.resolve())
                held[name] = folder / name
            except FileNotFoundError:
                pass
            except OSError:  # a full disk, or one without hard links
                held[name] = file
    return held


def _add_rows(archive: ZipFile, apps: Apps) -> dict[str, int]:
    rows = {}
    for table in kept_tables(apps):
        member = archive.open(f"tables/{table._meta.label}.jsonl", "w", force_zip64=True)
        with io.TextIOWrapper(member, encoding="ascii") as output:
            rows[table._meta.label] = dump_table(table, output)
    return rows


def _data_files() -> Iterator[Path]:
    for entry in sorted(settings.ARGUMARK_HOME.iterdir()):
        if not any(fnmatch(entry.name, pattern) for pattern in NOT_COPIED):
            # Unlike `rglob`, `walk` passes over a folder that has just been deleted.
            within = [Path(folder, name) for folder, _, names in os.walk(entry) for name in names]
            yield from filter(Path.is_file, [entry, *sorted(within)])
