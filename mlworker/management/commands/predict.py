from argparse import ArgumentParser
from dataclasses import asdict
from functools import partial
from typing import Any

from annotation.common.files.sources import Source
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.readers.files import CorpusFiles
from annotation.importing.commands import READING_OPTIONS, add_reading_flags, pair
from annotation.importing.queries import types_of
from annotation.importing.summaries import listed_unread, unread_sentence
from annotation.jobs.commands import ArgumarkCommand
from annotation.labelling.scores.queries import trained_run
from annotation.projects.queries import project_named
from mlworker.predictions import score_records
from mlworker.queries.columns import cells_in, hidden_since
from mlworker.queries.reports import type_reports

HOLDING_ROWS = ("file", "sheet", "lines")


class Command(ArgumarkCommand):
    help = "Score a file with the latest model and its k, as JSON Lines. Nothing is stored."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("file")
        parser.add_argument("--json", action="store_true", help="print one JSON list instead")
        pairs: dict[str, Any] = {"action": "append", "type": pair, "default": []}
        parser.add_argument("--column", **pairs, metavar="HEADER=FIELD", help="such as Quote=text")
        add_reading_flags(parser)

    def handle(self, project: str, file: str, json: bool, **given: Any) -> None:
        found = project_named(project)
        run = trained_run(found)
        flags = {name: given[name] for name in READING_OPTIONS}
        options = ImportOptions(dict(given["column"]), without_labels=True, **flags)
        records = partial(CorpusFiles, [Source.of(file)], types_of(found), options)
        # Read through once first, so that a file that cannot be read leaves no partial output.
        checked = records()
        unseen = set(run.columns).difference(hidden_since(run))
        for record in checked:
            unseen -= cells_in(list(unseen), record.group, record.extra).keys()
        report = checked.reading.report
        for rejection in report.rejected:
            self.stderr.write(f"Skipped: {rejection}")
        lost_rows = [it for it in listed_unread(report.unread) if it["kind"] in HOLDING_ROWS]
        self.print_problems((), [*report.warnings, *map(unread_sentence, lost_rows)])
        for name in sorted(unseen):
            self.stderr.write(
                f"Warning: the model reads a column “{name}” beside each text, and the file has "
                "none. It goes by the text alone."
            )
        reports = type_reports(run)
        if unverified := [each.key for each in reports if each.has_starters_k]:
            self.stderr.write(
                f"Warning: the k proposed for {', '.join(unverified)} is the starter's, and "
                "unverified."
            )
        for each in reports:
            if each.change:
                self.stderr.write(
                    f"Warning: {each.key} is not scored. Since run {run.pk}, {each.change}. "
                    "Train again."
                )
        lines = map(asdict, score_records(run, records()))
        for document in [list(lines)] if json else lines:
            self.print_json(document)
