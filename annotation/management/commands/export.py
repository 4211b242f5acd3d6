import codecs
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.common.errors import Refusal
from annotation.corpus.formats.options import OFFSETS
from annotation.corpus.models import Split
from annotation.jobs.commands import ArgumarkCommand
from annotation.labelling.models import Origin, Queue
from annotation.projects.queries import project_named
from annotation.publishing.actions.exports import export, export_to
from annotation.publishing.queries.selection import Selection
from annotation.publishing.writers.catalogue import FORMATS

BINARY = (".zip", ".xlsx")


class Command(ArgumarkCommand):
    help = "Write the dataset, with how each label came to be. An unfinished label is left empty."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("--format", choices=FORMATS, help="by default jsonl, or csv or xlsx if PATH ends so")
        add("--output", type=Path, metavar="PATH", help="by default, standard output")
        for name, known in (("split", Split), ("origin", Origin), ("queue", Queue)):
            add(f"--{name}", action="append", default=[], choices=known.values, help="only these")
        add("--only-finished", action="store_true", help="only propositions with every label")
        add("--without-machine", action="store_true", help="only labels that a person has seen")
        add("--vote-shares", action="store_true", help="add each option's share of the answers")
        add("--pseudonyms", action="store_true", help="name nobody; omit notes and times")
        add(
            "--keep-column",
            action="append",
            default=[],
            metavar="NAME",
            help="an imported column to keep; with pseudonyms the others are left out",
        )
        add("--offsets", choices=OFFSETS, default="code-points", help="doccano: the unit of spans")

    def handle(self, project: str, output: Path | None, **given: Any) -> None:
        names: tuple[str, ...] = (
            "split",
            "origin",
            "queue",
            "only_finished",
            "pseudonyms",
            "offsets",
        )
        names += ("keep_column", "without_machine", "vote_shares")
        selection = Selection(*(given[name] for name in names))
        by_suffix = {".csv": "csv", ".xlsx": "xlsx"}.get(output.suffix.lower() if output else "")
        chosen = given["format"] or by_suffix or "jsonl"
        if output and str(output) != "-":
            export_to(project_named(project), output, chosen, selection)
            self.stderr.write(f"Wrote {output}.")
        elif FORMATS[chosen].ending.endswith(BINARY) and self.stdout.isatty():
            raise Refusal(f"The format {chosen} is not text. Name a file with --output.")
        else:
            self._print(export(project_named(project), chosen, selection).chunks)

    def _print(self, chunks: Iterator[bytes]) -> None:
        """As bytes, so that the terminal's encoding and line ends change nothing."""
        if binary := getattr(self.stdout, "buffer", None):
            binary.writelines(chunks)
            binary.flush()
        else:
            for text in codecs.iterdecode(chunks, "utf-8"):
                self.stdout.write(text, ending="")
