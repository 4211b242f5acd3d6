"""Dividing the corpus for the estimates: by a column's values, by saved groups, or by period."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import numpy as np

from annotation.analyses.queries.arrays import resized
from annotation.analyses.queries.columns import (
    ABSENT,
    GROUP,
    CorpusColumn,
    column_of,
    sample_values,
)
from annotation.analyses.queries.members import ComparedGroups, chosen_masks, left_out_mask
from annotation.analyses.stats.waves import Ints, Mask
from annotation.common.errors import Refusal
from annotation.common.files.dates import AmbiguousDate, BadDate, DateReader
from annotation.corpus.queries import column_names
from annotation.projects.models import Project

MOST_GROUPS = 20_000
# Each name sorts in the order of time.
PERIODS: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: f"{day:%G-W%V}",
    "month": lambda day: f"{day:%Y-%m}",
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
}
# `auto` takes the shortest period of which there are at most this many.
AUTO, MOST_PERIODS = "auto", 16
# A column of dates may have a few other cells, such as "unknown".
LEAST_DATES = 0.9
DATES_TRIED = 20


class Grouping(NamedTuple):
    names: list[str]
    # By proposition id: the number of its name, or ABSENT.
    by_id: Ints
    # One of PERIODS, if the names are periods.
    period: str = ""

    def along(self, ids: Ints) -> Ints:
        return resized(self.by_id, int(ids.max(initial=0)) + 1, ABSENT)[ids]


def grouping_of(
    project: Project,
    by: str = "",
    values: Sequence[str] = (),
    groups: Sequence[str] = (),
    period: str = "",
) -> Grouping | None:
    """All values of the column `by`, commonest first; or some of them and some saved groups; or
    the periods of its dates. Groups that are left out take their propositions out of each.
    """
    if period and (values or groups or not by):
        raise Refusal("To compare periods, name a column of dates, and no values or groups.")
    if values and not by:
        raise Refusal("Name the column that these values are of.")
    if not (by or groups):
        return None
    column = column_of(project, by or GROUP)
    size = len(column.code_by_id)
    if period:
        found = _by_period(column, by, period)
    elif values or groups:
        masks = chosen_masks(project, ComparedGroups(by or GROUP, values, groups), size)
        found = grouping_from(masks, size)
    else:
        found = _named(column, {value: value for value in column.sizes}, list(column.sizes))
    if len(found.names) > MOST_GROUPS:
        raise Refusal(
            f"The column “{by}” has {len(found.names):,} different values. At most "
            f"{MOST_GROUPS:,} can be compared: choose some, or build groups of them."
        )
    found.by_id[left_out_mask(project, size)] = ABSENT
    return found


def grouping_from(masks: Mapping[str, Mask], size: int) -> Grouping:
    """A proposition that fits several counts in the first."""
    by_id = np.full(size, ABSENT)
    for number, mask in reversed(list(enumerate(masks.values()))):
        by_id[mask] = number
    return Grouping(list(masks), by_id)


def date_columns(project: Project) -> list[str]:
    """Judged by some of their cells. Day or month first is settled when a column is used."""
    found = []
    for name in column_names(project):
        cells = sorted(sample_values(project, name))
        cells = cells[:: len(cells) // DATES_TRIED + 1]
        # A bare number is more often an id than a spreadsheet's count of days.
        dates = [it for it in cells if not it.replace(".", "", 1).isdigit() or _is_year(it)]
        if cells and sum(map(_could_be_date, dates)) >= LEAST_DATES * len(cells):
            found.append(name)
    return found


def _is_year(cell: str) -> bool:
    return re.fullmatch(r"(1[5-9]|20)\d\d", cell) is not None


def _could_be_date(cell: str) -> bool:
    try:
        return _day(DateReader(None, list), cell) is not None
    except AmbiguousDate:
        return True


def _day(reader: DateReader, cell: str) -> date | None:
    """A bare year or month stands for its first day."""
    if _is_year(cell[:4]) and re.fullmatch(r"\d{4}(-\d\d)?", cell):
        cell = f"{cell}-01-01"[:10]
    with suppress(BadDate):
        return reader.read(cell)[0]
    return None


def _by_period(column: CorpusColumn, name: str, period: str) -> Grouping:
    if period not in (AUTO, *PERIODS):
        raise Refusal(f"A period is {', '.join(PERIODS)} or {AUTO}, not “{period}”.")
    reader, cells = DateReader(None, lambda: column.sizes), list(column.sizes)
    try:
        # A few first, so that a large column of something else is refused at once.
        has_dates = any(_day(reader, cell) for cell in cells[:DATES_TRIED])
        days = {cell: day for cell in cells if has_dates and (day := _day(reader, cell))}
    except AmbiguousDate:
        raise Refusal(
            f"The dates in “{name}” could be day first or month first. Import the file again "
            "with dates like 2024-03-31."
        ) from None
    if not days:
        raise Refusal(f"The column “{name}” holds no dates, such as 2024-03-31.")
    distinct = set(days.values())
    if period == AUTO:
        coarsest = max(map(len, days))
        units = list(PERIODS)[{4: 4, 7: 2}.get(coarsest, 0) :]
        few = (it for it in units if len(set(map(PERIODS[it], distinct))) <= MOST_PERIODS)
        period = next(few, "year")
    periods = {day: PERIODS[period](day) for day in distinct}
    names = {cell: periods[day] for cell, day in days.items()}
    return _named(column, names, sorted(set(periods.values())))._replace(period=period)


def _named(column: CorpusColumn, name_of: Mapping[str, str], names: list[str]) -> Grouping:
    numbers = {name: number for number, name in enumerate(names)}
    by_code = np.full(len(column.codes) + 1, ABSENT)  # the last index is for ABSENT
    by_code[[column.codes[it] for it in name_of]] = [numbers[it] for it in name_of.values()]
    return Grouping(names, by_code[column.code_by_id])
