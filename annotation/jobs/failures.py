"""Telling apart the ways in which a job, or a request, can fail."""

import logging

from django.db import InterfaceError, OperationalError

from annotation.common.errors import Refusal, is_disk_full


def is_outage(error: BaseException) -> bool:
    """The database restarted, was busy or broke a deadlock: another try may well work."""
    return isinstance(error, OperationalError | InterfaceError) and not is_disk_full(error)


def one_line_for_outages(record: logging.LogRecord) -> bool:
    """A log filter. In an outage every request fails, and the tracebacks would fill the log."""
    error = record.exc_info[1] if record.exc_info else None
    if error is not None and (is_outage(error) or is_disk_full(error)):
        record.msg, record.args = f"{record.getMessage()}: {' '.join(str(error).split())}", None
        record.exc_info = None
    return True


def reason_for(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if is_disk_full(error):
        return "The server's disk is full. Free some space, then try the job again."
    return f"{type(error).__name__}: {error}".replace("\0", "")
