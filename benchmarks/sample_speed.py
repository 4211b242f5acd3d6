"""How long drawing and estimating take in a large project that is already scored.

python -m benchmarks.sample_speed FOLDER [--propositions N] [--home FOLDER]

FOLDER is as for `analyses_pages`. The first copy of its propositions keeps its labels, and trains
the linear model. The other copies have none, until the sample's come by import.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.analyses_pages import repeated
from benchmarks.scratch_site import scratch_site

SIZE = 400
PAGES = (
    "",
    "machine/finish/",
    "analyses/estimates/",
    "analyses/estimates/?by=speaker",
    "analyses/estimates/?by=speaker&download=all.csv",
    "analyses/estimates/sample/?by=speaker",
)


def trained_project(records: list[Any]) -> Any:
    from annotation.accounts.models import User
    from annotation.importing.actions.imports import add_records
    from annotation.jobs.runner import run_to_end
    from annotation.projects.actions.projects import create_project
    from mlworker.actions.training import start_training

    project = create_project("large", User.objects.create_user("admin"))
    bare = (it._replace(links=(), labels=it.labels * it.id.startswith("0-")) for it in records)
    add_records(project, bare, "corpus")
    run_to_end(start_training(project, "linear", score=False))
    return project


def timed(what: str, work: Callable[[], object]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    print(f"| {what} | {time.process_time() - cpu:.2f} | {time.perf_counter() - wall:.2f} |")


def measure(folder: Path, size: int) -> None:
    from django.test import Client

    from annotation.analyses.queries.estimates import estimates_of
    from annotation.analyses.queries.groupings import grouping_of
    from annotation.analyses.queries.samples import drawn_items
    from annotation.importing.actions.imports import add_records
    from annotation.jobs.runner import run_to_end
    from annotation.projects.queries import find_project
    from mlworker.actions.sampling import start_draw, start_scoring_corpus

    records = list(islice(repeated(folder), size))
    project = find_project("large") or trained_project(records)
    run_to_end(start_scoring_corpus(project))
    print("| seconds | CPU | wall |\n|---|---|---|")
    timed("the machine's own shares", lambda: estimates_of(project))
    timed(f"draw {SIZE} for each question", lambda: run_to_end(start_draw(project, SIZE)))
    drawn = {(each.id, each.type) for each in drawn_items(project)}
    answers = (
        it._replace(links=(), labels=tuple(e for e in it.labels if (it.id, e.type) in drawn))
        for it in records
    )
    add_records(project, (each for each in answers if each.labels), "answers")
    timed("estimates, first time", lambda: estimates_of(project))
    timed("estimates", lambda: estimates_of(project))
    for column in ("corpus", "speaker"):
        grouping = grouping_of(project, column)
        timed(f"estimates by {column}", lambda it=grouping: estimates_of(project, it))  # type: ignore[misc]
    client = Client(HTTP_HOST="localhost")
    client.force_login(project.members.exclude(user=None).get().user)
    for page in PAGES:
        address = f"/p/{project.slug}/{page}"
        assert client.get(address).status_code == 200
        timed(f"the page /{page}", partial(client.get, address))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--propositions", type=int, default=200_000)
    parser.add_argument("--home", help="keep the project here, to draw again")
    options = parser.parse_args()
    with scratch_site(options.home):
        measure(options.folder, options.propositions)


if __name__ == "__main__":
    main()
