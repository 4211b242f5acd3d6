"""Argumark, as `argumark serve` runs it, measured from outside over HTTP."""

import json
import shutil
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.site import measuring
from benchmarks.site.measuring import Cost, Waits, measured, note
from tests.crawling import crawl
from tests.live_site import LiveSite, wait_for
from tests.live_study import CUES, NO_RATE_LIMIT, LiveStudy
from tests.visitor import Visitor

ROOT = Path(__file__).parents[2]
HOUR = 3600
# A study's training and eval sets at their default caps.
LABELLED_IN_STAGE_ONE = 1900
# Covers about half, so that even the smallest corpus leaves enough to annotate.
K_FOR_MADE_UP_SCORES = 0.0001
PAGE_REPEATS = 3
# Filters and far pages, which no link leads to.
TYPED_ADDRESSES = (
    "propositions/?status=disputed",
    "propositions/?speaker=nobody",
    "propositions/?search=taxes",
    "propositions/?search=nowhere+to+be+found",
    "propositions/?before=999999999",
    "propositions/?type=desire&status=yes",
)


@dataclass
class PageTime:
    address: str
    state: str
    first_ms: float
    again_ms: float
    cpu_ms: float


@dataclass
class Figures:
    size: int
    costs: dict[str, Cost] = field(default_factory=dict)
    save_and_next: Waits = field(default_factory=Waits)
    queries: list[int] = field(default_factory=list)
    key_to_next: Waits = field(default_factory=Waits)
    pages: list[PageTime] = field(default_factory=list)


@dataclass
class Product:
    folder: Path
    source: Path
    # The share of heldout that simulated annotators have answered when pages are timed.
    answered: float
    # Saves the model's own time, where that is not being measured.
    makes_up_scores: bool
    # The settings that give each new site its database and broker.
    servers: Callable[[], dict[str, str]] = dict

    def measure(self, size: int, answers: int, keys: int = 0, pause_ms: int = 0) -> Figures:
        """Two sites in turn: one with every label imported, and one with a study under way."""
        figures = Figures(size)
        with self._site() as (study, server):
            self._import_and_export(study, server, figures)
            figures.pages += _time_pages(study, server, "all labels imported")
        with self._site() as (study, server):
            self._reach_stage_two(study, server, figures)
            _time_answers(study, server, figures, answers)
            if keys:
                figures.key_to_next = _time_keys(study, keys, pause_ms)
            figures.pages += _time_pages(study, server, "study under way")
        return figures

    def labelled_corpus(self, size: int) -> Path:
        return measuring.write_corpus(self.source, self.folder / "labelled.csv", size, size)

    @contextmanager
    def _site(self) -> Iterator[tuple[LiveStudy, list[int]]]:
        settings = {"PYTHONPATH": str(ROOT), **NO_RATE_LIMIT, **self.servers()}
        with LiveSite(self.folder / "argumark", **settings) as site:
            server = site.start()
            study = LiveStudy(site, annotators=4)
            for visitor in (study.api, study.admin):
                visitor.timeout = HOUR
            wait_for(lambda: all(study.admin.get("/healthz").json()["workers"].values()))
            yield study, [server.pid]
        shutil.rmtree(site.folder)

    def _import_and_export(self, study: LiveStudy, server: list[int], figures: Figures) -> None:
        corpus, exported = self.labelled_corpus(figures.size), self.folder / "export.jsonl"
        note("Argumark: import")
        with measured(server) as figures.costs["import"]:
            result = study.result(study.start_import(corpus), HOUR)
        assert (result["added"], result["labels"]) == (figures.size, 4 * figures.size), result
        note("Argumark: export")
        with measured(server) as figures.costs["export"]:
            study.export(exported)
        with exported.open() as lines:
            labelled = sum(set(json.loads(line)["labels"].values()) != {None} for line in lines)
        assert labelled == figures.size
        exported.unlink()

    def _reach_stage_two(self, study: LiveStudy, server: list[int], figures: Figures) -> None:
        labelled = min(LABELLED_IN_STAGE_ONE, figures.size // 2)
        corpus = measuring.write_corpus(
            self.source, self.folder / "study.csv", figures.size, labelled
        )
        note("Argumark: training, scoring and routing")
        study.result(study.start_import(corpus), HOUR)
        with measured(server) as figures.costs["split"]:
            study.post("split/")
        routing: dict[str, object] = {}
        if self.makes_up_scores:
            trained = study.site.run("train", study.slug, "--model=linear", "--no-score", "--json")
            run = json.loads(trained.stdout)["run"]
            _inside(study, f"make_up_scores({run})")
            routing["choices"] = [{"type": key, "k": K_FOR_MADE_UP_SCORES} for key in CUES]
        else:
            with measured(server) as figures.costs["train `linear` and score"]:
                run = study.result(study.post("runs/", model="linear"), 2 * HOUR)["run"]
        with measured(server) as figures.costs["route"]:
            study.result(study.post("routings/", run=run, **routing), HOUR)
        note("Argumark: simulated annotators")
        _inside(study, f"answer_share({self.answered})")


def _inside(study: LiveStudy, call: str) -> str:
    return study.site.python(f"from benchmarks.site import inside; inside.{call}")


def _answering(study: LiveStudy) -> Callable[[], None]:
    annotator = study.annotators[1]
    annotator.wanted["queue"] = "annotate"

    def answer() -> None:
        assert annotator.answer(), "The queue ran out: ask for fewer answers."

    return answer


def _time_answers(study: LiveStudy, server: list[int], figures: Figures, answers: int) -> None:
    note("Argumark: labelling")
    figures.save_and_next = measuring.time_each(_answering(study), answers, server)
    figures.queries = json.loads(_inside(study, "count_queries(20)"))


def _time_keys(study: LiveStudy, keys: int, pause_ms: int) -> Waits:
    cookies = dict(study.annotators[2].browser.cookies)
    with measuring.signed_in_page(study.site.url, cookies) as page:
        page.goto(f"/p/{study.slug}/work/annotate/?queue=annotate&type=normative")
        waits = measuring.time_keys(page, "n", "#text", keys, pause_ms)
        page.locator("#save-state[data-state=saved]").wait_for(state="attached")
    return waits


def _time_pages(study: LiveStudy, server: list[int], state: str) -> list[PageTime]:
    note("Argumark: pages")
    home, times = f"/p/{study.slug}/", []

    def load(visitor: Visitor, address: str) -> str | None:
        with measured(server) as first:
            page = visitor.html_at(address)
        if page is not None:
            # A page may leave its counting to a job, which must not slow the pages after it.
            wait_for(lambda: not any(job["is_active"] for job in study.get("jobs/")["results"]))
            again = measuring.time_each(lambda: visitor.page(address), PAGE_REPEATS, server, 0)
            short, median = address.removeprefix(home[:-1]), statistics.median(again.milliseconds)
            times.append(PageTime(short, state, 1000 * first.seconds, median, again.cpu_ms_each))
        return page

    typed = [home + each for each in TYPED_ADDRESSES]
    for visitor, starts in ((study.admin, [home, *typed]), (study.annotators[3].browser, [home])):
        list(crawl(lambda address, visitor=visitor: load(visitor, address), starts))
    return times


def slowest_pages(figures: Figures, count: int = 10) -> str:
    def slowest(page: PageTime) -> float:
        return max(page.first_ms, page.again_ms)

    rows = [
        [f"`{p.address}`", p.state, *(f"{ms:,.0f}" for ms in (p.first_ms, p.again_ms, p.cpu_ms))]
        for p in sorted(figures.pages, key=slowest, reverse=True)[:count]
    ]
    header = ["page", "project", "first visit, ms", "later visits, ms", "CPU of later visits, ms"]
    return measuring.table(header, rows)
