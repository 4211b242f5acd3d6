"""Long writes as many short transactions, so that answers are saved in between."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from django.db import connection

T = TypeVar("T")

# About as long as an answer takes, so one that meets a slice takes about twice its time.
SLICE_SECONDS = 0.02
SMALLEST = 25
# SQLite's waiting writers poll. None sleeps for longer than it has waited, or than this.
LONGEST_POLL_SECONDS = 0.12


def in_slices(values: Sequence[T], most: int = 5000, first: int = 100) -> Iterator[Sequence[T]]:
    """Write each in a transaction of its own. The time that it took sets the next one's size."""
    start, size = 0, min(first, most)
    while start < len(values):
        began = time.monotonic()
        yield values[start : start + size]
        start, took = start + size, time.monotonic() - began
        # A stall that is not the slice's own doing, such as a wait for the lock, only halves it.
        change = min(max(SLICE_SECONDS / max(took, 1e-6), 0.5), 2)
        size = min(max(round(size * change), SMALLEST), most)
        if start < len(values):
            stand_aside(took)


def stand_aside(seconds_held: float) -> None:
    """Let in those who waited meanwhile. PostgreSQL queues them, so it needs no pause."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min(seconds_held, LONGEST_POLL_SECONDS))
