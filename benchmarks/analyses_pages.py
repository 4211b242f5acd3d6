"""What the analyses cost on a large project, against the same pages on the published corpus.

python -m benchmarks.analyses_pages FOLDER [--propositions N] [--home FOLDER]

FOLDER holds propositions.csv and argument-maps.zip. The large project repeats their labelled
propositions, with their speakers, columns, spans and links.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from django.db import transaction

from benchmarks.scratch_site import scratch_site

PAGES = (
    "",
    "groups/?by=corpus",
    "groups/",
    "claims/",
    "build/",
    "propositions/?value=CLINTON&row=CLINTON&type=normative",
    "pairs/?claim=other&premise=other",
)


def repeated(folder: Path) -> Iterator[Any]:
    from tests.corpus.reading import read_records

    table = {each.id: each for each in read_records(folder / "propositions.csv")}
    links: dict[str, set[Any]] = {key: set() for key in table}
    for each in read_records(folder / "argument-maps.zip"):
        if each.id in table:
            links[each.id] |= {link for link in each.links if link.claim in table}
    for copy in count():
        for key, record in table.items():
            copied = tuple(link._replace(claim=f"{copy}-{link.claim}") for link in links[key])
            yield record._replace(id=f"{copy}-{key}", links=copied)


def build(name: str, folder: Path, size: int) -> Any:
    from annotation.accounts.models import User
    from annotation.analyses.actions import add_to_group, leave_out
    from annotation.importing.actions.imports import add_records
    from annotation.projects.actions.projects import create_project

    project = create_project(name, User.objects.create_user(name))
    add_records(project, islice(repeated(folder), size), name)
    add_to_group(project, "Democrats", "speaker", ["CLINTON", "SANDERS", "O'MALLEY"])
    add_to_group(project, "Republicans", "speaker", ["TRUMP", "BUSH", "WALKER"])
    add_to_group(project, "Reddit", "corpus", [f"US2016{each}1reddit" for each in "DGR"])
    leave_out(add_to_group(project, "Moderators", "speaker", ["COOPER", "HOLT"]), True)
    return project


def measure(folder: Path, size: int) -> dict[str, tuple[float, float]]:
    """CPU milliseconds of each page: with nothing kept, and after 100 new decisions."""
    from django.core.cache import caches
    from django.test import Client

    from annotation.analyses.queries import columns, pairs, sources
    from annotation.labelling.actions.submissions import Submission
    from annotation.labelling.adjudication.actions import adjudicate
    from annotation.projects.queries import find_project

    project = find_project(f"size-{size}") or build(f"size-{size}", folder, size)
    member = project.members.get()
    items = list(project.items.filter(label=False).values_list("id", flat=True)[:100])
    client = Client(HTTP_HOST="localhost")
    client.force_login(member.user)

    def forget() -> None:
        """As after an edit to the corpus."""
        project.kept_readings.all().delete()
        caches["process"].clear()
        columns._read.cache_clear()
        pairs._support_links.cache_clear()
        sources._layout.cache_clear()
        sources._file_labels.cache_clear()

    @transaction.atomic
    def decide() -> None:
        for item in items:
            adjudicate(member, item, Submission.of("no"))

    def cost(page: str, before: Callable[[], None]) -> float:
        before()
        start = time.process_time()
        assert client.get(f"/p/{project.slug}/analyses/{page}").status_code == 200
        return (time.process_time() - start) * 1000

    def median(page: str, before: Callable[[], None]) -> float:
        return statistics.median(cost(page, before) for _ in range(3))

    return {page: (median(page, forget), median(page, decide)) for page in PAGES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--propositions", type=int, default=200_000)
    parser.add_argument("--home", help="keep the projects here, to use again")
    options = parser.parse_args()
    with scratch_site(options.home):
        small, large = (measure(options.folder, size) for size in (3300, options.propositions))
    print(f"| CPU ms | 3,300 | {options.propositions:,} | ratio | first view |")
    print("|---" * 5 + "|")
    for page, (first, later) in large.items():
        base = small[page][1]
        print(
            f"| `analyses/{page}` | {base:.0f} | {later:.0f} | {later / base:.0f} | {first:.0f} |"
        )


if __name__ == "__main__":
    main()
