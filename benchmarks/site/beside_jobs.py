"""What people feel of a large import and of Apply k while they label. Prints Markdown.

    python -m benchmarks.site.beside_jobs CORPUS.csv

Scripted annotators label in the job's project and in another, and /healthz is asked, first on an
idle site and then for as long as each job runs.
"""

import argparse
import json
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.site.crowd import POSTGRESQL_HELP, Crowd, check_stored, new_site
from benchmarks.site.measuring import Waits, hardware, note, table, write_corpus
from benchmarks.site.product import HOUR, K_FOR_MADE_UP_SCORES
from tests.live_site import LiveSite
from tests.live_study import CUES, LiveStudy
from tests.live_study import write_corpus as write_made_up_corpus
from tests.visitor import Visitor

PEOPLE, OTHER_PEOPLE = 50, 10
WARM_UP_SECONDS, IDLE_SECONDS = 15, 30
HEALTH_EVERY_SECONDS = 0.2
# Stage 1 has labels to train on, and enough without to keep everyone busy.
LABELLED, TO_LABEL = 600, 5000


@dataclass
class Phase:
    name: str
    seconds: float
    waits: dict[str, Waits]


@contextmanager
def monitoring(url: str) -> Iterator[Waits]:
    waits, stop = Waits(), threading.Event()

    def ask() -> None:
        with Visitor(url) as monitor:
            while not stop.wait(HEALTH_EVERY_SECONDS):
                asked = time.perf_counter()
                monitor.get("/healthz").raise_for_status()
                waits.milliseconds.append(1000 * (time.perf_counter() - asked))

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        try:
            yield waits
        finally:
            stop.set()
    asking.result()


def watch(name: str, work: Callable[[], object], own: Crowd, other: Crowd, url: str) -> Phase:
    note(name)
    with own.labelling() as ours, other.labelling() as theirs, monitoring(url) as health:
        started = time.perf_counter()
        work()
        seconds = time.perf_counter() - started
    waits = {"answer, same project": ours, "answer, other project": theirs, "`/healthz`": health}
    return Phase(name, seconds, waits)


def reach_stage_one(study: LiveStudy) -> int:
    """Returns a run that was trained on the labels."""
    size = LABELLED + TO_LABEL
    corpus = write_made_up_corpus(study.site.folder / "first.csv", size, LABELLED)
    corpus.write_text(corpus.read_text().replace("\np", "\nfirst"))  # ids of its own
    study.result(study.start_import(corpus))
    study.post("split/", training_share=1, eval_share=0, training_cap=size, overlap=1)
    trained = study.site.run("train", study.slug, "--model=linear", "--no-score", "--json")
    return int(json.loads(trained.stdout)["run"])


def measure(site: LiveSite, corpus: Path, applies_k: bool) -> list[Phase]:
    site.start()
    study = LiveStudy(site, PEOPLE)
    run = reach_stage_one(study)
    neighbour = LiveStudy(site, OTHER_PEOPLE, "other")
    neighbour.open_training(TO_LABEL)
    crowds = Crowd(study.annotators), Crowd(neighbour.annotators)
    study.api.timeout = HOUR

    def importing() -> None:
        study.result(study.start_import(corpus), HOUR)

    def applying_k() -> None:
        choices = [{"type": key, "k": K_FOR_MADE_UP_SCORES} for key in CUES]
        study.result(study.post("routings/", run=run, choices=choices), HOUR)

    # Each thread's first request opens its connection, which would flatter every ratio.
    watch("warm-up", lambda: time.sleep(WARM_UP_SECONDS), *crowds, site.url)
    phases = [
        watch("idle", lambda: time.sleep(IDLE_SECONDS), *crowds, site.url),
        watch("import", importing, *crowds, site.url),
    ]
    if applies_k:
        site.python(f"from benchmarks.site import inside; inside.make_up_scores({run})")
        phases.append(watch("Apply k", applying_k, *crowds, site.url))
    check_stored(study, crowds[0])
    check_stored(neighbour, crowds[1])
    return phases


def report(phases: list[Phase]) -> str:
    rows = [
        [f"{phase.name}, {phase.seconds:,.0f} s", what, f"{len(it.milliseconds):,}"]
        + [f"{each:,.0f}" for each in (it.median, it.p95, max(it.milliseconds))]
        + [f"{it.p95 / phases[0].waits[what].p95:.1f}"]
        for phase in phases
        for what, it in phase.waits.items()
    ]
    return table(["during", "request", "n", "median ms", "p95 ms", "most ms", "p95 / idle"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="the published US2016 corpus")
    parser.add_argument("--size", type=int, default=200_000)
    parser.add_argument("--labels", action="store_true", help="import them too; no Apply k")
    parser.add_argument("--postgresql", action="store_true", help=POSTGRESQL_HELP)
    options = parser.parse_args()
    with new_site(options.postgresql) as site:
        labelled = options.size if options.labels else 0
        corpus = write_corpus(options.corpus, site.folder / "large.csv", options.size, labelled)
        phases = measure(site, corpus, applies_k=not options.labels)
    print(f"On {hardware()}. No answer was lost or stored twice.\n\n{report(phases)}")


if __name__ == "__main__":
    main()
