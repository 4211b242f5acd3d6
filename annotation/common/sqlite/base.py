import os
from typing import Any

from django.db.backends.sqlite3 import base

from annotation.common.sqlite.turns import Turns

# By process too: a forked one must not share its parent's locks.
_TURNS: dict[tuple[int, str], Turns] = {}


class DatabaseWrapper(base.DatabaseWrapper):
    """Each `transaction.atomic` waits for its turn. That only sets the order: SQLite's own lock
    still guards the data, also against a statement outside a transaction."""

    _turn: Turns | None = None

    def _start_transaction_under_autocommit(self) -> None:
        key = (os.getpid(), str(self.settings_dict["NAME"]))
        turns = _TURNS.get(key) or _TURNS.setdefault(key, Turns(key[1]))
        turns.take(self.settings_dict["OPTIONS"]["timeout"])
        self._turn = turns
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._end_turn()
            raise

    def _set_autocommit(self, autocommit: bool) -> None:
        """Django calls this after a commit or a rollback, before the `on_commit` hooks."""
        if autocommit:
            self._end_turn()
        super()._set_autocommit(autocommit)  # type: ignore[misc]

    def _close(self) -> Any:
        try:
            return super()._close()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        if turn := self._turn:
            self._turn = None
            turn.end()
