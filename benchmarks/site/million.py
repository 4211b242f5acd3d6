"""How each cost grows up to a million propositions, on PostgreSQL and Redis. Prints Markdown.

    python -m benchmarks.site.million propositions.csv

The file is the published US2016 corpus. It starts servers of its own, on their default settings.
"""

import argparse
import statistics
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.site.measuring import hardware, note, table
from benchmarks.site.product import Figures, Product, slowest_pages
from tests.servers import PostgreSQL, Redis

Column = dict[str, float]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[50_000, 1_000_000])
    parser.add_argument("--answers", type=int, default=160, help="timed at each size")
    parser.add_argument("--answered", type=float, default=0.02, help="share of heldout")
    parser.add_argument("--made-up-scores", action="store_true", help="leave scoring out")
    options = parser.parse_args()
    columns: dict[int, Column] = {}
    with tempfile.TemporaryDirectory() as folder, PostgreSQL() as database, Redis() as broker:

        def servers() -> dict[str, str]:
            return {"DATABASE_URL": database.new_database(), "REDIS_URL": broker.url()}

        product = Product(
            Path(folder), options.corpus, options.answered, options.made_up_scores, servers
        )
        for size in sorted(options.sizes):
            note(f"{size:,} propositions")
            with _memory_samples(database) as samples:
                figures = product.measure(size, options.answers)
            columns[size] = _column(figures) | {"PostgreSQL, peak MB": max(samples)}
            note("So far:\n" + _growth(columns))
    print(f"On {hardware()}. A step's CPU and memory are Argumark's, without the database's.\n")
    print(_growth(columns))
    print(f"The slowest of {len(figures.pages)} pages at {size:,} propositions:\n")
    print(slowest_pages(figures))


@contextmanager
def _memory_samples(database: PostgreSQL) -> Iterator[list[float]]:
    """Each process's own megabytes, every second: they come and go, and take their peaks along."""
    process_id = (database.folder / "data" / "postmaster.pid").read_text().split()[0]
    server, stop = psutil.Process(int(process_id)), threading.Event()
    samples: list[float] = []

    def sample() -> None:
        while not stop.wait(1):
            for process in server.children():
                with suppress(psutil.NoSuchProcess):
                    memory = process.memory_info()
                    samples.append((memory.rss - memory.shared) / 1e6)

    threading.Thread(target=sample).start()
    try:
        yield samples
    finally:
        stop.set()


def _growth(columns: dict[int, Column]) -> str:
    smallest, largest = min(columns), max(columns)
    rows = [
        [
            name,
            *(f"{each[name]:,.1f}" for each in columns.values()),
            _ratio(columns[largest][name], first),
        ]
        for name, first in columns[smallest].items()
    ]
    growth = f"growth, for {largest / smallest:g}× the rows"
    return table(["cost", *(f"{size:,}" for size in columns), growth], rows)


def _ratio(last: float, first: float) -> str:
    return f"{last / first:.1f}×" if first else "–"


def _column(figures: Figures) -> Column:
    column = {}
    for name, cost in figures.costs.items():
        column[f"{name}, s"] = cost.seconds
        column[f"{name}, CPU s"] = cost.cpu_seconds
        column[f"{name}, peak MB"] = cost.peak_mb
    pages = [page.again_ms for page in figures.pages]
    return column | {
        "save + next, mean ms": figures.save_and_next.mean,
        "save + next, CPU ms": figures.save_and_next.cpu_ms_each,
        "save + next, most queries": max(figures.queries),
        "median page, ms": statistics.median(pages),
        "slowest page, ms": max(pages),
    }


if __name__ == "__main__":
    main()
