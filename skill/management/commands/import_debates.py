from argparse import ArgumentParser
from typing import Any

from annotation.formats.sources import Source
from annotation.management.base import ArgumarkCommand, listed_rejections
from skill.actions.imports import DebateImportResult, import_debates
from skill.formats.dates import DateOrder


class Command(ArgumarkCommand):
    help = (
        "Add debates from results tables, JSON Lines or the Debate.org corpus. "
        "The project is created if it is new."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("files", nargs="+", metavar="FILE")
        add("--json", action="store_true", help="print the result as JSON")
        add("--date-order", choices=[order.value for order in DateOrder], help="how 1/2/2024 reads")
        add("--replace", action="store_true", help="replace stored debates that differ")
        add("--encoding", default="", help="such as cp1251, if it is not Unicode or Western")

    def handle(self, project: str, files: list[str], **given: Any) -> None:
        result = import_debates(
            project,
            [Source.of(file, encoding=given["encoding"]) for file in files],
            date_order=given["date_order"] and DateOrder(given["date_order"]),
            replace=given["replace"],
        )
        if given["json"]:
            rejected = listed_rejections(result.rejected)
            counts = {"added": result.added, "unchanged": result.unchanged}
            self.print_json({**counts, "rejected": rejected, "warnings": result.warnings})
        else:
            self._describe(result)

    def _describe(self, result: DebateImportResult) -> None:
        self.print_problems(result.rejected, result.warnings)
        self.stdout.write(
            f"Debates added: {result.added:,}. Unchanged: {result.unchanged:,}. "
            f"Rejected: {len(result.rejected):,}."
        )
