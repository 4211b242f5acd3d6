"""Taking turns to write, among all threads and processes that use one SQLite file.

SQLite's own waiting is to sleep and try again, for up to 100 ms at a time. The longer a writer
has waited the less often it tries, and a job that writes in chunks never lets it in.
"""

import fcntl
import os
import threading
import time
from collections import deque

from django.db import OperationalError

POLL_SECONDS = 0.0005
# Behind a long job, a writer looks less often.
SLOWEST_POLL_SECONDS = 0.005


class Turns:
    """The threads of a process queue in order, and the first of them competes with other
    processes. The system frees the locks of a process that dies."""

    def __init__(self, database: str) -> None:
        self._queue: deque[object] = deque()
        self._moved = threading.Condition()
        self._next, self._writing = (
            os.open(f"{database}-{name}.lock", os.O_CREAT | os.O_RDWR, 0o600)
            for name in ("next", "writing")
        )

    def take(self, patience: float) -> None:
        """Whoever waits holds `_next`, so the last writer cannot go again before them."""
        deadline, ticket = time.monotonic() + patience, object()
        try:
            with self._moved:
                self._queue.append(ticket)
                if not self._moved.wait_for(lambda: self._queue[0] is ticket, patience):
                    raise OperationalError("database is locked")
            try:
                _lock(self._next, deadline)
                _lock(self._writing, deadline)
            finally:
                fcntl.flock(self._next, fcntl.LOCK_UN)
        except BaseException:
            self._leave(ticket)
            raise

    def end(self) -> None:
        fcntl.flock(self._writing, fcntl.LOCK_UN)
        self._leave(self._queue[0])

    def _leave(self, ticket: object) -> None:
        with self._moved:
            self._queue.remove(ticket)
            self._moved.notify_all()


def _lock(file: int, deadline: float) -> None:
    """It polls, because a blocking `flock` cannot time out."""
    started = time.monotonic()
    while True:
        try:
            return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if (now := time.monotonic()) > deadline:
                raise OperationalError("database is locked") from None
            time.sleep(min(POLL_SECONDS + (now - started) / 100, SLOWEST_POLL_SECONDS))
