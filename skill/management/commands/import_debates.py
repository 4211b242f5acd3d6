from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from annotation.common.errors import Refusal
from annotation.common.files.dates import DateOrder
from annotation.common.files.json_objects import Json
from annotation.common.files.plan import Fate
from annotation.common.files.report import Report
from annotation.common.files.sources import Source
from annotation.importing.commands import ImportCommand
from annotation.projects.queries import find_project
from skill.importing.actions.imports import import_debates, plan_debates
from skill.importing.actions.options import DebateOptions

# Messages are worded for pages too, so the flag for a choice is added here.
DATE_ORDER = "Choose the date order"
USUAL_KEYS = ("added", "unchanged", "rejected", "warnings", "updated")
REPLACE_FLAG = "Where a row differs from what is stored, --replace takes the file’s word."


class Command(ImportCommand):
    help = (
        "Add debates from Tabroom tournaments (folders or zips, in the order of play), DebateXML, "
        "results tables, JSON Lines or the Debate.org corpus. The project is created if it is new."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add, orders = parser.add_argument, [order.value for order in DateOrder]
        add("--date-order", choices=orders, default="", help="how 1/2/2024 reads")
        add("--tournament", default="", metavar="NAME", help="in place of its folder's name")
        add("--replace", action="store_true", help="where file and site differ, take the file's")

    def handle(self, project: str, files: list[str], **given: Any) -> None:
        options = DebateOptions(**{each.name: given[each.name] for each in fields(DebateOptions)})
        sources = [Source.of(p.resolve() if p.name in ("", "..") else p) for p in map(Path, files)]
        if given["dry_run"]:
            plan = plan_debates(find_project(project.strip()), sources, options, report := Report())
            if plan.counts[Fate.IN_DOUBT] and not options.replace:
                report.warn(REPLACE_FLAG)
            self.print_plan(plan, report, plan.totals | {"unchanged": plan.counts[Fate.SAME]})
            return
        result = import_debates(project, sources, options)
        if result.in_doubt and not options.replace:
            result.warnings.append(REPLACE_FLAG)
        self.print_result(
            {name: getattr(result, name) for name in USUAL_KEYS},
            import_id=result.import_id,
            counts=result.counts,
            relation=result.relation,
            in_doubt=result.in_doubt,
            unread=result.unread,
            missing_rows=result.missing_rows,
        )

    def explain(self, refusal: Refusal) -> str:
        flag = f"{DATE_ORDER} (--date-order day-first or month-first)"
        return super().explain(refusal).replace(DATE_ORDER, flag)

    def totals_line(self, document: Json) -> str:
        return f"Debates added: {document['added']:,}. Changed: {document['updated']:,}."
