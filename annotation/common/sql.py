"""Plain SQL, for work on more rows than it pays to build model objects for."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from django.db import connection, models

from annotation.common.batches import batches

WORTH_ANALYSING = 200
CACHE_KILOBYTES = 48_000


def execute(sql: str, parameters: Any = None) -> int:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.rowcount


def execute_many(sql: str, rows: Sequence[Sequence[Any]]) -> int:
    with connection.cursor() as cursor:
        cursor.executemany(sql, rows)
        return cursor.rowcount if rows else 0


def fetch(sql: str, parameters: Any = None) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def insert_rows(
    table: str | type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Dates and JSON must already be text, and making the rows may not query the database."""
    quote = connection.ops.quote_name
    name = table if isinstance(table, str) else table._meta.db_table
    target = f"{quote(name)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return
        # Unlike `atomic`, a savepoint takes SQLite's write lock only if the table needs it.
        cursor.execute("SAVEPOINT inserting")
        try:
            marks = ", ".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", rows)  # type: ignore[arg-type]
        finally:
            if connection.connection.in_transaction:  # a full disk has already ended it
                cursor.execute("RELEASE inserting")


def delete_in_batches(rows: models.QuerySet[Any], size: int) -> None:
    """Each batch is a transaction of its own, so that answers can be saved in between."""
    for batch in batches(list(rows.values_list("pk", flat=True)), size):
        rows.model.objects.filter(pk__in=batch).only("pk").delete()


def analyse(*tables: str, rows: int) -> None:
    """After adding many rows. Planned as for an empty table, a join would take quadratic time."""
    if connection.vendor == "postgresql" and rows >= WORTH_ANALYSING:
        execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")


@contextmanager
def pragmas(**values: int | str) -> Iterator[None]:
    """SQLite's settings for this connection, until the block ends."""
    names = set(values if connection.vendor == "sqlite" else ())
    if connection.in_atomic_block:
        names -= {"synchronous", "temp_store"}  # which it would refuse
    usual = {name: fetch(f"PRAGMA {name}")[0][0] for name in names}
    for name in usual:
        execute(f"PRAGMA {name} = {values[name]}")
    try:
        yield
    finally:
        for name in () if connection.needs_rollback else usual:
            execute(f"PRAGMA {name} = {usual[name]}")


def large_cache() -> AbstractContextManager[None]:
    """With its usual 2 MB, SQLite writes the same pages of an index out again and again."""
    return pragmas(cache_size=-CACHE_KILOBYTES)


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query within sees the database as it was at the first, and may not write.

    `transaction.atomic` would hold SQLite's write lock, and on PostgreSQL see later commits.
    """
    if connection.in_atomic_block:
        yield
        return
    is_sqlite = connection.vendor == "sqlite"
    execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    try:
        yield
    finally:
        execute("ROLLBACK")
