"""The real site, in processes of its own, on a temporary data folder."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ARGUMARK = (sys.executable, "-P", "-m", "argumark")
PASSWORD = "a test password"
PATIENCE_SECONDS = 240


def wait_for(condition, what="the condition", seconds=PATIENCE_SECONDS):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}")
        time.sleep(0.1)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class LiveSite:
    """`start()` runs `argumark serve` on SQLite, unless the environment given says otherwise."""

    def __init__(self, folder, command=ARGUMARK, **environment):
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.command = list(command)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.first_admin_link = None
        self.processes = []
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("ARGUMARK_", "DJANGO_", "DATABASE_URL", "REDIS_URL"))
        }
        self.environment = inherited | {"ARGUMARK_HOME": str(self.home)} | environment
        self.folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.stop()
        if kind is not None:
            print(self.log(), file=sys.stderr)

    def start(self, command="serve"):
        """Start `serve`, or `web` for a site with no workers. Returns the process."""
        printed_before = len(self.log())
        process = self.spawn(command, "--port", self.port)

        def greeting():
            assert process.poll() is None, self.log()
            printed = self.log()[printed_before:]
            return "Argumark is at" in printed and printed

        link = re.search(r"http\S+/first-admin/\S+", wait_for(greeting, "the site to start"))
        self.first_admin_link = link and link[0]
        return process

    def spawn(self, *arguments):
        """Start a command that keeps running, such as `worker`."""
        with (self.folder / "site.log").open("ab") as log:
            process = subprocess.Popen(
                [*self.command, *map(str, arguments)],
                env=self.environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process

    def run(self, *arguments, stdin="", check=True):
        """Run a command to its end on this site's data."""
        result = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.environment,
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert not check or result.returncode == 0, result.stderr
        return result

    def python(self, code):
        """Run code with the models imported, and return what it prints."""
        return self.run("shell", "--verbosity=0", "--command", code).stdout.strip()

    def stop(self):
        for process in self.processes:
            process.send_signal(signal.SIGTERM)
        for process in self.processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()
            process.wait()
        self.processes.clear()

    def log(self):
        path = self.folder / "site.log"
        return path.read_text(errors="replace") if path.exists() else ""
