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

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.common.sql import snapshot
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


def write_backup(path: Path) -> Manifest:
    if path.exists():
        raise Refusal(f"{path} exists already. Choose another name.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    unfinished = path.with_name(f".{path.name}.unfinished")
    try:
        # It holds password hashes and the secret key. A file that was left keeps its permissions.
        unfinished.unlink(missing_ok=True)
        unfinished.touch(mode=0o600, exist_ok=False)
        with unfinished.open("wb") as file:
            with ZipFile(
                file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
            ) as archive:
                manifest = _fill(archive, skipped=unfinished.resolve())
            file.flush()
            os.fsync(file.fileno())
        unfinished.rename(path)
    finally:
        unfinished.unlink(missing_ok=True)
    return manifest


def _fill(archive: ZipFile, skipped: Path) -> Manifest:
    created_at = timezone.now().isoformat()
    # Rows first: a file is written before the row that names it, so no row is left without.
    rows = _add_rows(archive)
    files = 0
    for file in _data_files():
        name = f"files/{file.relative_to(settings.ARGUMARK_HOME).as_posix()}"
        if file != skipped:
            with suppress(FileNotFoundError):  # a job's temporary file, gone since it was listed
                archive.write(file, name, ZIP_STORED if file.suffix in ALREADY_DENSE else None)
                files += 1
    migrations = dict(MigrationLoader(connection).graph.leaf_nodes())
    manifest = Manifest(version("argumark"), created_at, migrations, rows, files)
    archive.writestr(MANIFEST, json.dumps(asdict(manifest), indent=2))
    return manifest


def _add_rows(archive: ZipFile) -> dict[str, int]:
    rows = {}
    with snapshot():
        for table in kept_tables(apps):
            member = archive.open(f"tables/{table._meta.label}.jsonl", "w", force_zip64=True)
            with io.TextIOWrapper(member, encoding="ascii") as output:
                rows[table._meta.label] = dump_table(table, output)
    return rows


def _data_files() -> Iterator[Path]:
    for entry in sorted(settings.ARGUMARK_HOME.iterdir()):
        if not any(fnmatch(entry.name, pattern) for pattern in NOT_COPIED):
            yield from filter(Path.is_file, [entry, *sorted(entry.rglob("*"))])
