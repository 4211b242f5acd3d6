from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from annotation.analyses.queries.estimates import Difference, Estimate, Share, estimates_of
from annotation.analyses.queries.groupings import grouping_of
from annotation.analyses.queries.report import Report
from annotation.analyses.queries.samples import LABELS, MACHINE, SAMPLE, samples_of
from annotation.common.errors import Refusal
from annotation.common.pages.figures import percent
from annotation.jobs.commands import ArgumarkCommand
from annotation.labelling.scores.queries import latest_run
from annotation.projects.queries import project_named
from mlworker.actions.sampling import start_scoring_corpus
from mlworker.management.options import add_grouping_options
from mlworker.queries.sample_plans import can_score


class Command(ArgumarkCommand):
    help = "Estimate each question's share of the whole corpus, with 95% intervals."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        add_grouping_options(parser, "also for each value of this column")
        parser.add_argument("--chart", type=_svg_path, metavar="FILE.svg", help="also draw them")
        parser.add_argument("--json", action="store_true", help="print one JSON document")

    def handle(self, project: str, json: bool, **options: Any) -> None:
        found, keys = project_named(project), options["question"]
        grouping = grouping_of(found, *(options[it] for it in ("by", "values", "groups", "period")))
        # Until the sample has an answer, the shares are the machine's.
        lacking = [each for each in samples_of(found, keys) if each.basis not in (SAMPLE, LABELS)]
        if can_score(found, lacking):
            to_score = [each.type.key for each in lacking]
            first = "" if latest_run(found) else "trains the starter and "
            self.stderr.write(
                f"No sample has an answer for {', '.join(to_score)}. To give the machine's own "
                f"shares, this first {first}scores the corpus."
            )
            self.run_job(start_scoring_corpus(found, to_score))
        if options["chart"]:
            by = "group" if options["groups"] else options["by"]
            _write_chart(Report(samples_of(found, keys), grouping, by), options["chart"])
        estimates = estimates_of(found, grouping, keys)
        notes = {key.partition(":")[0]: each.notes for key, each in estimates.items()}
        for key, sentences in notes.items():
            if sentences:
                self.stderr.write(f"{key}: {' '.join(sentences)}")
        if json:
            self.print_json({key: asdict(each) for key, each in estimates.items()})
        else:
            self.stdout.write("\n\n".join("\n".join(_lines(*it)) for it in estimates.items()))


def _svg_path(name: str) -> Path:
    """Checked before any scoring, which can take minutes."""
    path = Path(name)
    if path.suffix.lower() != ".svg":
        raise ArgumentTypeError("a chart is an SVG file, so its name must end in .svg")
    if not path.parent.is_dir():
        raise ArgumentTypeError(f"there is no folder {path.parent}")
    return path


def _write_chart(report: Report, path: Path) -> None:
    if not report.categories:
        raise Refusal("There is no share to chart yet. Draw a sample, and answer it.")
    try:
        path.write_text(report.svg(report.shares_chart()), encoding="utf-8")
    except OSError as error:
        raise Refusal(f"Cannot write {path}: {error.strerror}.") from None


def _lines(key: str, estimate: Estimate) -> Iterator[str]:
    yield key + " (the machine's own shares)" * (estimate.basis == MACHINE)
    rows = [("all", estimate.all), *estimate.groups.items()]
    width = max(len(name) for name, _ in rows)
    yield from (f"  {name:<{width}}  {_share(share)}" for name, share in rows)
    yield from map(_difference, estimate.differences)


def _share(it: Share) -> str:
    interval = "" if it.low is None else f"{percent(it.low, 1)} to {percent(it.high, 1)}"
    counts = f"{it.labelled:,} of {it.propositions:,} labelled"
    return f"{percent(it.share, 1):>6}  {interval:<15}  {counts}"


def _difference(it: Difference) -> str:
    points = f"{it.difference * 100:+.1f} points ({it.low * 100:+.1f} to {it.high * 100:+.1f})"
    test = (
        "" if it.speaker_test.p is None else f"; allowing for speakers, p {it.speaker_test.p:.2g}"
    )
    return f"  {it.first} minus {it.second}: {points}{test}"
