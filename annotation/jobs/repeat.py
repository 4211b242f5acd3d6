"""Calling a function at intervals from a background thread."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import DatabaseError, InterfaceError, connection

log = logging.getLogger(__name__)


def repeat(step: Callable[[], object], seconds: float) -> threading.Event:
    """Start calling `step`, until the returned event is set."""
    stop = threading.Event()

    def loop() -> None:
        while not stop.wait(seconds):
            try:
                step()
            except (DatabaseError, InterfaceError) as error:
                log.warning("The database did not answer: %s", error)
                connection.close()
        connection.close()

    threading.Thread(target=loop, daemon=True).start()
    return stop


@contextmanager
def repeating(step: Callable[[], object], seconds: float) -> Iterator[None]:
    stop = repeat(step, seconds)
    try:
        yield
    finally:
        stop.set()
