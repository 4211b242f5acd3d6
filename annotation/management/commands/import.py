from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from dataclasses import fields
from typing import Any

from annotation.common.errors import Refusal
from annotation.common.files.json_objects import Json
from annotation.common.files.plan import Fate, Plan
from annotation.common.files.report import Report
from annotation.common.files.sources import Source
from annotation.corpus.formats.drafts import KINDS
from annotation.corpus.formats.offered_columns import MAY_BE_ANNOTATORS
from annotation.corpus.formats.options import OFFSETS, UNITS, ImportOptions
from annotation.importing.actions.imports import import_files
from annotation.importing.actions.planning import plan_import
from annotation.importing.commands import ImportCommand, by_key, keyed_pair, pair
from annotation.importing.summaries import listed_unread
from annotation.labelling.machines.actions import checked_name
from annotation.projects.queries import find_project

TOTALS = ("added", "unchanged", "updated", "moved", "labels", "links")
NO_OPTION = "is not an option."
HOW_TO_MAP = (
    "Say what such a value means with --value KEY:CELL=OPTION, or keep it with "
    "--add-option KEY=NAME."
)


class Command(ImportCommand):
    help = (
        "Add propositions, with any labels and links in the files. The format is recognised "
        "from each file, and the project is created if it is new."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        pairs: dict[str, Any] = {"action": "append", "type": pair, "default": []}
        add("--column", **pairs, metavar="HEADER=FIELD", help="such as Sentence=text")
        keyed: dict[str, Any] = {**pairs, "type": keyed_pair}
        wide = "such as stance='worker_*': each column that matches is one annotator's answers"
        add("--annotator-columns", **keyed, dest="patterns", metavar="KEY=GLOB", help=wide)
        add("--label", **pairs, metavar="NAME=TYPE", help="such as Ought=normative")
        question = "add this question of the files' to the project"
        add("--add-question", action="append", dest="add_questions", metavar="KEY", help=question)
        kind = f"of a question that is added: {', '.join(KINDS)}"
        add("--kind", **keyed, metavar="KEY=KIND", help=kind)
        option = "add this option to the question; of a new scale give all, from low to high"
        add("--add-option", **keyed, metavar="KEY=NAME", help=option)
        value = "such as stance:favour=pro; with nothing after the =, it is no label"
        add(
            "--value",
            action="append",
            type=_value,
            default=[],
            metavar="KEY:CELL=OPTION",
            help=value,
        )
        add("--without-labels", action="store_true", help="leave the files' labels out")
        add("--machine", metavar="NAME", help="the labels are this machine's answers")
        add("--empty-is-no", action="store_true", help="doccano: a row with no label is a no")
        add("--only-supported", action="store_true", help="AIF: only those in a support pair")
        add("--offsets", choices=OFFSETS, default="code-points", help="the unit of spans")
        add("--unit", choices=UNITS, default="auto", help="divide texts that have no labels")
        add("--speaker", **pairs, metavar="OLD=NEW", help="transcripts: rename or merge a speaker")
        leave_out = "transcripts: leave out this speaker's words"
        add("--leave-out-speaker", action="append", default=[], metavar="NAME", help=leave_out)
        names: dict[str, Any] = {"action": "append", "metavar": "NAME"}
        add("--not-speaker", **names, dest="not_speakers", help="keep this heading in the text")
        add("--also-speaker", **names, dest="also_speakers", help="a speaker who was missed")
        add("--drop-stage-directions", action=BooleanOptionalAction, help="such as (APPLAUSE)")
        add("--language", default="", help="such as de; it decides where sentences end")

    def handle(self, project: str, files: list[str], **given: Any) -> None:
        # An unset shell variable must not turn a machine's answers into final labels.
        named = given["machine"]
        self.machine = given["machine"] = "" if named is None else checked_name(named)
        speakers = dict(given["speaker"]) | dict.fromkeys(given["leave_out_speaker"], "")
        values: dict[str, dict[str, str]] = {}
        for key, cell, option in given["value"]:
            values.setdefault(key, {})[cell] = option
        options = ImportOptions(
            values=values,
            add_options=by_key(given["add_option"]),
            question_kinds=dict(given["kind"]),
            columns=dict(given["column"]),
            annotator_columns=by_key(given["patterns"]),
            labels=dict(given["label"]),
            speakers=speakers,
            **{each.name: given[each.name] for each in fields(ImportOptions) if each.name in given},
        )
        if given["dry_run"]:
            sources = list(map(Source.of, files))
            with plan_import(find_project(project.strip()), sources, options) as planned:
                usual = planned.plan.totals | {"unchanged": planned.plan.counts[Fate.SAME]}
                _advise(planned.reading.report)
                self.print_plan(planned.plan, planned.reading.report, usual)
            return
        seen: Json = {}

        def look(plan: Plan, report: Report) -> None:
            _advise(report)
            rows = plan.rows() if plan.counts[Fate.IN_DOUBT] else ()
            seen["in_doubt"] = [row for row in rows if row.fate == Fate.IN_DOUBT]
            seen["unread"] = listed_unread(report.unread)

        result = import_files(project, files, options, approve=look)
        usual = {name: getattr(result, name) for name in (*TOTALS, "rejected", "warnings")}
        self.print_result(
            usual,
            import_id=result.import_id,
            counts=result.counts,
            relation=result.relation,
            missing_rows=result.missing_rows,
            **seen,
        )

    def explain(self, refusal: Refusal) -> str:
        return super().explain(refusal) + f" {HOW_TO_MAP}" * (NO_OPTION in str(refusal))

    def totals_line(self, document: Json) -> str:
        if self.machine:
            return (
                f"Propositions added: {document['added']:,}. "
                f"Answers of the machine “{self.machine}”: {document['labels']:,}."
            )
        return (
            f"Propositions added: {document['added']:,}. Changed: {document['updated']:,}. "
            f"Labels: {document['labels']:,}. Links: {document['links']:,}."
            + (f" Moved: {document['moved']:,}." if document["moved"] else "")
        )


def _value(text: str) -> tuple[str, str, str]:
    name, option = pair(text)
    key, colon, cell = name.partition(":")
    if not (key and colon and cell.strip()):
        raise ArgumentTypeError(f"“{text}” should be like stance:favour=pro")
    return key, cell, option


def _advise(report: Report) -> None:
    if any(NO_OPTION in each.reason for each in report.rejected):
        report.warn(HOW_TO_MAP)
    if any(MAY_BE_ANNOTATORS in each for each in report.warnings):
        report.warn("For a column of each annotator, add --annotator-columns KEY=GLOB.")
