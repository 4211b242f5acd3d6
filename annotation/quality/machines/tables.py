"""The comparison's tables, for one question."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from annotation.common.intervals import clopper_pearson
from annotation.quality.machines.queries import Compared
from annotation.quality.queries.figure_table import ALPHA, COUNT, SHARE, Column, FigureTable, share

RATE = ".2f"
MACHINE = Column("Machine")


def tables_of(rows: Sequence[Compared], epsilon: float) -> Iterator[FigureTable]:
    """Without those that no machine has any item for, but for the test, which says why."""
    yield _test(rows, epsilon)
    yield from (table for table in (_with_people(rows), _with_finals(rows)) if table.rows)


def cautions_of(rows: Sequence[Compared], epsilon: float) -> list[str]:
    """Each once, with the machines that it is about unless that is all of them."""
    about = defaultdict(list)
    for each in rows:
        for words in each.found.cautions(epsilon):
            about[words].append(each.name)
    return [
        words if len(names) == len(rows) else f"{', '.join(names)}: {words}"
        for words, names in about.items()
    ]


def _test(rows: Sequence[Compared], epsilon: float) -> FigureTable:
    spec = rows[0].question.spec
    scored = " On this scale, the nearer answer wins." * bool(spec.numbers)
    scored += " Only the yes or no is tested." * bool(spec.span_labels)
    return FigureTable(
        f"test-{rows[0].question.key}",
        "Could it stand in for a person?",
        f"The alternative annotator test at epsilon {epsilon:g}. It passes with a winning rate "
        f"of 0.5.{scored}",
        "",
        [
            *(MACHINE, Column("Items", COUNT), Column("People tested", COUNT)),
            *(Column("Winning rate", RATE), Column("Advantage probability", RATE)),
            Column("Result"),
        ],
        [
            [
                *(each.name, (test := each.found.test).items, len(test.duels)),
                *(test.winning_rate(epsilon), test.advantage_probability),
                each.found.verdict(epsilon).capitalize(),
            ]
            for each in rows
        ],
    )


def _with_people(rows: Sequence[Compared]) -> FigureTable:
    has_spans = any(each.found.spans_with_people is not None for each in rows)
    of_spans = " Spans match if they would be no dispute." * has_spans
    return FigureTable(
        f"people-{rows[0].question.key}",
        "Agreement with the people",
        "On the items that two people answered blind: how often it gives a person's answer, and "
        f"how often another person does. Alpha corrects both for chance.{of_spans}",
        "",
        [
            *(MACHINE, Column("Items", COUNT), Column("Share answered", SHARE)),
            *(Column("With a person", SHARE), Column("Between people", SHARE)),
            *(Column("Alpha with a person", ALPHA), Column("People's alpha", ALPHA)),
            *[Column("Spans with a person", SHARE), Column("People's spans", SHARE)] * has_spans,
        ],
        [
            [
                *(each.name, found.test.items, share(found.test.items, found.blind_items)),
                *(found.with_people.raw, found.among_people.raw),
                *(found.with_people.alpha, found.among_people.alpha),
                *[found.spans_with_people, found.spans_among_people] * has_spans,
            ]
            for each in rows
            if (found := each.found).test.items
        ],
    )


def _with_finals(rows: Sequence[Compared]) -> FigureTable:
    has_default = bool(rows[0].question.spec.default)
    return FigureTable(
        f"finals-{rows[0].question.key}",
        "Agreement with the final labels",
        "Without the review queue, where an answer is already chosen. This can flatter a machine: "
        "disputes finish last, and the adjudicator may have seen its answer.",
        "",
        [
            *(MACHINE, Column("Items", COUNT), Column("Share answered", SHARE)),
            *(Column("Agrees", SHARE), Column("95% interval", SHARE, is_interval=True)),
            *[Column("Precision", SHARE), Column("Recall", SHARE)] * has_default,
        ],
        [
            [
                *(each.name, it.items, share(it.items, it.labels), share(it.matches, it.items)),
                clopper_pearson(it.matches, it.items),
                *[it.precision, it.recall] * has_default,
            ]
            for each in rows
            if (it := each.found.finals).items
        ],
    )
