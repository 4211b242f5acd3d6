"""The table with a row for each worker."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotation.projects.models import Member
from annotation.quality.queries.figure_table import (
    COUNT,
    DECIMAL,
    SHARE,
    Column,
    FigureTable,
    share,
)
from annotation.quality.workers.queries import WorkerFigures

MEANING = (
    "Agreement is how often a blind answer is the commonest of the others' on that item; ties are "
    "left out. Checks have known answers. A worker stands out only on more evidence than chance "
    "gives among this many people, so one with few answers seldom does."
)
ESTIMATED = " Estimated accuracy is Dawid and Skene's, on the questions that their model settles."


@dataclass(frozen=True, kw_only=True)
class WorkerTable(FigureTable):
    # One for each row.
    members: list[Member]

    def rows_with_members(self) -> list[tuple[Member, list[tuple[tuple[Column, str], object]]]]:
        """Each cell as it is read, and as it is sorted."""
        return [
            (member, list(zip(written, row, strict=True)))
            for member, written, row in zip(
                self.members, self.written_rows(), self.rows, strict=True
            )
        ]


def worker_table(figures: Iterable[WorkerFigures]) -> WorkerTable:
    """Those who stand out come first. A column is left out until someone has a figure in it."""
    workers = sorted(
        figures, key=lambda it: (-len(it.stands_out), not it.member.set_aside_at, -it.answers)
    )
    groups: list[dict[Column, list[object]]] = [
        {Column("Answers", COUNT): [it.answers for it in workers]},
        {
            Column("Agreement with the rest", SHARE): [it.agreement for it in workers],
            Column("Items compared", COUNT): [it.compared for it in workers],
        },
        {Column("Estimated accuracy", SHARE): [it.accuracy for it in workers]},
        {
            Column("Checks right", SHARE): [
                share(it.checks_right, it.checks_seen) for it in workers
            ],
            Column("Checks", COUNT): [it.checks_seen for it in workers],
        },
        {
            Column("Median seconds", DECIMAL): [it.median_seconds for it in workers],
            Column("Items timed", COUNT): [it.timed for it in workers],
        },
    ]
    columns: dict[Column, list[object]] = {Column("Worker"): [it.member.name for it in workers]}
    columns[Column("Stands out")] = [
        "; ".join(["set aside"] * bool(it.member.set_aside_at) + it.stands_out) for it in workers
    ]
    for group in groups:
        if any(map(any, group.values())):
            columns |= group
    return WorkerTable(
        "workers",
        "Each worker",
        MEANING + ESTIMATED * any(it.accuracy for it in workers),
        "This appears with the first answer.",
        list(columns),
        list(zip(*columns.values(), strict=True)),
        most_shown=len(workers),
        members=[it.member for it in workers],
    )
