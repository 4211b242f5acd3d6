"""A table's rows as JSON Lines, the same from SQLite and PostgreSQL."""

import base64
import json
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import IO, Any

from django.apps.registry import Apps
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.utils.duration import duration_string

from annotation.common.sql import insert_rows

ModelClass = type[models.Model]

# Made anew by `migrate`, or true only of the site that was running.
NOT_KEPT = {
    "annotation.CacheEntry",
    "annotation.KeptReading",
    "annotation.PasswordGuess",  # in the schema of older backups
    "annotation.SentForm",
    "annotation.Worker",
    "auth.Permission",
    "contenttypes.ContentType",
}
PLAIN_FIELDS = (models.IntegerField, models.FloatField, models.CharField, models.TextField)


def kept_tables(apps: Apps) -> list[ModelClass]:
    tables = apps.get_models(include_auto_created=True)
    return [each for each in tables if each._meta.label not in NOT_KEPT and not each._meta.proxy]


def dump_table(table: ModelClass, output: IO[str]) -> int:
    """A line of column names, then a line for each row. Returns the number of rows."""
    columns = [field.attname for field in table._meta.concrete_fields]
    encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    output.write(encode(columns) + "\n")
    count = 0
    for row in table._base_manager.order_by("pk").values_list(*columns).iterator():
        output.write(encode(row) + "\n")
        count += 1
    return count


def _as_text(value: Any) -> str:
    """In the forms that each field's `to_python` reads back, with nothing rounded."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return duration_string(value) if isinstance(value, timedelta) else str(value)


def load_table(table: ModelClass, lines: Iterator[str]) -> None:
    """Writes without the models, so that times are kept and append-only tables can be filled."""
    by_name = {field.attname: field for field in table._meta.concrete_fields}
    fields = [by_name[name] for name in json.loads(next(lines))]
    insert_rows(table, [str(each.column) for each in fields], _database_rows(fields, lines))


def _database_rows(fields: list[Any], lines: Iterable[str]) -> Iterator[list[Any]]:
    converted = [
        (position, field)
        for position, field in enumerate(fields)
        if not isinstance(getattr(field, "target_field", field), PLAIN_FIELDS)
    ]
    database = connections[DEFAULT_DB_ALIAS]  # `connection` is a proxy, and slow in this loop
    for line in lines:
        row = json.loads(line)
        for position, field in converted:
            row[position] = field.get_db_prep_save(field.to_python(row[position]), database)
        yield row
