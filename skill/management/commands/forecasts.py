from argparse import ArgumentParser
from typing import Any

from skill.league.queries import league_of
from skill.management.base import RatedCommand
from skill.ratings.queries.forecasts import forecast_line, forecast_rows
from skill.stats.catalogue import DEFAULT_PREDICTOR, PREDICTORS


class Command(RatedCommand):
    help = "Print each debate's forecast, made from earlier rounds only. One JSON object a line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument(
            "--model",
            type=lambda name: name.lower().replace("-", "_"),
            choices=list(PREDICTORS),
            default=DEFAULT_PREDICTOR,
            help="default: %(default)s",
        )

    def handle(self, project: str, model: str, **given: Any) -> None:
        league = league_of(self.rated_project(project))
        if PREDICTORS[model].is_oracle:
            self.stderr.write(f"Warning: {model} is an oracle. It sees what a forecast may not.")
        if league.run and model not in league.run.summary["predictors"]:
            lacking = "type shares" if PREDICTORS[model].reads_types else "text"
            self.stderr.write(f"Warning: no rated debate has {lacking}, so {model} does without.")
        for row in forecast_rows(league).iterator(5_000):
            self.print_json(forecast_line(row, model))
