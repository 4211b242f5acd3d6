"""What both sides are measured with, so that they are measured alike."""

import csv
import os
import platform
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright

LABEL_COLUMNS = ("is_normative", "is_future", "is_desire", "is_source")
SPAN_COLUMNS = ("source", "content", "credibility")
WARM_UP = 3


@dataclass
class Cost:
    seconds: float = 0.0
    # Of all the server's processes together, and the peak of the largest one.
    cpu_seconds: float = 0.0
    peak_mb: float = 0.0


@dataclass
class Waits:
    milliseconds: list[float] = field(default_factory=list)
    cpu_ms_each: float = 0.0

    @property
    def mean(self) -> float:
        return float(np.mean(self.milliseconds))

    @property
    def median(self) -> float:
        return float(np.median(self.milliseconds))

    @property
    def p95(self) -> float:
        return float(np.percentile(self.milliseconds, 95, method="inverted_cdf"))


@contextmanager
def measured(process_ids: Sequence[int]) -> Iterator[Cost]:
    """The cost is filled in when the block ends. Peak memory is read from Linux's /proc."""
    roots = [psutil.Process(each) for each in process_ids]
    processes = [each for root in roots for each in (root, *root.children(recursive=True))]
    for process in processes:
        if process.uids().real == os.getuid():
            Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # forget earlier peaks
    cost, cpu_before, started = Cost(), _cpu_seconds(processes), time.perf_counter()
    yield cost
    cost.seconds = time.perf_counter() - started
    cost.cpu_seconds = _cpu_seconds(processes) - cpu_before
    cost.peak_mb = max(map(_peak_mb, processes))


def _cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def _peak_mb(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def time_each(
    step: Callable[[], object], times: int, process_ids: Sequence[int], warm_up: int = WARM_UP
) -> Waits:
    for _ in range(warm_up):
        step()
    waits = Waits()
    with measured(process_ids) as cost:
        for _ in range(times):
            started = time.perf_counter()
            step()
            waits.milliseconds.append(1000 * (time.perf_counter() - started))
    waits.cpu_ms_each = 1000 * cost.cpu_seconds / times
    return waits


# Resolves with the time from the next key press to the frame that shows another item.
TIME_TO_NEXT_ITEM = """(identify) => {
  const shown = () => document.querySelector(identify)?.textContent;
  const before = shown();
  window.wait = new Promise((resolve, reject) => {
    addEventListener("keydown", function pressed(key) {
      if (key.key === "Control") return;
      removeEventListener("keydown", pressed, true);
      const look = () => {
        const elapsed = () => performance.now() - key.timeStamp;
        // A task that is queued during a frame runs once that frame is painted.
        if (shown() && shown() !== before) setTimeout(() => resolve(elapsed()));
        else if (elapsed() > 60000) reject(new Error("No next item within a minute"));
        else requestAnimationFrame(look);
      };
      requestAnimationFrame(look);
    }, true);
  });
}"""


def time_keys(page: Page, key: str, text_selector: str, times: int, pause_ms: int) -> Waits:
    """Every text of the corpus differs, so a new text on screen is a new item."""
    waits = Waits()
    page.locator(text_selector).wait_for(timeout=120_000)
    for _ in range(WARM_UP + times):
        page.wait_for_timeout(pause_ms)
        page.evaluate(TIME_TO_NEXT_ITEM, text_selector)
        page.keyboard.press(key)
        waits.milliseconds.append(page.evaluate("() => window.wait"))
    del waits.milliseconds[:WARM_UP]
    return waits


@contextmanager
def signed_in_page(url: str, cookies: dict[str, str]) -> Iterator[Page]:
    """A browser that can reach loopback and nothing else."""
    flags = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        context = browser.new_context(base_url=url, service_workers="block")
        context.add_cookies([{"name": k, "value": v, "url": url} for k, v in cookies.items()])
        yield context.new_page()
        browser.close()


def write_corpus(source: Path, target: Path, size: int, labelled: int) -> Path:
    """Repeat the corpus up to `size` rows, each with an id and a text of its own.

    The first `labelled` rows keep their labels. Rows are spread so that those are a fair sample.
    """
    with source.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    rows = [rows[index] for index in np.random.default_rng(0).permutation(len(rows))]
    blank = dict.fromkeys(LABEL_COLUMNS + SPAN_COLUMNS, "")
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for number, row in enumerate(islice(cycle(rows), size)):
            own = {"propid": f"p{number}", "text": f"{row['text']} [{number}]"}
            writer.writerow(row | own | ({} if number < labelled else blank))
    return target


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) + "\n"


def hardware() -> str:
    cpu = Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0].strip(": \t")
    memory = psutil.virtual_memory().total / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {cpu or platform.machine()}, {memory:.0f} GiB of memory"


def note(message: str) -> None:
    print(time.strftime("%H:%M:%S"), message, file=sys.stderr, flush=True)
