from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from annotation.common.pages.figures import duration, percent, percent_down
from annotation.jobs.commands import ArgumarkCommand
from annotation.labelling.scores.models import ModelRun
from annotation.projects.queries import project_named
from mlworker.actions.training import start_training
from mlworker.management.options import add_model_options
from mlworker.queries.reports import TypeReport
from mlworker.queries.sizes import with_hours_saved


class Command(ArgumarkCommand):
    help = "Train on a project's labelled items, and propose k."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        add_model_options(parser)
        parser.add_argument(
            "--no-score", action="store_true", help="leave eval and heldout unscored"
        )
        parser.add_argument("--machine", default="", help="also learn from this machine's labels")
        parser.add_argument("--written", action="store_true", help="and from the LLM's examples")

    def handle(
        self, project: str, model: str, seed: int, json: bool, no_score: bool, **options: Any
    ) -> None:
        found = project_named(project)
        result = self.run_job(
            start_training(
                found,
                model,
                seed,
                score=not no_score,
                machine=options["machine"],
                written=options["written"],
            )
        )
        self.print_run(found.runs.get(pk=result["run"]), json)

    def print_run(self, run: ModelRun, json: bool) -> None:
        reports = with_hours_saved(run)
        for note in filter(None, (_note(each, run) for each in reports)):
            self.stderr.write(note)
        if json:
            types = {report.key: asdict(report) for report in reports}
            about = {"model": run.model, "seconds": run.seconds, "run": run.pk}
            about |= {"machine_labelled": run.machine_labelled, "model_written": run.model_written}
            self.print_json(about | {"columns": run.columns, "types": types})
            return
        beside = f", read with {', '.join(run.columns)}" if run.columns else ""
        beside += f", and {run.stand_ins:,} stand-ins" if run.stand_ins else ""
        self.stdout.write(
            f"Run {run.pk}: {run.model}, {run.examples:,} propositions{beside}, "
            f"{duration(run.seconds)}."
        )
        width = max(len(name) for name in ("question", *(report.key for report in reports)))
        self.stdout.write(
            f"{'question':<{width}}  accuracy  majority  precision  recall      F1     AUC  "
            f"{'k':<13}  coverage  recall at k (at least)"
        )
        for report in reports:
            self.stdout.write(f"{report.key:<{width}}  {_figures(report)}")


def _note(report: TypeReport, run: ModelRun) -> str:
    if report.change:
        return f"{report.key}: since the training began, {report.change}. Train again."
    if not (run.is_trained or report.is_learnt):
        return (
            f"{report.key}: it has answered too few labelled items to be measured, so the question "
            "stays with the run that routes it, if any."
        )
    if report.has_starters_k:
        return (
            f"{report.key}: k and its coverage are the starter's, measured on US2016. They are "
            "unverified until this project's labels or its audit confirm them."
        )
    if report.only_proposes:
        return f"{report.key}: too few labels are a no, so it can only propose spans."
    if report.mostly_positive and not report.is_learnt:
        return f"{report.key}: too few labels are “{report.default}” to learn it."
    if not (report.is_learnt or report.default):
        return f"{report.key}: {report.items:,} labels are too few, or too alike, to learn it."
    if report.labels_to_cover or not report.is_learnt:
        return _too_few(report)
    if report.unlearnt:
        return f"{report.key}: too few labels to learn {', '.join(report.unlearnt)}."
    return ""


def _too_few(report: TypeReport) -> str:
    purpose = "for a k above 0" if report.is_learnt else "to learn it"
    can_tell = report.positives and report.labels_to_cover
    more = f" About {report.labels_to_cover:,} more labels would allow a k." if can_tell else ""
    if report.positives_worth != report.positives:
        more = (
            " Some rounds favoured likely positives, so for k they are worth "
            f"{report.positives_worth} that were drawn at random.{more}"
        )
    return (
        f"{report.key}: {report.positives} positives in {report.items:,} labels are too few "
        f"{purpose}, so every item will be annotated.{more}"
    )


def _figures(report: TypeReport) -> str:
    widths = {"accuracy": 8, "baseline": 8, "precision": 9, "recall": 6, "f1": 6, "auc": 6}
    scores = "  ".join(percent(getattr(report, name), 1).rjust(n) for name, n in widths.items())
    if not report.default:
        return f"{scores}  no default option, so all is annotated"
    k = f"{report.k:g} {report.ensemble}"
    limit = "unverified" if report.has_starters_k else percent_down(report.recall_low)
    recall = percent_down(report.expected_recall)
    return f"{scores}  {k:<13}  {report.coverage:>8.0%}  {recall} ({limit})"
