"""Which request gets one of a web process's threads."""

import threading
from collections import deque
from dataclasses import dataclass
from typing import Any

from waitress.task import ThreadedTaskDispatcher

# One has the project's lock, and the other gets ready to take it.
THREADS_FOR_ONE_PROJECT = 2


class Dispatcher(ThreadedTaskDispatcher):
    """A project's answers are stored one at a time, so most of them wait here, in order and
    without a thread. The threads stay free for pages, other projects and the health check."""

    def __init__(self, threads: int) -> None:
        super().__init__()
        # By address, the requests that have a thread and then those that wait.
        self._lines: dict[str, deque[_Saving]] = {}
        self._lines_lock = threading.Lock()
        self.set_thread_count(threads)

    def add_task(self, task: Any) -> None:
        """`task` is a connection with a request. One that could not be parsed has no path."""
        address = getattr(task.requests[0], "path", "") if task.requests else ""
        if not address.endswith("/sync/"):
            super().add_task(task)
            return
        saving = _Saving(self, address, task)
        with self._lines_lock:
            line = self._lines.setdefault(address, deque())
            line.append(saving)
            if len(line) <= THREADS_FOR_ONE_PROJECT:
                super().add_task(saving)

    def end(self, saving: "_Saving") -> None:
        with self._lines_lock:
            line = self._lines[saving.address]
            line.remove(saving)
            if len(line) >= THREADS_FOR_ONE_PROJECT:
                super().add_task(line[THREADS_FOR_ONE_PROJECT - 1])
            elif not line:
                del self._lines[saving.address]


@dataclass(eq=False)
class _Saving:
    dispatcher: Dispatcher
    address: str
    connection: Any

    def service(self) -> None:
        try:
            self.connection.service()
        finally:
            self.dispatcher.end(self)

    def cancel(self) -> None:
        self.connection.cancel()
