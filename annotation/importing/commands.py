"""What the commands that import share: their flags, and how they print a plan."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from annotation.common.errors import Refusal
from annotation.common.files.json_objects import Json
from annotation.common.files.plan import Fate, Plan, PlannedRow, Relation, RelationInDoubt
from annotation.common.files.report import Report, location
from annotation.common.files.sources import ALL_SHEETS
from annotation.importing.summaries import (
    FATES,
    fate_counts,
    listed_unread,
    row_as_json,
    unread_sentence,
    warnings_in_full,
)
from annotation.jobs.commands import ArgumarkCommand, listed_rejections

# The names under which `handle` is given the shared flags. They are those of the options.
READING_OPTIONS = ("sheet", "header_row", "separator", "encoding")
ROWS_SHOWN = 20
LONGEST_SHOWN = 100


class ImportCommand(ArgumarkCommand):
    """A subclass calls `print_plan` for `--dry-run`, and `print_result` after an import."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("files", nargs="+", metavar="FILE")
        add("--json", action="store_true", help="print the result as JSON")
        add("--dry-run", action="store_true", help="show what each row would do; store nothing")
        add = parser.add_mutually_exclusive_group().add_argument
        add("--as-new", action="store_true", help="the files are new material")
        version = "they are a new version of the import with this id or file name"
        add("--as-version-of", default="", metavar="IMPORT", help=version)
        add_reading_flags(parser)
        add = parser.add_argument
        add("--add-doubtful", action="store_true", help="add the rows in doubt as new ones")

    def execute(self, *arguments: Any, **options: Any) -> Any:
        self.as_json = options.get("json", False)
        return super().execute(*arguments, **options)

    def explain(self, refusal: Refusal) -> str:
        if isinstance(refusal, RelationInDoubt):
            return f"{refusal} {_flags_for(refusal.relation)}"
        return str(refusal)

    def print_plan(self, plan: Plan, report: Report, usual: Json) -> None:
        """`usual` has `added`, `unchanged` and whatever else the import itself would print."""
        if plan.relation.kind == Relation.IN_DOUBT:
            report.warn(f"The import would stop. {self.explain(RelationInDoubt(plan.relation))}")
        rejected = sorted(report.rejected, key=lambda each: (each.file, each.line))
        document = usual | {
            "rejected": listed_rejections(rejected),
            "warnings": report.warnings,
            "counts": fate_counts(plan.counts),
            "relation": asdict(plan.relation),
            "missing_rows": plan.missing_rows,
            "unread": listed_unread(report.unread),
        }
        if self.as_json:
            self._stream(warnings_in_full(document), plan.rows())
        else:
            self.print_problems([], report.warnings)
            self._print_rows(map(row_as_json, plan.rows()))
            self._describe(document)
            self.stdout.write("This was a dry run. Nothing was stored.")

    def print_result(
        self,
        usual: Json,
        *,
        import_id: int,
        counts: Mapping[Any, int],
        relation: Relation,
        in_doubt: Iterable[PlannedRow],
        unread: list[Json],
        missing_rows: int = 0,
    ) -> None:
        """`usual` is as above, with `warnings` and the Rejections as `rejected`."""
        document: Json = usual | {
            "rejected": listed_rejections(usual["rejected"]),
            "import_id": import_id,
            "counts": fate_counts(counts),
            "relation": asdict(relation),
            "missing_rows": missing_rows,
            "in_doubt": [row_as_json(row) for row in in_doubt],
            "unread": unread,
        }
        if self.as_json:
            self.print_json(warnings_in_full(document))
        else:
            self.print_problems(usual["rejected"], usual["warnings"])
            self._print_rows(document["in_doubt"])
            self._describe(document)
            self.stdout.write(f"This is import {import_id}.")

    def totals_line(self, document: Json) -> str:
        """What is added, in the words of the subclass."""
        raise NotImplementedError

    def _stream(self, document: Json, rows: Iterable[PlannedRow]) -> None:
        write = self.stdout.write
        write(json.dumps(document).removesuffix("}") + ', "rows": [', ending="")
        for number, row in enumerate(rows):
            write(f"{', ' if number else ''}{json.dumps(row_as_json(row))}", ending="")
        write("]}")

    def _print_rows(self, rows: Iterable[Json]) -> None:
        met: Counter[Fate] = Counter()
        for row in rows:
            met[row["fate"]] += 1
            if met[row["fate"]] <= ROWS_SHOWN:
                about = f": {_short(row['about'])}" if row["about"] else ""
                where = location(row["file"], row["line"])
                self.stdout.write(f"{FATES[row['fate']]:<9} {where}{about}")
                for each in row["changes"]:
                    old, new = _short(each["old"]), _short(each["new"])
                    self.stdout.write(f"{'':<12}{_short(each['field'])}: “{old}” -> “{new}”")
                if row["reason"]:
                    self.stdout.write(f"{'':<12}{row['reason']}")
        if max(met.values(), default=0) > ROWS_SHOWN:
            self.stdout.write(f"At most {ROWS_SHOWN} of each kind are shown. --json lists all.")

    def _describe(self, document: Json) -> None:
        write, counts, relation = self.stdout.write, document["counts"], document["relation"]
        for part in document["unread"]:
            write(unread_sentence(part))
        if relation["kind"] == Relation.VERSION:
            write(f"A new version of import {relation['version_of']}. {relation['reason']}")
        elif relation["kind"] == Relation.NEW and relation["reason"]:
            write(f"New material. {relation['reason']}")
        if missing := document["missing_rows"]:
            write(f"Rows of the earlier version that the files lack, and that stay: {missing:,}.")
        fates = ", ".join(f"{counts[fate]:,} {name.lower()}" for fate, name in FATES.items())
        write(f"Rows: {sum(counts.values()):,} ({fates}).")
        if counts[Fate.IN_DOUBT]:
            write("Rows in doubt are left out. --add-doubtful adds them as new.")
        write(self.totals_line(document))


def add_reading_flags(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--sheet", default="", metavar="NAME", help="the sheet of a workbook to read")
    every: Json = {"action": "store_const", "dest": "sheet", "const": ALL_SHEETS}
    add("--all-sheets", **every, help="read every sheet")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--header-row", type=line_number, metavar="N", help="the line of the header")
    add("--no-header", action="store_const", dest="header_row", const=0, help="there is none")
    add = parser.add_argument
    add("--separator", default="", help="one character, tab, or none")
    add("--encoding", default="", help="such as cp1251, if it is not Unicode or Western")


def _flags_for(relation: Relation) -> str:
    earlier = [f"--as-version-of {each.id} ({each.file_name})" for each in relation.candidates[:5]]
    return f"Add --as-new, or {' or '.join(earlier) or '--as-version-of IMPORT'}."


def pair(text: str) -> tuple[str, str]:
    name, equals, meaning = text.rpartition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” should be a name, then =, then its meaning")
    return name, meaning


def keyed_pair(text: str) -> tuple[str, str]:
    key, _, rest = text.partition("=")
    if not (key and rest):
        raise ArgumentTypeError(f"“{text}” should be a question's key, then =, then the rest")
    return key, rest


def by_key(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for key, each in pairs:
        lists.setdefault(key, []).append(each)
    return lists


def line_number(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError
    return number


def _short(text: str) -> str:
    """On one line, and with nothing that a terminal would act on."""
    shown = "".join(each if each.isprintable() else " " for each in text[:LONGEST_SHOWN])
    return shown + "…" * (len(text) > LONGEST_SHOWN)
