"""Sending prompts for any task of a project's, under its consent and its cap."""

from collections.abc import Callable, Iterable
from time import monotonic
from typing import Any

from django.db import transaction
from django.db.models import F

from annotation.common.errors import Refusal
from annotation.jobs.attempt import REPORT_EVERY_SECONDS, Attempt, Stopped
from annotation.jobs.control import start_job
from annotation.jobs.kinds import Lane
from annotation.jobs.models import Job
from annotation.projects.models import Member, Project
from mlworker.llm.exchange.records import Prompt, Reply
from mlworker.llm.exchange.sending import Subject, Tally, send_all
from mlworker.llm.key_file import read_key
from mlworker.llm.queries.access import llm_jobs, required_consent, required_endpoint, server_of

ONE_AT_A_TIME = "The LLM is already working for this project. Let it end, or cancel it."
CONSENT_ENDED = "The consent for this job has ended. Start again from the LLM page."
KEY_CHANGED = "A site admin has changed or removed the LLM's key. Try again to go on."


@transaction.atomic
def start_metered(project: Project, kind: str, arguments: dict[str, Any], by: Member | None) -> Job:
    """Start a job of the LLM lane. The same one, if it is under way, is returned instead."""
    project.lock()
    arguments = {**arguments, "consent": required_consent(project).pk}
    server_of(required_endpoint())
    if active := llm_jobs(project).filter(status__in=Job.ACTIVE).first():
        if (active.kind, active.arguments) == (kind, arguments):
            return active
        raise Refusal(ONE_AT_A_TIME)
    return start_job(project, kind, arguments, by)


def send_metered(
    attempt: Attempt,
    prompts: Iterable[tuple[Subject, Prompt]],
    keep: Callable[[Subject, Reply], str],
    count: int,
    before_each: Callable[[], None] = lambda: None,
) -> Tally:
    """For the handler of a job that `start_metered` started. `count` is how many prompts there are.

    `keep` is as for `send_all`. It is also called after a cancel, for the replies that were on
    their way, so it must not use `attempt.writing`. `before_each` may refuse the next request.
    """
    endpoint = required_endpoint()
    key = read_key(endpoint.address)

    def check_unchanged() -> None:
        before_each()
        if read_key(endpoint.address) != key:
            raise Refusal(KEY_CHANGED)

    meter = _Meter(attempt, count, check_unchanged)
    if not meter.standing.filter(address=endpoint.address, model=endpoint.model).exists():
        raise Refusal(CONSENT_ENDED)
    # "Try again" starts a job without asking `start_metered`.
    if llm_jobs(attempt.project).filter(status=Job.Status.RUNNING).exclude(pk=attempt.job.pk):
        raise Refusal(ONE_AT_A_TIME)
    return send_all(server_of(endpoint), prompts, keep, meter)


class _Meter:
    """A request is charged before it leaves, so the cap also holds through a crash."""

    def __init__(self, attempt: Attempt, count: int, before_each: Callable[[], None]) -> None:
        self.attempt, self.count, self.before_each = attempt, count, before_each
        self.consent = attempt.project.llm_consents.filter(pk=attempt.arguments["consent"])
        self.standing = self.consent.filter(ended_at=None)
        self.checked_at = -REPORT_EVERY_SECONDS
        self.sharing = 1

    def reserve(self, tokens: int) -> bool:
        if not self.attempt.job.this_attempt().exists():
            raise Stopped
        self.before_each()
        fitting = self.standing.filter(spent__lte=F("cap") - tokens)
        if fitting.update(spent=F("spent") + tokens, assumed=F("assumed") + tokens):
            return True
        if not self.standing.exists():
            raise Refusal(CONSENT_ENDED)
        return False

    def settle(self, reserved: int, used: int | None) -> None:
        if used is not None:
            self.consent.update(spent=F("spent") - reserved + used, assumed=F("assumed") - reserved)

    def check(self, tally: Tally) -> int:
        if monotonic() - self.checked_at >= REPORT_EVERY_SECONDS:
            self.checked_at = monotonic()
            message = f"{tally.done:,} of {self.count:,} requests, {tally.tokens:,} tokens"
            waiting = ". Waiting for the server" if tally.is_paused else ""
            self.attempt.report(min(tally.done / max(self.count, 1), 1), message + waiting)
            self.sharing = Job.objects.filter(lane=Lane.LLM, status=Job.Status.RUNNING).count()
        return max(self.sharing, 1)
