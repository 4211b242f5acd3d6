from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from annotation.analyses.queries.comparisons import (
    compare,
    group_choice,
    speaker_choice,
    with_sample,
)
from annotation.analyses.queries.labels import labels_of
from annotation.analyses.queries.pairs import support_pairs
from annotation.analyses.stats import comparing
from annotation.analyses.stats.sampling import basis_lines
from annotation.analyses.views.figures import MOST_ACROSS
from annotation.common.pages.figures import number, percent
from annotation.jobs.commands import ArgumarkCommand
from annotation.projects.queries import project_named


class Command(ArgumarkCommand):
    help = "Compare the labels by speaker, by group, and between claims and their premises."

    def add_arguments(self, parser: ArgumentParser) -> None:
        repeatable: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME"}
        parser.add_argument("project")
        parser.add_argument("--question", default="", metavar="KEY", help="analyse only this one")
        parser.add_argument("--speaker", help="a speaker to compare; repeatable", **repeatable)
        parser.add_argument("--group", help="a saved group to compare; repeatable", **repeatable)
        parser.add_argument("--by", metavar="COLUMN", help="take a column's values as the groups")
        parser.add_argument("--value", help="one of that column's values; repeatable", **repeatable)
        parser.add_argument(
            "--finished-only",
            action="store_true",
            help="count only pairs whose ends have a final label for every type",
        )
        parser.add_argument("--json", action="store_true")

    def handle(self, *_: Any, **options: Any) -> None:
        project = project_named(options["project"])
        labels, question = labels_of(project), options["question"]
        given = labels.of_question(question) if question else labels
        labels = with_sample(given)
        choice = speaker_choice(project, labels, options["speaker"])
        speakers = compare(project, labels, choice).of_speakers()
        choice = group_choice(project, labels, options["by"], options["value"], options["group"])
        groups = compare(project, labels, choice).of_groups()
        claims = support_pairs(project, given, options["finished_only"], question).analysis()
        if options["json"]:
            analyses = {"speakers": speakers, "groups": groups, "claims_by_premises": claims}
            self.print_json({name: asdict(each) for name, each in analyses.items()})  # type: ignore[call-overload]
        else:
            used = basis_lines(labels.basis_by_type, {each.key: each.key for each in labels.shown})
            lines = [*used, "", *_speakers(speakers), *_groups(groups), *_claims(claims)]
            self.stdout.write("\n".join(lines))


def _speakers(analysis: comparing.SpeakerAnalysis) -> list[str]:
    tests = [f"{each.type}: {_test(each.test)}" for each in analysis.tests if each.test]
    return ["Speakers", *_shares(analysis), *tests, ""]


def _groups(analysis: comparing.GroupAnalysis) -> list[str]:
    differences = [
        f"{each.type}: {each.higher} above "
        f"{each.second if each.higher == each.first else each.first}, {_evidence(each)}"
        for each in analysis.tests
        if each.is_clear
    ]
    if not differences and any(each.test or each.low is not None for each in analysis.tests):
        differences = ["No clear difference."]
    return ["Groups", *_shares(analysis), *differences, ""]


def _claims(analysis: comparing.ClaimsByPremises) -> list[str]:
    lines = [f"Claims (rows) by premises (columns): z-scores of {analysis.pairs:,} support pairs"]
    if analysis.basis.in_corpus:
        lines.append(analysis.basis.words("support pairs"))
    if analysis.pairs:
        rows = analysis.z.items()
        lines += _table({claim: {k: number(z, 2) for k, z in row.items()} for claim, row in rows})
    if analysis.correlation_with_paper is not None:
        lines.append(f"Correlation with the paper's figure: {analysis.correlation_with_paper:.2f}")
    return lines


def _shares(analysis: comparing.SpeakerAnalysis | comparing.GroupAnalysis) -> list[str]:
    cells = {
        name: {key: _share(each) for key, each in row.items()}
        for name, row in analysis.shares.items()
    }
    for name, means in analysis.means.items():
        cells[name] |= {f"{key}, mean": number(each.mean, 2) for key, each in means.items()}
    if not cells:
        return ["Nothing to compare."]
    keys = list(next(iter(cells.values())))
    if len(keys) > MOST_ACROSS:
        cells = {key: {name: row[key] for name, row in cells.items()} for key in keys}
    return _table(cells)


def _share(it: comparing.TypeShare) -> str:
    if it.low is None:
        return f"{percent(it.share, 1)} of {it.labelled:,}"
    return f"{percent(it.share, 1)} ({percent(it.low, 1)} to {percent(it.high, 1)})"


def _evidence(pair: comparing.PairTest) -> str:
    least, most = sorted(abs(each or 0) * 100 for each in (pair.low, pair.high))
    words = _test(pair.test) if pair.test else f"by {least:.1f} to {most:.1f} points"
    if pair.may_be_its_speakers:
        words = f"perhaps only among these speakers: {words}"
    if pair.speaker_test is None or pair.speaker_test.p is None:
        return f"{words}; too few speakers to allow for them"
    p, corrected = pair.speaker_test.p, pair.speaker_corrected_p
    return f"{words}; allowing for speakers, p {p:.2g}, corrected {corrected:.2g}"


def _test(test: comparing.ChiSquared) -> str:
    figures = f"chi-squared {test.statistic:.1f}, p {test.p:.2g}, corrected {test.corrected_p:.2g}"
    return figures + " (small counts: p is rough)" * test.counts_too_small


def _table(cells: Mapping[str, Mapping[str, str]]) -> list[str]:
    rows = [["", *next(iter(cells.values()))], *([name, *r.values()] for name, r in cells.items())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        for name, *rest in rows
    ]
