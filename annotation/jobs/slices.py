"""Long writes as many short transactions, so that answers are saved in between."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

from django.db import connection

from annotation.common.sql import fetch, pragmas

T = TypeVar("T")
# Begins a transaction, and takes whatever lock the work needs.
Writing = Callable[[], AbstractContextManager[object]]

# About as long as two answers take.
SLICE_SECONDS = {"sqlite": 0.015, "postgresql": 0.03}
# However slow the machine, the work must outweigh what each transaction costs.
SMALLEST = 20
# Without a gap, only one of the answers that wait would get in between two slices.
PAUSE_SECONDS = {"sqlite": 0.01, "postgresql": 0.035}
# Short slices cost time, which is wasted while only a few heartbeats are written beside them.
QUIET_SLICE_SECONDS = 0.15
BUSY_WRITES, BUSY_SECONDS = 3, 1.0


def write_in_slices(
    values: Sequence[T],
    write: Callable[[Sequence[T]], object],
    writing: Writing,
    most: int = 5000,
    first: int = 100,
) -> None:
    """The time that one slice took, without its wait for the lock, sets the next one's size.

    On SQLite a slice goes to the disk in the pause after it, when the lock is free. So a power cut
    can lose the last few, which the job then writes again.
    """
    start, done, size = 0, 0, min(first, most)
    # Busy, until it has been quiet for a moment.
    version, writes = None, deque([time.monotonic() - BUSY_SECONDS / 2] * BUSY_WRITES, BUSY_WRITES)
    with pragmas(synchronous="NORMAL", wal_autocheckpoint=0):
        while start < len(values):
            with writing():
                began = time.monotonic()
                write(values[start : start + size])
            took = time.monotonic() - began
            start += size
            done += 1
            if version != (version := _others_writes(done)):
                writes.append(time.monotonic())
            is_quiet = time.monotonic() - writes[0] > BUSY_SECONDS
            allowed = QUIET_SLICE_SECONDS if is_quiet else SLICE_SECONDS[connection.vendor]
            change = min(max(allowed / max(took, 1e-6), 0.5), 2)
            size = min(max(round(size * change), SMALLEST), most)
            if start < len(values):
                pause()


def pause() -> None:
    """Between two of a job's transactions."""
    if connection.in_atomic_block:
        return
    until = time.monotonic() + PAUSE_SECONDS[connection.vendor]
    if connection.vendor == "sqlite":
        fetch("PRAGMA wal_checkpoint(PASSIVE)")
    time.sleep(max(until - time.monotonic(), 0))


def _others_writes(own_transactions: int) -> int:
    """A number that changes when another connection has written."""
    if connection.vendor == "sqlite":
        return int(fetch("PRAGMA data_version")[0][0])
    [(next_id,)] = fetch("SELECT pg_snapshot_xmax(pg_current_snapshot())::text")
    return int(next_id) - own_transactions
