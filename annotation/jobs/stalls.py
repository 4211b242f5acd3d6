"""Noticing that this worker takes no work, whatever the cause."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from annotation.jobs.control import broker_answers
from annotation.jobs.models import Job, Worker

# Time for a job's message to be sent twice. Not in seconds, which pass in a database outage too.
STALLED_AFTER_SWEEPS = 15


class StallWatch:
    """Marks an idle worker that leaves a job waiting, and restarts it once the broker answers."""

    def __init__(self, name: str, lanes: Sequence[str], restart: Callable[[], object]) -> None:
        self.name, self.lanes, self.restart = name, lanes, restart
        self._busy = threading.Lock()
        self._has_worked = False
        self._waiting: tuple[int, int] | None = None
        self._sweeps = 0

    @contextmanager
    def working(self) -> Iterator[None]:
        with self._busy:
            self._has_worked = True
            yield

    def step(self) -> None:
        queued = Job.objects.filter(status=Job.Status.QUEUED, lane__in=self.lanes)
        waiting = queued.order_by("id").values_list("id", "attempt").first()
        rows = Worker.objects.filter(name=self.name)
        is_well = self._has_worked or self._busy.locked() or waiting is None
        self._sweeps = 0 if is_well or waiting != self._waiting else self._sweeps + 1
        self._waiting, self._has_worked = waiting, False
        # The mark outlasts a restart, so one that does not help is not taken for a cure.
        if is_well and rows.filter(is_stalled=True).exists():
            rows.update(is_stalled=False)
        if self._sweeps >= STALLED_AFTER_SWEEPS:
            rows.update(is_stalled=True)
            if broker_answers() and self._busy.acquire(blocking=False):
                try:
                    self.restart()
                finally:
                    self._busy.release()
