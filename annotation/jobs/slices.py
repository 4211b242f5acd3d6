"""Long writes as many short transactions, so that answers are saved in between."""

import math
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

# About as long as a few answers take.
SLICE_SECONDS = 0.02
# However slow the machine, the work must outweigh what each transaction costs.
SMALLEST = 20
# On SQLite a write outside a transaction has no place in the queue, and needs a gap.
PAUSE_SECONDS = 0.01
# Short slices cost time, which is wasted while only a few heartbeats are written beside them.
QUIET_SLICE_SECONDS = 0.15
BUSY_WRITES, BUSY_SECONDS = 4, 2.0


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
    start, size = 0, min(first, most)
    version, writes = None, deque([-math.inf] * BUSY_WRITES, BUSY_WRITES)
    with pragmas(synchronous="NORMAL", wal_autocheckpoint=0):
        while start < len(values):
            with writing():
                began = time.monotonic()
                write(values[start : start + size])
            took = time.monotonic() - began
            start += size
            if _shares_one_lock() and version != (version := fetch("PRAGMA data_version")):
                writes.append(time.monotonic())  # by another connection
            is_quiet = _shares_one_lock() and time.monotonic() - writes[0] > BUSY_SECONDS
            allowed = QUIET_SLICE_SECONDS if is_quiet else SLICE_SECONDS
            change = min(max(allowed / max(took, 1e-6), 0.5), 2)
            size = min(max(round(size * change), SMALLEST), most)
            if start < len(values):
                pause()


def pause() -> None:
    """Between two of a job's transactions."""
    if not _shares_one_lock():
        return
    until = time.monotonic() + PAUSE_SECONDS
    fetch("PRAGMA wal_checkpoint(PASSIVE)")
    time.sleep(max(until - time.monotonic(), 0))


def _shares_one_lock() -> bool:
    return connection.vendor == "sqlite" and not connection.in_atomic_block
