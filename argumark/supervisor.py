"""Keeps the web process and the workers running, and stops them when it ends."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from django.conf import settings
from filelock import AcquireReturnProxy, FileLock, Timeout

from annotation.common.errors import Refusal

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1
ASK_SECONDS = 2.0
GRACE_SECONDS = 8
MAX_PAUSE_SECONDS = 30
# A child that ran this long was healthy, so it is replaced at once.
HEALTHY_SECONDS = 10
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(eq=False)
class Child:
    name: str
    arguments: Sequence[str]
    inherited_files: Sequence[int] = ()
    process: subprocess.Popen[bytes] = field(init=False)
    started_at: float = 0.0
    restart_at: float | None = None
    pause: float = 0.0

    def start(self) -> None:
        self.process = subprocess.Popen(
            # -P: a folder called `skill` in the working directory is not imported.
            [sys.executable, "-P", "-m", "argumark", *self.arguments, "--supervised"],
            stdin=subprocess.PIPE,  # closes however the supervisor ends: see `end_with_supervisor`
            stdout=sys.stderr,
            pass_fds=self.inherited_files,
            process_group=0,  # Ctrl-C reaches the supervisor alone, which stops each child once
        )
        self.started_at, self.restart_at = time.monotonic(), None

    def plan_restart(self) -> None:
        now = time.monotonic()
        was_healthy = now - self.started_at > HEALTHY_SECONDS
        self.pause = 0 if was_healthy else min(self.pause * 2 or 0.5, MAX_PAUSE_SECONDS)
        self.restart_at = now + self.pause


class Supervisor:
    def __init__(
        self,
        children: Sequence[Child],
        on_death: Callable[[int], None],
        later: Sequence[tuple[Child, Callable[[], bool]]] = (),
    ) -> None:
        """Each of `later` is started once its function says that it is needed."""
        self.children = list(children)
        self.later = list(later)
        self.asked_at = -ASK_SECONDS
        self.on_death = on_death
        self.is_stopping = False

    def run(self, is_ready: Callable[[], bool], on_ready: Callable[[], None]) -> None:
        """Start the children and keep them running until a signal says to stop."""
        for number in STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._ask_to_stop)
        for child in self.children:
            child.start()
        try:
            self._wait_until(is_ready)
            if not self.is_stopping:
                on_ready()
            while not self.is_stopping:
                self._replace_dead()
                self._start_needed()
                time.sleep(POLL_SECONDS)
        finally:
            self._stop_children()

    def _ask_to_stop(self, *_: object) -> None:
        self.is_stopping = True

    def _wait_until(self, is_ready: Callable[[], bool]) -> None:
        while not self.is_stopping and not is_ready():
            for child in self.children:
                if (child.process.poll() or 0) > 0:
                    raise Refusal(f"The {child.name} could not start. Its reason is above.")
            self._replace_dead()
            time.sleep(POLL_SECONDS)

    def _start_needed(self) -> None:
        if time.monotonic() - self.asked_at < ASK_SECONDS:
            return
        for child, is_needed in self.later:
            if child not in self.children and is_needed():
                child.start()
                self.children.append(child)
        self.asked_at = time.monotonic()

    def _replace_dead(self) -> None:
        for child in self.children:
            if child.restart_at is not None:
                if time.monotonic() >= child.restart_at:
                    child.start()
            elif (status := child.process.poll()) is not None:
                log.warning("The %s ended with status %s. Starting another.", child.name, status)
                child.plan_restart()
                self.on_death(child.process.pid)

    def _stop_children(self) -> None:
        for child in self.children:
            child.process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in self.children:
            try:
                child.process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                child.process.kill()
                child.process.wait()


def sole_use_of_home(advice: str = "Stop it first.") -> AcquireReturnProxy:
    try:
        return FileLock(settings.ARGUMARK_HOME / "serve.lock").acquire(blocking=False)
    except Timeout:
        home = settings.ARGUMARK_HOME
        raise Refusal(f"Argumark is already running on {home}. {advice}") from None


def end_with_supervisor() -> None:
    """In a child: stop when the supervisor is gone, even if it was killed outright."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
