"""Label Studio Community on its defaults, doing the same job through the calls its pages make."""

import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

from benchmarks.site import measuring
from benchmarks.site.measuring import Cost, Waits, measured, note
from tests.live_site import PASSWORD, free_port, wait_for
from tests.visitor import Visitor

# One yes/no question, where a no is a bare Submit: the least that its page can be asked to do.
INTERFACE = """<View>
  <Text name="text" value="$text"/>
  <Choices name="normative" toName="text"><Choice value="yes"/></Choices>
</View>"""
# On a connection that is kept open, its server's replies each stall for a delayed TCP ACK.
ONE_USE = {"Connection": "close"}
NO_TELEMETRY = {
    "COLLECT_ANALYTICS": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
}


@dataclass
class Figures:
    importing: Cost
    save_and_next: Waits
    key_to_next: Waits
    exporting: Cost | None = None


class LabelStudio:
    """Sets up one account, and then starts each size from a copy of that empty site."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder, self.port = program.absolute(), folder, free_port()
        self.user = Visitor(f"http://127.0.0.1:{self.port}", timeout=3600, headers=ONE_USE)
        self.secret = secrets.token_hex()
        folder.mkdir()
        with self.running(folder / "empty"):
            self.user.submit("/user/signup/", email="owner@example.org", password=PASSWORD)
            self.version = self.user.get("/api/version/").json()["release"]

    @contextmanager
    def running(self, data: Path) -> Iterator[list[int]]:
        environment = NO_TELEMETRY | {
            "HOME": str(self.folder),
            "LABEL_STUDIO_BASE_DATA_DIR": str(data),
            "PATH": os.environ["PATH"],
            "SECRET_KEY": self.secret,
        }
        address = ["--internal-host", "127.0.0.1", "--port", str(self.port)]
        with (self.folder / "log").open("ab") as log:
            server = subprocess.Popen(
                [self.program, "start", "--no-browser", *address],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            wait_for(lambda: self._answers(server), "Label Studio", seconds=900)
            yield [server.pid]
        finally:
            server.kill()
            server.wait()

    def _answers(self, server: subprocess.Popen[bytes]) -> bool:
        if server.poll() is not None:
            raise RuntimeError((self.folder / "log").read_text()[-2000:])
        try:
            return self.user.get("/health/").is_success
        except httpx2.TransportError:
            return False

    def measure(
        self, corpus: Path, size: int, answers: int, pause_ms: int, export: bool
    ) -> Figures:
        data = shutil.copytree(self.folder / "empty", self.folder / str(size))
        with self.running(data) as server:
            project, importing = self._import(corpus, size, server)
            note("Label Studio: labelling")
            figures = Figures(
                importing,
                measuring.time_each(lambda: self._next_and_save(project), answers, server),
                self._time_keys(project, answers, pause_ms),
            )
        if export:
            note("Label Studio: export")
            with self.running(data) as server:
                figures.exporting = self._export(project, size, server)
        shutil.rmtree(data)
        return figures

    def _import(self, corpus: Path, size: int, server: list[int]) -> tuple[int, Cost]:
        settings = {"title": "Propositions", "label_config": INTERFACE}
        project = self._post("/api/projects/", json=settings)["id"]
        note("Label Studio: import")
        with measured(server) as cost, corpus.open("rb") as file:
            reply = self._post(f"/api/projects/{project}/import", files={"file": file})
        assert reply["task_count"] == size, reply
        return project, cost

    def _post(self, address: str, **body: object) -> dict:
        return self.user.post(address, **body).raise_for_status().json()

    def _next_and_save(self, project: int) -> None:
        task = self._post(f"/api/dm/actions?id=next_task&project={project}", json={})["id"]
        answer = {"result": [], "lead_time": 1.0}
        self._post(f"/api/tasks/{task}/annotations?project={project}", json=answer)

    def _time_keys(self, project: int, answers: int, pause_ms: int) -> Waits:
        with measuring.signed_in_page(str(self.user.base_url), dict(self.user.cookies)) as page:
            # Asking for these tips would make its server fetch them from the internet.
            devtools = page.context.new_cdp_session(page)
            devtools.send("Network.enable")
            devtools.send("Network.setBlockedURLs", {"urls": ["*heidi-tips*"]})
            page.goto(f"/projects/{project}/data?labeling=1", timeout=120_000)
            text = ".lsf-htx-richtext"
            return measuring.time_keys(page, "Control+Enter", text, answers, pause_ms)

    def _export(self, project: int, size: int, server: list[int]) -> Cost:
        """Only the tasks that were timed above have a label, which makes its export lighter."""
        address = f"/api/projects/{project}/export?exportType=JSON&download_all_tasks=true"
        with measured(server) as cost:
            reply = self.user.get(address).raise_for_status()
        assert len(reply.json()) == size
        return cost
