"""The estimates as charts and tables. The page and the command show the same ones."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from datetime import date
from functools import cached_property
from math import comb
from typing import NamedTuple, TypeVar

from annotation.analyses.queries.estimates import Difference, Figures, Share, notes_on
from annotation.analyses.queries.groupings import Grouping
from annotation.analyses.queries.members import MOST_COMPARED
from annotation.analyses.queries.samples import MACHINE, NOTHING, QuestionSample
from annotation.analyses.stats.comparing import holm
from annotation.analyses.stats.means import Mean
from annotation.common.charts import Chart, Series, dot_chart, line_chart
from annotation.common.charts.svg import SERIES_COLOURS

WHOLE = "Whole corpus"
# Beyond these a chart cannot be read. The tables that are downloaded have everything.
MOST_ROWS, MOST_PERIODS, MOST_DIFFERENCES = 200, 400, 48
MOST_TESTS = 800

Row = Sequence[object]
T = TypeVar("T")


class Category(NamedTuple):
    """A question's yes, or one option."""

    key: str
    name: str
    option: int
    whole: Figures
    parts: Figures | None

    @property
    def heading(self) -> str:
        return _marked(self.name, self.whole.sample)

    def shares(self) -> list[tuple[str, Share]]:
        parts = self.parts.shares(self.option) if self.parts else {}
        return [(WHOLE, self.whole.shares(self.option)[""]), *parts.items()]


class Contrast(NamedTuple):
    category: Category
    difference: Difference
    # Of the speaker test, by Holm's method as in the other analyses.
    corrected_p: float | None


@dataclass(frozen=True)
class Report:
    samples: Sequence[QuestionSample]
    grouping: Grouping | None = None
    # What the groups are, such as "speaker".
    by: str = ""

    @cached_property
    def categories(self) -> list[Category]:
        """Of the questions that have figures."""
        found = []
        for sample in (each for each in self.samples if each.basis != NOTHING):
            whole, question = Figures.of(sample), sample.type
            parts = Figures.of(sample, self.grouping) if self.grouping else None
            for key, option in sample.keys.items():
                name = f"{question.name}: {question.spec.options[option].name}"
                name = question.name if question.spec.is_binary else name
                found.append(Category(key, name, option, whole, parts))
        return found

    @property
    def has_intervals(self) -> bool:
        return any(each.whole.has_intervals for each in self.categories)

    @property
    def period(self) -> str:
        return self.grouping.period if self.grouping else ""

    @property
    def groups(self) -> list[str]:
        return self.grouping.names if self.grouping else []

    @cached_property
    def warnings(self) -> list[str]:
        """Questions of which the same must be said share a line."""
        names: dict[str, list[str]] = {}
        for sample in self.samples:
            for note in notes_on(sample):
                names.setdefault(note, []).append(sample.type.name)
        is_of_all = {note: len(each) == len(self.samples) for note, each in names.items()}
        return [it if is_of_all[it] else f"{', '.join(names[it])}: {it}" for it in names]

    @property
    def caption(self) -> str:
        """A sample's size leaves out the labels that were not drawn, which stand for no others."""
        sizes = [
            f"{each.type.name} {each.progress.answered or each.progress.labelled:,}"
            for each in self.samples
            if each.basis not in (MACHINE, NOTHING)
        ]
        words = f"The corpus has {len(self.samples[0].ids):,} propositions."
        if sizes:
            words += f" Estimates with 95% intervals, from these labels: {', '.join(sizes)}."
        if self.samples[0].type.project.is_sample:
            words += " The propositions are model-written, and the annotators simulated."
        return words

    @property
    def left_off(self) -> str:
        """What the chart of shares has no room for."""
        shown, count = self._groups_shown, len(self.groups)
        which = "latest" if self.period else "largest"
        return f"It shows the {shown:,} {which} of {count:,} groups." if shown < count else ""

    def svg(self, chart: Chart) -> str:
        """A file that carries its own caveats."""
        return chart.standalone([f"{self.caption} {self.left_off}", *self.warnings])

    @property
    def _has_lines(self) -> bool:
        return bool(self.period) and len(self.categories) <= len(SERIES_COLOURS)

    @property
    def _groups_shown(self) -> int:
        room = max(2, MOST_ROWS // max(len(self.categories), 1) - 1)
        return MOST_PERIODS if self._has_lines else min(room, MOST_COMPARED)

    def _shown(self, rows: Sequence[T]) -> Sequence[T]:
        return rows[-self._groups_shown :] if self.period else rows[: self._groups_shown]

    def _title(self, noun: str) -> str:
        title = f"Estimated {noun}" if self.has_intervals else f"The machine's own {noun}"
        title += f" by {self.period or self.by}" if self.grouping else ""
        return title if self.has_intervals else f"{title}, unchecked"

    def shares_chart(self) -> Chart:
        title, label = self._title("shares"), "Share of propositions"
        if not self.grouping:
            panels = [_series("", [(it.heading, it.shares()[0][1]) for it in self.categories])]
        elif self._has_lines:
            days = [_first_day(name, self.period) for name in self._shown(self.groups)]
            lines = [
                _series(it.heading, self._shown(it.shares()[1:]), days) for it in self.categories
            ]
            period = f"{self.period.capitalize()}, by its first day"
            return line_chart(title, days, lines, x_label=period, y_label=label, y_format=".1%")
        else:
            tables = ((it.heading, it.shares()) for it in self.categories)
            panels = [_series(name, [rows[0], *self._shown(rows[1:])]) for name, rows in tables]
        return dot_chart(title, panels, category_label="Of", value_label=label)

    def share_rows(self) -> Iterator[Row]:
        """With the header first. The whole corpus has no group."""
        yield ["question", "group", *(field.name for field in fields(Share)), "basis", "note"]
        for it in self.categories:
            about = _basis_cells(it.whole.sample)
            for number, (name, share) in enumerate(it.shares()):
                yield [it.key, name if number else "", *vars(share).values(), *about]

    @cached_property
    def means(self) -> list[tuple[QuestionSample, list[tuple[str, Mean]]]]:
        return [
            (it.whole.sample, [(WHOLE, it.whole.means()[""]), *(parts.items())])
            for it in self.categories
            if it.option == 0 and it.whole.sample.type.spec.numbers
            for parts in [it.parts.means() if it.parts else {}]
        ]

    def means_chart(self) -> Chart:
        panels = [
            _series(_marked(sample.type.name, sample), [rows[0], *self._shown(rows[1:])])
            for sample, rows in self.means
        ]
        return dot_chart(
            self._title("means"),
            panels,
            category_label="Of",
            value_label="Mean",
            value_format=".2f",
        )

    def mean_rows(self) -> Iterator[Row]:
        yield ["question", "group", *(field.name for field in fields(Mean)), "basis", "note"]
        for sample, rows in self.means:
            about = _basis_cells(sample)
            for number, (name, mean) in enumerate(rows):
                yield [sample.type.key, name if number else "", *astuple(mean), *about]

    @property
    def contrast_count(self) -> int:
        """At most this many. With too many groups or options there are none."""
        pairs = comb(len(self.groups), 2) if len(self.groups) <= MOST_COMPARED else 0
        count = pairs * sum(each.whole.has_intervals for each in self.categories)
        return count if count <= MOST_TESTS else 0

    @property
    def is_tested(self) -> bool:
        return any(each.corrected_p is not None for each in self.contrasts)

    @property
    def untested(self) -> list[str]:
        """Why some pairs have no speaker test."""
        return sorted({it.difference.speaker_test.reason or "" for it in self.contrasts} - {""})

    @cached_property
    def contrasts(self) -> list[Contrast]:
        found = [
            (it, each)
            for it in (self.categories if self.contrast_count else ())
            for each in (it.parts.differences(it.option) if it.parts else ())
        ]
        ps = [each.speaker_test.p for _, each in found]
        corrected = holm([it.key for it, _ in found], ps)
        return [Contrast(*pair, p) for pair, p in zip(found, corrected, strict=True)]

    @cached_property
    def clearest_contrasts(self) -> list[Contrast]:
        """Those whose intervals lie furthest from zero, in their own order."""
        gaps = [max(it.difference.low, -it.difference.high) for it in self.contrasts]
        kept = sorted(range(len(gaps)), key=gaps.__getitem__, reverse=True)[:MOST_DIFFERENCES]
        return [self.contrasts[number] for number in sorted(kept)]

    def differences_chart(self) -> Chart:
        by_name: dict[str, list[Difference]] = {}
        for each in self.clearest_contrasts:
            by_name.setdefault(each.category.name, []).append(each.difference)
        panels = [
            Series(
                name,
                [100 * it.difference for it in rows],
                [100 * it.low for it in rows],
                [100 * it.high for it in rows],
                [f"{it.first} − {it.second}" for it in rows],
            )
            for name, rows in by_name.items()
        ]
        title = f"Differences by {self.period or self.by}"
        if (shown := len(self.clearest_contrasts)) < len(self.contrasts):
            title += f": the clearest {shown} of {len(self.contrasts):,}"
        label = "Difference in percentage points"
        return dot_chart(title, panels, category_label="Of", value_label=label, value_format="+.1f")

    def difference_rows(self) -> Iterator[Row]:
        tested = ["t", "df", "p"]
        yield [
            *("question", "first", "second", "difference", "low", "high"),
            *("first_speakers", "second_speakers"),
            *(f"speaker_{name}" for name in (*tested, "corrected_p", "note")),
        ]
        for category, it, corrected_p in self.contrasts:
            test = it.speaker_test
            yield [
                *(category.key, it.first, it.second, it.difference, it.low, it.high),
                *(*test.speakers, test.t, test.df, test.p, corrected_p, test.reason),
            ]


def _marked(name: str, sample: QuestionSample) -> str:
    return f"{name} (machine's own)" if sample.basis == MACHINE else name


def _basis_cells(sample: QuestionSample) -> tuple[str, str]:
    return sample.basis, " ".join(notes_on(sample))


def _series(
    name: str, rows: Sequence[tuple[str, Share | Mean]], days: Sequence[date] | None = None
) -> Series:
    figures = [each for _, each in rows]
    values = [it.share if isinstance(it, Share) else it.mean for it in figures]
    low, high = [it.low for it in figures], [it.high for it in figures]
    return Series(name, values, low, high, None if days else [label for label, _ in rows])


def _first_day(name: str, period: str) -> date:
    if period == "quarter":
        return date(int(name[:-3]), 3 * int(name[-1]) - 2, 1)
    if period == "year":
        return date(int(name), 1, 1)
    return date.fromisoformat(name + {"day": "", "week": "-1", "month": "-01"}[period])
