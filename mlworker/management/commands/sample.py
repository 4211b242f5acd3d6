from argparse import ArgumentParser
from typing import Any

from annotation.analyses.queries.samples import drawn_items, samples_of
from annotation.jobs.commands import ArgumarkCommand
from annotation.projects.queries import project_named
from mlworker.actions.sampling import start_draw
from mlworker.management.options import add_grouping_options


class Command(ArgumarkCommand):
    help = "Draw more items for the estimates, and queue them. Prints a JSON line for each."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--size", type=int, required=True, help="about how many a question")
        parser.add_argument("--seed", type=int, default=0)
        add_grouping_options(parser, "draw more from the small groups of this column")

    def handle(self, project: str, size: int, seed: int, **options: Any) -> None:
        found, keys = project_named(project), options["question"]
        favour = {name: options[name] for name in ("values", "groups", "period")}
        job = start_draw(found, size, keys, seed=seed, column=options["by"], **favour)
        result = self.run_job(job)
        for each in drawn_items(found, result["number"]):
            self.print_json({"id": each.id, "type": each.type})
        for sample in samples_of(found, keys):
            done, drawn = sample.progress, result["drawn"].get(sample.type.key, 0)
            note = f"{done.type}: drew {drawn:,}" + ", all that was left" * (not done.left_to_draw)
            if done.type in result["uniform"]:
                note += ". No model scores this question, so the draw is uniform"
            if (earlier := done.drawn - done.answered - drawn) > 0:
                note += f". {earlier:,} from earlier draws still have no label"
            self.stderr.write(f"{note}.")
