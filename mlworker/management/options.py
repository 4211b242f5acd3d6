"""The options that several commands share."""

from argparse import ArgumentParser
from pathlib import Path

from annotation.analyses.queries.groupings import AUTO, PERIODS
from mlworker.engine import PRESETS


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default="default",
        type=_model,
        help=f"{', '.join(PRESETS)}, a name on the Hugging Face hub, or a folder",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def _model(name: str) -> str:
    """A worker in another directory may take the job, so a folder is named in full."""
    is_folder = name and name not in PRESETS and Path(name).is_dir()
    return str(Path(name).resolve()) if is_folder else name


def add_grouping_options(parser: ArgumentParser, by_help: str) -> None:
    parser.add_argument("--by", default="", metavar="COLUMN", help=by_help)
    parser.add_argument("--period", default="", choices=[*PERIODS, AUTO], help="of its dates")
    for flag, name, what in (
        ("--value", "values", "only this value of the column"),
        ("--group", "groups", "a saved group"),
        ("--question", "question", "only this question"),
    ):
        parser.add_argument(
            flag, dest=name, action="append", default=[], metavar="NAME", help=f"{what}; repeatable"
        )
