import json
import os
import subprocess
import sys
import tempfile
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.common.errors import Refusal
from annotation.common.files.json_objects import Json
from annotation.common.pages.figures import percent
from annotation.corpus.formats.options import ImportOptions
from annotation.importing.commands import pair
from annotation.jobs.commands import ArgumarkCommand
from annotation.projects.queries import project_named
from annotation.questions.kinds import KINDS, spec_of
from annotation.questions.queries import active_types
from annotation.study.guidelines.actions.adding import proposed
from mlworker.actions.finishing import FINISHES
from mlworker.management.options import add_model_options
from mlworker.replay.loading import Asked, load
from mlworker.replay.people import Team
from mlworker.replay.report import report
from mlworker.replay.study import ROUND_SHARE, ReplayPlan, SimulatedStudy

TEAM_OPTIONS = {
    "miss_rate": "share of positives that an annotator overlooks (from the paper's alpha)",
    "false_yes_rate": "share of negatives that an annotator calls yes (from the paper's alpha)",
    "confusion_rate": f"share of options that are taken for another ({Team.confusion_rate:g})",
    "annotate_seconds": "per item (the paper's, by annotator and type)",
    "review_seconds": "per item (the paper's, by annotator and type)",
    "review_miss_factor": f"how many times more a reviewer overlooks ({Team.review_miss_factor:g})",
    "adjudicator_error": f"share of wrong decisions ({Team.adjudicator_error:g})",
    "adjudicate_seconds": f"per decision ({Team.adjudicate_seconds:g})",
}
OUTLINE_OPTIONS = ("kind", "options", "default", "tolerance")
PLAN_OPTIONS = {
    "round_share": f"share of the corpus in each round (the short way, or {ROUND_SHARE:g})",
    "eval_share": f"share of the corpus in eval ({ReplayPlan.eval_share:g})",
}
FIGURES = ("coverage", "recall_at_k", "adjudicated", "accuracy", "recall", "f1")
HEADS = (*(name.replace("_", " ") for name in FIGURES[:-1]), "F1", "single F1", "double F1")


class Command(ArgumarkCommand):
    help = "Run the three stages on a labelled file, with simulated annotators. Nothing is kept."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        add_model_options(parser)
        add = parser.add_mutually_exclusive_group().add_argument
        add("--project", help="take the questions, and the columns to read, from this project")
        add("--question", metavar="KEY", help="the file's one question, with the next four flags")
        add = parser.add_argument
        add("--kind", choices=KINDS)
        add("--option", action="append", dest="options", metavar="NAME", help="or a span label")
        add("--default", metavar="NAME", help="the common answer, which the machine may cover")
        add("--tolerance", type=int, metavar="STEPS", help="of a scale")
        pairs: dict[str, Any] = {"action": "append", "type": pair, "default": []}
        add("--column", **pairs, metavar="HEADER=FIELD", help="such as published_label=stance")
        for name, meaning in (TEAM_OPTIONS | PLAN_OPTIONS).items():
            parser.add_argument(_flag(name), type=float, metavar="N", help=meaning)
        add("--finish", choices=FINISHES, default="review", help="how covered items are finished")
        add("--audit-reading", choices=("review", "blind"), help="of an audit's sample (review)")
        parser.add_argument("--in-scratch-home", action="store_true", help=SUPPRESS)

    def handle(self, file: str, model: str, seed: int, **options: Any) -> None:
        for_team, for_plan = (
            {name: options[name] for name in names if options[name] is not None}
            for names in (TEAM_OPTIONS, [*PLAN_OPTIONS, "finish", "audit_reading"])
        )
        team, plan = Team(seed, **for_team), ReplayPlan(model, **for_plan)
        if not (0 < for_plan.get("round_share", 1) <= 1 and 0 <= plan.eval_share <= 0.5):
            raise Refusal("--round-share is above 0 and at most 1; --eval-share is from 0 to 0.5.")
        if options["audit_reading"] and plan.finish != "audit":
            raise Refusal("--audit-reading goes with --finish audit.")
        if options["in_scratch_home"]:
            given, say = json.load(sys.stdin), self.stderr.write
            questions = [Asked(key, name, spec_of(*it)) for key, name, *it in given["questions"]]
            loaded = load(file, ImportOptions(given["fields"]), questions, given["shown"], say)
            study = SimulatedStudy(*loaded, team, plan, self.run_job, say)
            study.run()
            self.print_json(report(study))
            return
        flags = {"model": model, "seed": seed, **for_team, **for_plan}
        result = _replay_elsewhere(file, flags, _about_the_file(options))
        if options["json"]:
            self.print_json(result)
        else:
            self.stdout.write("\n".join(_summary(result)))


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _about_the_file(flags: dict[str, Any]) -> Json:
    outline = {name: flags[name] for name in OUTLINE_OPTIONS if flags[name] is not None}
    questions, shown = [], None
    if flags["question"] is not None and "kind" in outline:
        questions = [Asked(flags["question"], "", each.spec) for each in proposed(outline)]
    elif flags["question"] is not None or outline:
        raise Refusal("Describe a question with both --question KEY and --kind, and no --project.")
    elif flags["project"] is not None:
        project = project_named(flags["project"])
        questions = [Asked(each.key, each.name, each.spec) for each in active_types(project)]
        shown = project.shown_columns if project.imports.exists() else None
    described = [[key, name, spec.kind, spec.to_json()] for key, name, spec in questions]
    return {"questions": described, "shown": shown, "fields": dict(flags["column"])}


def _replay_elsewhere(file: str, options: dict[str, Any], about: Json) -> dict[str, Any]:
    """In a process with a data folder of its own, so that it cannot touch the user's."""
    flags = [f"{_flag(name)}={value}" for name, value in options.items()]
    with tempfile.TemporaryDirectory(prefix="argumark-replay-") as home:
        done = subprocess.run(
            [sys.executable, "-m", "argumark", "replay", "--in-scratch-home", *flags, "--", file],
            env={**os.environ, "ARGUMARK_HOME": home, "DATABASE_URL": "", "REDIS_URL": ""},
            input=json.dumps(about).encode(),
            stdout=subprocess.PIPE,
        )
    if done.returncode < 0:
        raise Refusal("The replay was killed. It may have run out of memory.")
    if done.returncode:
        sys.exit(done.returncode)  # It has said why.
    return json.loads(done.stdout)


def _summary(result: dict[str, Any]) -> Iterator[str]:
    yield result["note"]
    width = max(map(len, ["question", *result["types"]]))
    yield "  ".join(["question".ljust(width), *(name.rjust(6) for name in HEADS)])
    for key, row in result["types"].items():
        figures = (*(row[name] for name in FIGURES), row["single"]["f1"], row["double"]["f1"])
        cells = (
            percent(it, 1).rjust(max(len(name), 6)) for it, name in zip(figures, HEADS, strict=True)
        )
        yield "  ".join([key.ljust(width), *cells])
    for key, row in result["types"].items():
        if row["merges_options"]:
            aided, single, double = (
                percent(each["accuracy"], 1) for each in (row, row["single"], row["double"])
            )
            yield (
                f"{key}: recall and F1 take all options but the default as one. Accuracy tells "
                f"them apart: {aided} machine-aided, {single} single, {double} double."
            )
    for key, row in result["types"].items():
        if audit := row["finish"]:
            yield (
                f"{key}: {audit['machine_labels']:,} labels by the machine, after an audit of "
                f"{audit['audited']:,}. Its limit is {audit['limit']} positives that people would "
                f"have found among them. The file has {audit['missed']:,}."
            )
        elif result["parameters"]["finish"] == "audit":
            yield f"{key}: no audit would have saved time, so people saw every item."
    hours = result["hours"]
    share = hours["machine_aided"] / hours["double"] if hours["double"] else None
    yield (
        f"Human hours: {hours['machine_aided']:,.1f} machine-aided, {hours['single']:,.1f} single, "
        f"{hours['double']:,.1f} double. Machine-aided takes {percent(share, 1)} of double."
    )
