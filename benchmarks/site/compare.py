"""Argumark beside Label Studio, on SQLite, at each size in one run. Prints Markdown.

    uv venv /tmp/ls && uv pip install -p /tmp/ls label-studio==1.23.2
    python -m benchmarks.site.compare propositions.csv /tmp/ls/bin/label-studio

The file is the published US2016 corpus. Needs Linux and Chromium.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.site import label_studio, product
from benchmarks.site.measuring import Cost, hardware, note, table

Pair = tuple[product.Figures, label_studio.Figures]

# Label Studio's answers take long and vary little, so fewer of them give as steady a mean.
OWN_ANSWERS_FACTOR = 4


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("label_studio", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[5_000, 50_000, 200_000])
    parser.add_argument("--answers", type=int, default=40, help="timed at each size")
    parser.add_argument("--pause-ms", type=int, default=500, help="between key presses")
    parser.add_argument("--answered", type=float, default=0.25, help="share of heldout")
    options = parser.parse_args()
    sizes, answers, pause = sorted(options.sizes), options.answers, options.pause_ms
    pairs: list[Pair] = []
    with tempfile.TemporaryDirectory(prefix="argumark-benchmark-") as folder:
        ours = product.Product(Path(folder), options.corpus, options.answered, makes_up_scores=True)
        note("Label Studio: first start")
        theirs = label_studio.LabelStudio(options.label_studio, Path(folder, "label-studio"))
        for size in sizes:
            note(f"{size:,} propositions")
            own = ours.measure(size, OWN_ANSWERS_FACTOR * answers, answers, pause)
            peer = theirs.measure(
                ours.labelled_corpus(size), size, answers, pause, size == sizes[-1]
            )
            pairs.append((own, peer))
            note("So far:\n" + _details(pairs))
    print(f"Label Studio Community {theirs.version}, on {hardware()}.\n")
    print(_targets(pairs), _details(pairs), sep="\n")
    print(f"The slowest of {len(own.pages)} pages at {size:,} propositions:\n")
    print(product.slowest_pages(own))


def _targets(pairs: Sequence[Pair]) -> str:
    smallest, (own, peer) = pairs[0][0], pairs[-1]
    assert peer.exporting is not None
    saving = min(b.save_and_next.mean / a.save_and_next.mean for a, b in pairs)
    keys = min(b.key_to_next.p95 / a.key_to_next.p95 for a, b in pairs)
    queries = max(max(a.queries) for a, _ in pairs)
    growth = own.save_and_next.mean / smallest.save_and_next.mean
    importing, exporting = own.costs["import"], own.costs["export"]
    first, again = max(p.first_ms for p in own.pages), max(p.again_ms for p in own.pages)
    at = f"at {own.size:,}"
    rows = [
        _at_least("save + next, times faster at the worst size", 10, saving),
        _at_most("save + next, most queries", 15, queries),
        _at_most(f"save + next {at}, over its time at {smallest.size:,}", 1.3, growth, 2),
        _at_least("key to next item at p95, times faster at the worst size", 10, keys),
        _at_least(f"import {at}, times faster", 4, peer.importing.seconds / importing.seconds),
        _at_most(f"import {at}, MB", 300, importing.peak_mb),
        _at_least(f"export {at}, times faster", 30, peer.exporting.seconds / exporting.seconds),
        _at_most(f"export {at}, MB", 300, exporting.peak_mb),
        _at_most(f"slowest page {at}, first visit, ms", 300, first),
        _at_most(f"slowest page {at}, later visits, ms", 300, again),
    ]
    return table(["measure", "target", "measured", "met"], rows)


def _at_least(name: str, target: float, value: float) -> list[str]:
    return [name, f"at least {target}", f"{value:,.1f}", "yes" if value >= target else "**no**"]


def _at_most(name: str, target: float, value: float, digits: int = 0) -> list[str]:
    met = "yes" if value <= target else "**no**"
    return [name, f"at most {target}", f"{value:,.{digits}f}", met]


def _details(pairs: Sequence[Pair]) -> str:
    columns = [_column(own, peer) for own, peer in pairs]
    rows = [[name, *(column.get(name, "") for column in columns)] for name in columns[-1]]
    return table(["Argumark / Label Studio (ratio)", *(f"{a.size:,}" for a, _ in pairs)], rows)


def _column(own: product.Figures, peer: label_studio.Figures) -> dict[str, str]:
    saving, their_saving = own.save_and_next, peer.save_and_next
    return {
        "save + next, mean ms": _versus(saving.mean, their_saving.mean),
        "save + next, CPU ms": _versus(saving.cpu_ms_each, their_saving.cpu_ms_each),
        "key to next item, median ms": _versus(own.key_to_next.median, peer.key_to_next.median),
        "key to next item, p95 ms": _versus(own.key_to_next.p95, peer.key_to_next.p95),
        **_costs("import", own.costs["import"], peer.importing),
        **_costs("export", own.costs["export"], peer.exporting),
    }


def _costs(name: str, own: Cost, peer: Cost | None) -> dict[str, str]:
    return {
        f"{name}, s": _versus(own.seconds, peer and peer.seconds),
        f"{name}, CPU s": _versus(own.cpu_seconds, peer and peer.cpu_seconds),
        f"{name}, peak MB": _versus(own.peak_mb, peer and peer.peak_mb),
    }


def _versus(own: float, peer: float | None) -> str:
    def written(value: float) -> str:
        return f"{value:,.{0 if value >= 100 else 1}f}"

    if peer is None:
        return f"{written(own)} / not run"
    return f"{written(own)} / {written(peer)} ({peer / own:.1f}×)"


if __name__ == "__main__":
    main()
