from dataclasses import dataclass
from enum import StrEnum

RUN_JOB_TASK = "argumark.run_job"


class Lane(StrEnum):
    """A Celery queue with workers of its own, so that an import never waits behind training."""

    DATA = "data"
    MACHINE = "machine"
    # Its jobs wait on another server for hours. A site with no LLM needs no worker for it.
    LLM = "llm"


@dataclass(frozen=True)
class JobKind:
    title: str
    lane: Lane
    # The dotted path of a function that takes an Attempt, and returns the result as JSON data.
    handler: str
