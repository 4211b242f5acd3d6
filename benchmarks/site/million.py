"""How each cost grows up to a million propositions, on PostgreSQL and Redis. Prints Markdown.

    python -m benchmarks.site.million propositions.csv

The file is the published US2016 corpus. It starts servers of its own, on their default settings.
"""

import argparse
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.site.measuring import hardware, note, table
from benchmarks.site.product import Figures, Product, slowest_pages
from tests.servers import PostgreSQL, Redis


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
    results = []
    with tempfile.TemporaryDirectory() as folder, PostgreSQL() as database, Redis() as broker:

        def servers() -> dict[str, str]:
            return {"DATABASE_URL": database.new_database(), "REDIS_URL": broker.url()}

        product = Product(
            Path(folder), options.corpus, options.answered, options.made_up_scores, servers
        )
        for size in sorted(options.sizes):
            note(f"{size:,} propositions")
            results.append(product.measure(size, options.answers))
            note("So far:\n" + _growth(results))
    print(f"On {hardware()}. CPU and memory are Argumark's, without the database's.\n")
    print(_growth(results))
    print(f"The slowest of {len(results[-1].pages)} pages at {size:,} propositions:\n")
    print(slowest_pages(results[-1]))


def _growth(results: Sequence[Figures]) -> str:
    columns = [_column(each) for each in results]
    rows = [
        [name, *(f"{each[name]:,.1f}" for each in columns), _ratio(columns[-1][name], first)]
        for name, first in columns[0].items()
    ]
    growth = f"growth, for {results[-1].size / results[0].size:g}× the rows"
    return table(["cost", *(f"{each.size:,}" for each in results), growth], rows)


def _ratio(last: float, first: float) -> str:
    return f"{last / first:.1f}×" if first else "–"


def _column(figures: Figures) -> dict[str, float]:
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
