"""Many people labelling at once, on the site as `argumark serve` runs it. Prints Markdown.

    python -m benchmarks.site.crowd

Scripted annotators send what the annotate page sends, each about every three seconds.
"""

import argparse
import json
import random
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.site.measuring import Waits, hardware, measured, table
from tests.live_site import PATIENCE_SECONDS, LiveSite
from tests.live_study import NO_RATE_LIMIT, Annotator, LiveStudy
from tests.servers import PostgreSQL, Redis

ROOT = Path(__file__).parents[2]
PAUSE_SECONDS = 3
# The page is given more work at every eighth answer, which costs more than the other seven.
ANSWERS_TO_A_TOP_UP = 8
POSTGRESQL_HELP = "start PostgreSQL and Redis, on their defaults"


class Person:
    """An annotator on a bare connection, which leaves the cores to the site."""

    def __init__(self, annotator: Annotator) -> None:
        self.annotator, browser = annotator, annotator.browser
        self.connection = HTTPConnection(
            browser.base_url.host, browser.base_url.port, timeout=PATIENCE_SECONDS
        )
        self.headers = {
            "Content-Type": "application/json",
            "Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items()),
            "X-CSRFToken": browser.cookies["csrftoken"],
        }

    def start(self, answered: int) -> None:
        """Open the page, as someone who is this many answers into their work."""
        self.sync([], is_start=True)
        entries = []
        for _ in range(answered):
            entries.append(self.annotator.entry())
            del self.annotator.cards[0]
        self.sync(entries)
        self.connection.close()

    def sync(self, entries: list[dict], **more: bool) -> None:
        body = json.dumps({"entries": entries, "next": self.annotator.wanted | more})
        self.connection.request("POST", self.annotator.address, body.encode(), self.headers)
        response = self.connection.getresponse()
        content = response.read()
        assert response.status == 200, (response.status, content[:300])
        reply = json.loads(content)
        assert not reply["refused"], reply["refused"]
        assert reply["cards"], "The queue ran out: use a larger corpus."
        self.annotator.cards = reply["cards"]
        self.annotator.acknowledged += [entry["token"] for entry in entries]

    def label(self, waits: Waits, stop: threading.Event, chance: random.Random) -> None:
        """The page shows the next item at once, so a slow reply does not slow the person."""
        due = time.perf_counter() + chance.uniform(0, PAUSE_SECONDS)
        with closing(self.connection):
            while not stop.wait(max(due - time.perf_counter(), 0)):
                started = time.perf_counter()
                self.sync([self.annotator.entry()])
                waits.milliseconds.append(1000 * (time.perf_counter() - started))
                due += PAUSE_SECONDS * chance.uniform(0.5, 1.5)


class Crowd:
    """Each works on the queue and questions in their `Annotator.wanted`."""

    def __init__(self, annotators: Sequence[Annotator]) -> None:
        self.people = [Person(each) for each in annotators]
        for number, person in enumerate(self.people):
            person.start(number % ANSWERS_TO_A_TOP_UP)

    @contextmanager
    def labelling(self, count: int | None = None) -> Iterator[Waits]:
        """The first `count` people, or all, answer for as long as the block runs."""
        people, waits, stop = self.people[:count], Waits(), threading.Event()
        with ThreadPoolExecutor(len(people)) as pool:
            working = [
                pool.submit(
                    person.label, waits, stop, random.Random(f"{person.annotator.address} {n}")
                )
                for n, person in enumerate(people)
            ]
            try:
                yield waits
            finally:
                stop.set()
        for each in working:
            each.result()


def check_stored(study: LiveStudy, crowd: Crowd) -> None:
    """Every answer that was acknowledged is in the database, once for each of its items."""
    code = "import json; print(json.dumps(list(Judgment.stored.values_list('token', 'item'))))"
    rows = [tuple(row) for row in json.loads(study.site.python(code)) if row[0]]
    sent = {token for person in crowd.people for token in person.annotator.acknowledged}
    assert len(rows) == len(set(rows)), "An answer was stored twice."
    assert sent <= {token for token, _ in rows}, "An answer was lost."


@contextmanager
def new_site(on_postgresql: bool) -> Iterator[LiveSite]:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="argumark-benchmark-"))
        settings = {"PYTHONPATH": str(ROOT), **NO_RATE_LIMIT}
        if on_postgresql:
            settings["DATABASE_URL"] = stack.enter_context(PostgreSQL()).new_database()
            settings["REDIS_URL"] = stack.enter_context(Redis()).url()
        yield stack.enter_context(LiveSite(folder, **settings))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--people", type=int, nargs="+", default=[50, 200])
    parser.add_argument("--seconds", type=int, default=20, help="for each number of people")
    parser.add_argument("--postgresql", action="store_true", help=POSTGRESQL_HELP)
    options = parser.parse_args()
    most, found = max(options.people), []
    with new_site(options.postgresql) as site:
        server = site.start()
        study = LiveStudy(site, annotators=most)
        study.open_training(40 * most + sum(options.people) * options.seconds // PAUSE_SECONDS)
        crowd = Crowd(study.annotators)
        for count in options.people:
            with measured([server.pid]) as cost, crowd.labelling(count) as waits:
                time.sleep(options.seconds)
            waits.cpu_ms_each = 1000 * cost.cpu_seconds / len(waits.milliseconds)
            found.append(waits)
        check_stored(study, crowd)
    print(f"On {hardware()}. No answer was lost or stored twice.\n")
    header = ["people", "answers", "median ms", "p95 ms", "CPU ms each", "p95 over the first"]
    rows = [
        [str(count), f"{len(it.milliseconds):,}"]
        + [f"{each:,.1f}" for each in (it.median, it.p95, it.cpu_ms_each, it.p95 / found[0].p95)]
        for count, it in zip(options.people, found, strict=True)
    ]
    print(table(header, rows))


if __name__ == "__main__":
    main()
