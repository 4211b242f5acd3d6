"""Sending many prompts side by side, within a budget and the server's limits.

Threads only wait for the server. All else, the meter and `keep` too, runs in the caller's thread.
"""

import math
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any, Protocol, TypeVar

from annotation.common.errors import Refusal
from mlworker.llm.exchange.records import Failure, Prompt, Reply, Server

TRIES = 3
BUSY_TRIES = 10
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60
LONGEST_RETRY_AFTER = 3600
# So many prompts in a row with no usable reply end the work.
BAD_IN_A_ROW = 10
POLL_SECONDS = 0.25
# A process that was told to end has little more than this.
EXIT_SECONDS = 5

Subject = TypeVar("Subject")


class CapReached(Refusal):
    pass


class Meter(Protocol):
    def reserve(self, tokens: int) -> bool:
        """Charge them, unless that would pass the cap. Called just before each request."""

    def settle(self, reserved: int, used: int | None) -> None:
        """Correct the charge. With no count of what was used, it stays."""

    def check(self, tally: "Tally") -> int:
        """Called often, and raises to stop the work. Says how many jobs share the server."""


@dataclass
class Tally:
    usable: int = 0
    unusable: int = 0
    # These had no reply after every try, so they can be sent again.
    failed: int = 0
    tokens: int = 0
    # Why the last of those had none.
    last_problem: str = ""
    is_paused: bool = False

    @property
    def done(self) -> int:
        return self.usable + self.unusable + self.failed


@dataclass(eq=False)
class _Request:
    subject: Any
    prompt: Prompt
    failures: int = 0
    reserved: int = 0
    deadline: float = 0.0


def send_all(
    server: Server,
    prompts: Iterable[tuple[Subject, Prompt]],
    keep: Callable[[Subject, Reply], str],
    meter: Meter,
) -> Tally:
    """`keep` stores each reply, and returns why it was of no use, or else an empty string.

    Whatever stops the work, the replies that are on their way are still kept: they are paid for.
    """
    from mlworker.llm.exchange.client import Client

    with closing(Client(server)) as client:
        sender = _Sender(server, client.send, keep, meter)
        try:
            sender.run(_Request(*each) for each in prompts)
        except BaseException as stop:
            is_exit = isinstance(stop, SystemExit | KeyboardInterrupt)
            sender.drain(EXIT_SECONDS if is_exit else math.inf)
            raise
        return sender.tally


class _Sender:
    def __init__(
        self,
        server: Server,
        send: Callable[[Prompt], Reply | Failure],
        keep: Callable[[Any, Reply], str],
        meter: Meter,
    ) -> None:
        self.server, self.send, self.keep, self.meter = server, send, keep, meter
        self.tally = Tally()
        self.waiting: deque[_Request] = deque()
        self.flying: set[_Request] = set()
        self.landed: queue.SimpleQueue[tuple[_Request, Reply | Failure]] = queue.SimpleQueue()
        # One at a time until the server has replied: a wrong key then costs one request.
        self.width = 1
        self.next_at = self.paused_until = 0.0
        self.bad_in_a_row = self.busy_in_a_row = 0
        # The most by which the server has counted more than a prompt's `most_tokens`.
        self.excess = 0
        self.ending = ""

    def run(self, requests: Iterable[_Request]) -> None:
        source = iter(requests)
        while not self.ending:
            if not self.waiting and (request := next(source, None)):
                self.waiting.append(request)
            if not (self.waiting or self.flying):
                return
            self.tally.is_paused = self.paused_until > monotonic()
            sharing = self.meter.check(self.tally)
            pause = max(self.next_at, self.paused_until) - monotonic()
            has_room = self.waiting and len(self.flying) < self.width
            if has_room and pause <= 0 and self.landed.empty() and self._launch(sharing):
                continue
            self._collect(min(pause, POLL_SECONDS) if has_room and pause > 0 else POLL_SECONDS)
        raise Refusal(self.ending)

    def drain(self, seconds: float) -> None:
        until = monotonic() + seconds
        while self.flying and monotonic() < until:
            self._collect(POLL_SECONDS)

    def _launch(self, sharing: int) -> bool:
        request = self.waiting[0]
        request.reserved = request.prompt.most_tokens + self.excess
        if not self.meter.reserve(request.reserved):
            if self.flying:  # they will give some back
                return False
            raise CapReached(
                f"The cap of tokens is reached: the next request could take {request.reserved:,}. "
                "Raise the cap and try again. What was paid for is kept."
            )
        # The client's own time-out starts again with every byte that trickles in.
        request.deadline = monotonic() + 2 * self.server.timeout_seconds
        if self.server.requests_per_minute:
            self.next_at = monotonic() + sharing * 60 / self.server.requests_per_minute
        threading.Thread(
            target=lambda: self.landed.put((request, self.send(request.prompt))), daemon=True
        ).start()
        self.flying.add(self.waiting.popleft())
        return True

    def _collect(self, seconds: float) -> None:
        with suppress(queue.Empty):
            self._land(*self.landed.get(timeout=seconds))
        if self.landed.empty():
            for late in [each for each in self.flying if each.deadline < monotonic()]:
                self._land(late, Failure("The server did not answer in time.", may_be_paid=True))

    def _land(self, request: _Request, outcome: Reply | Failure) -> None:
        if request not in self.flying:  # it was given up
            return
        self.flying.remove(request)
        if isinstance(outcome, Failure):
            self._settle(request, None if outcome.may_be_paid else 0)
            self._fail(request, outcome)
            return
        problem = self.keep(request.subject, outcome)
        self._settle(request, outcome.used)
        self.width, self.busy_in_a_row = min(self.width * 2, self.server.side_by_side), 0
        if problem:
            self.tally.unusable += 1
            self._count_bad(problem)
        else:
            self.tally.usable += 1
            self.bad_in_a_row = 0

    def _settle(self, request: _Request, used: int | None) -> None:
        self.meter.settle(request.reserved, used)
        self.tally.tokens += request.reserved if used is None else used
        self.excess = max(self.excess, (used or 0) - request.prompt.most_tokens)

    def _fail(self, request: _Request, failure: Failure) -> None:
        failures = request.failures
        if failure.is_final:
            self.ending = failure.why
        elif failure.is_busy:
            self._slow_down(failure)
        elif not failure.is_mended:
            failures += 1
            self._pause(FIRST_PAUSE_SECONDS * failures)
        if failures < TRIES:
            self.waiting.appendleft(_Request(request.subject, request.prompt, failures))
            return
        self.tally.failed += 1
        self.tally.last_problem = failure.why
        self._count_bad(failure.why)
        if self.tally.failed == self.tally.done >= TRIES:
            self.ending = failure.why  # it has never answered

    def _slow_down(self, failure: Failure) -> None:
        # Requests that were sent together are turned away together, which counts once.
        self.busy_in_a_row += self.paused_until <= monotonic()
        self.width = max(self.width // 2, 1)
        doubled = FIRST_PAUSE_SECONDS * 2 ** (self.busy_in_a_row - 1)
        seconds = failure.retry_after or min(doubled, LONGEST_PAUSE_SECONDS)
        if seconds > LONGEST_RETRY_AFTER:
            self.ending = "The server asks for a pause of over an hour. Try again later."
        elif self.busy_in_a_row > BUSY_TRIES:
            self.ending = f"The server stays busy. Try again later. {failure.why}"
        self._pause(seconds)

    def _pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, monotonic() + seconds)

    def _count_bad(self, problem: str) -> None:
        self.bad_in_a_row += 1
        if self.bad_in_a_row >= BAD_IN_A_ROW:
            self.ending = self.ending or (
                f"Stopped, because {BAD_IN_A_ROW} requests in a row brought no usable reply. "
                f"The last: {problem}"
            )
