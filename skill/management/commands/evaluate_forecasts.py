from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from annotation.common.errors import Refusal
from skill.league.queries import evaluation_of, funnel, league_of
from skill.management.base import RatedCommand
from skill.stats.catalogue import PREDICTORS

COMPARISONS = {
    "running": "Every debate with a winner, forecast from earlier rounds",
    "tested": "The paper's experiment: the test half of each year or block",
}
ROOMS = (
    "{accuracy[n]:,} rooms: skill is right {accuracy[value]:.1%} of the time "
    "({accuracy[low]:.1%} to {accuracy[high]:.1%}), with log loss {log_loss[value]:.4f}"
)


class Command(RatedCommand):
    help = "Compare the predictors. With --json, also give the funnel and the six analyses."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--json", action="store_true", help="print every figure as JSON")

    def handle(self, project: str, **given: Any) -> None:
        found = self.rated_project(project, evaluate=True)
        evaluation = evaluation_of(found)
        if evaluation is None:
            raise Refusal(f"“{found}” has no debates. `argumark import-debates` adds them.")
        if given["json"]:
            self.print_json({"funnel": asdict(funnel(league_of(found))), **evaluation.figures})
            return
        for name, title in COMPARISONS.items():
            self.stdout.write(f"{title}\n{_table(evaluation.figures[name])}\n\n")
        if rooms := evaluation.figures.get("rooms"):
            line = rooms.get("too_thin") or ROOMS.format(**rooms)
            self.stdout.write(f"Rooms: which of two sides ends above the other\n  {line}\n")


def _table(comparison: dict[str, Any]) -> str:
    if "too_thin" in comparison:
        return f"  {comparison['too_thin']}"
    lines = [
        f"  {comparison['debates']:,} debates".ljust(26) + "Accuracy (95% interval)   Log loss"
    ]
    for key, predictor in PREDICTORS.items():
        if score := comparison["scores"].get(key):
            name = f"{key} (oracle)" if predictor.is_oracle else key
            accuracy = "{value:.1%} ({low:.1%} to {high:.1%})".format(**score["accuracy"])
            loss = f"{score['log_loss']['value']:.4f}" if score["log_loss"] else "–"
            lines.append(f"  {name:24}{accuracy:26}{loss}")
    return "\n".join(lines)
