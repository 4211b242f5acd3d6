"""Calling a function at intervals from a background thread."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import Error, connection

log = logging.getLogger(__name__)


def repeat(step: Callable[[], object], seconds: float, at_once: bool = False) -> threading.Event:
    """Start calling `step`, until the returned event is set. No error ends the repeating."""
    stop = threading.Event()

    def loop() -> None:
        pause = 0 if at_once else seconds
        while not stop.wait(pause):
            pause = seconds
            try:
                step()
            except Error as error:
                log.warning("The database did not answer: %s", error)
                connection.close()
            except Exception:
                log.exception("A background step failed")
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
