"""Telling when a pooler lends one PostgreSQL session to several connections."""

from contextlib import closing
from typing import Any

from django.db import connection

from annotation.common.errors import Refusal

# A busy pool may hand out another session each time.
TRIES = 10


def refuse_transaction_pooling() -> None:
    """Temporary tables, cursors and the lock on migrations all outlast a transaction."""
    if connection.vendor != "postgresql":
        return
    own = _session(connection)
    if own == connection.connection.info.backend_pid:  # a pooler makes this number up
        return
    with closing(connection.copy()) as other:
        if any(_session(other) == own or _session(connection) != own for _ in range(TRIES)):
            raise Refusal(
                "DATABASE_URL leads to a pooler that shares sessions, such as PgBouncer in "
                "transaction mode, which breaks imports, exports and upgrades. "
                "Set pool_mode = session for this database, or connect to PostgreSQL itself."
            )


def _session(database: Any) -> int:
    with database.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return int(cursor.fetchone()[0])
