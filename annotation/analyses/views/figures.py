"""The analyses as charts and tables, for a page and for a file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, fields
from functools import reduce

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from annotation.analyses.stats.comparing import (
    ChiSquared,
    ClaimsByPremises,
    PairTest,
    TypeShare,
    TypeTest,
)
from annotation.analyses.stats.means import Mean
from annotation.analyses.stats.sampling import Basis
from annotation.common.charts import Cell, Chart, Series, bar_chart, heat_map
from annotation.common.charts.svg import SERIES_COLOURS
from annotation.common.files.safe_csv import csv_chunks
from annotation.common.intervals import clopper_pearson
from annotation.common.pages.figures import percent

Shares = Mapping[str, Mapping[str, TypeShare]]
# The names of types, or of options, by their keys.
Names = Mapping[str, str]
# What each type's figures rest on, by its key.
Bases = Mapping[str, Basis]
# From a cell's row and column to the page of what is behind it.
Linker = Callable[[str, str], str]


# With more types or options than this, they go down a table, and the speakers across.
MOST_ACROSS = 8
# What a file of pairs has besides chi-squared: each header, and where its figure is.
PAIR_COLUMNS = {
    **{f"speaker_{name}": f"speaker_test.{name}" for name in ("t", "df", "p")},
    **{name: name for name in ("speaker_corrected_p", "low", "high", "sample_corrected_p")},
}


def z_chart(shares: Shares, names: Names, noun: str, row_label: str, link: Linker) -> Chart:
    """`noun` is what `names` are: "Type" or "Option"."""
    cells = [
        [Cell(row[key].z, percent(row[key].share, 1), link(name, key)) for key in names]
        for name, row in shares.items()
    ]
    title = f"{noun}s by {row_label.lower()}: z-score and share"
    down, across = (row_label, list(shares)), (noun, list(names.values()))
    if shares and len(names) > MOST_ACROSS:
        down, across, cells = across, down, list(map(list, zip(*cells, strict=True)))
    return heat_map(
        title,
        down[1],
        across[1],
        cells,
        row_label=down[0],
        column_label=across[0],
        value_format="+.2f",
    )


def groups_chart(shares: Shares, names: Names, noun: str, link: Linker) -> Chart:
    if len(shares) > len(SERIES_COLOURS):
        return z_chart(shares, names, noun, "Group", link)
    is_estimate = any(each.low is not None for row in shares.values() for each in row.values())
    return bar_chart(
        f"{noun}s by group: share, with its 95% interval",
        list(names.values()),
        [_series(name, [row[key] for key in names]) for name, row in shares.items()],
        category_label=noun,
        value_label=f"Share of the group's {'' if is_estimate else 'counted '}propositions",
        value_format=".1%",
    )


def _series(name: str, row: Sequence[TypeShare]) -> Series:
    bounds = [
        clopper_pearson(it.yes, it.labelled) if it.labelled and it.low is None else it for it in row
    ]
    low, high = [each.low for each in bounds], [each.high for each in bounds]
    return Series(name, [each.share for each in row], low, high)


def claims_chart(analysis: ClaimsByPremises, names: Names, link: Linker) -> Chart:
    cells = [
        [
            Cell(analysis.z[claim][premise], _pairs(count), link(claim, premise))
            for premise, count in analysis.counts[claim].items()
        ]
        for claim in names
    ]
    return heat_map(
        "Claims by premises: z-score and count",
        list(names.values()),
        list(names.values()),
        cells,
        row_label="Claim",
        column_label="Premise",
        value_format="+.2f",
    )


def _pairs(count: int) -> str:
    return f"{count:,} pair{'s' * (count != 1)}"


def svg_file(name: str, chart: Chart, notes: Sequence[str]) -> HttpResponse:
    return text_file(f"{name}.svg", chart.standalone(notes), "image/svg+xml")


def shares_file(name: str, shares: Shares, basis: Bases) -> HttpResponse:
    rows = [
        (who, key, *astuple(it)[:-2], basis[key].words("propositions"), it.low, it.high)
        for who, row in shares.items()
        for key, it in row.items()
    ]
    return csv_file(name, ["name", "type", *_headers(TypeShare)[:-2], "basis", "low", "high"], rows)


def means_file(name: str, means: Mapping[str, Mapping[str, Mean]], basis: Bases) -> HttpResponse:
    rows = [
        (who, key, *astuple(each), basis[key].words("propositions"))
        for who, row in means.items()
        for key, each in row.items()
    ]
    return csv_file(name, ["name", "type", *_headers(Mean), "basis"], rows)


def tests_file(
    name: str, tests: Sequence[TypeTest] | Sequence[PairTest], basis: Bases
) -> HttpResponse:
    about, figures = ["type"], _headers(ChiSquared)
    more: Mapping[str, str] = {}
    if tests and isinstance(tests[0], PairTest):
        about, more = ["type", "first", "second", "higher"], PAIR_COLUMNS

    def cell(test: object, path: str) -> object:
        return reduce(lambda it, name: getattr(it, name, None), path.split("."), test)

    rows = [
        (
            *(cell(each, it) for it in (*about, *(f"test.{figure}" for figure in figures))),
            basis[each.type].words("propositions"),
            *(cell(each, it) for it in more.values()),
        )
        for each in tests
    ]
    return csv_file(name, [*about, *figures, "basis", *more], rows)


def claims_file(name: str, analysis: ClaimsByPremises) -> HttpResponse:
    basis = analysis.basis.words("support pairs")
    rows = [
        (claim, premise, count, analysis.shares[claim][premise], analysis.z[claim][premise], basis)
        for claim, row in analysis.counts.items()
        for premise, count in row.items()
    ]
    return csv_file(name, ["claim", "premise", "pairs", "share", "z", "basis"], rows)


def _headers(record: type) -> list[str]:
    return [field.name for field in fields(record)]


def csv_file(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    return text_file(f"{name}.csv", "".join(csv_chunks(header, rows)), "text/csv")


def text_file(name: str, content: str, media_type: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, f"{media_type}; charset=utf-8", headers=headers)
