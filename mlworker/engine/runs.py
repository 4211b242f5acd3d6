"""A run's folder: what is in it, and how parts get there whole or not at all.

plan/run.json        the record of the run
plan/examples.json   what it learns from
plan/encoder-N/      a copy of a pretrained encoder, once for all folds
plan/*-encoder/      the same for questions with options, beside the examples' vectors
fold-N/              the weights that fold N learnt, and its out-of-fold logits
final/               the calibration; present once the run can score
"""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from annotation.common.errors import Refusal
from mlworker.engine.markings import Marking
from mlworker.engine.questions import Question
from mlworker.engine.recipes import Recipe
from mlworker.engine.records import Example
from mlworker.engine.upgrades import upgraded_example, upgraded_run

PARTIAL = ".partial-"


@dataclass(frozen=True)
class Run:
    """Everything needed to repeat a run, but for the examples."""

    model: str  # as it was asked for: a preset, a hub name or a folder
    revision: str  # each encoder's hub commit, or a digest of a folder's weights, joined by +
    seed: int
    folds: int
    questions: list[Question]
    fold_of: list[int]  # per example
    markings: list[Marking]  # of the questions whose spans are learnt
    recipe: Recipe
    versions: dict[str, str]  # of the libraries; also the device and the precision
    # The columns that are read with a text, and whether nearly every example has each.
    context: dict[str, bool] = field(default_factory=dict)
    # The questions on which the examples only correct the starter.
    started: list[str] = field(default_factory=list)

    @property
    def types(self) -> list[str]:
        """The keys of the questions that are answered yes or no."""
        return [each.key for each in self.questions if not each.options]

    @property
    def with_options(self) -> list[Question]:
        return [each for each in self.questions if each.options]

    @property
    def span_columns(self) -> int:
        return sum(each.width for each in self.markings)


def plan_folder(folder: Path) -> Path:
    return folder / "plan"


def encoder_folder(plan: Path, number: int = 0) -> Path:
    return plan / f"encoder-{number}"


def fold_folder(folder: Path, fold: int) -> Path:
    return folder / f"fold-{fold}"


def final_folder(folder: Path) -> Path:
    return folder / "final"


@contextmanager
def written_whole(target: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes `target` if the block succeeds. The first writer wins."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=PARTIAL, dir=target.parent, ignore_cleanup_errors=True
    ) as scratch:
        # One level down, because a temporary folder is closed to other users' workers.
        partial = Path(scratch) / target.name
        partial.mkdir()
        try:
            yield partial
            partial.rename(target)
        except OSError:
            if not target.is_dir():
                raise


def remove_partials(folder: Path) -> None:
    """Clear away what killed workers left."""
    for partial in folder.glob(f"{PARTIAL}*"):
        shutil.rmtree(partial, ignore_errors=True)


def write_plan(plan: Path, run: Run, examples: Sequence[Example]) -> None:
    rows = [vars(example) for example in examples]
    (plan / "examples.json").write_text(json.dumps(rows, default=dict))
    (plan / "run.json").write_text(json.dumps(asdict(run)))


def read_run(folder: Path) -> Run:
    path = plan_folder(folder) / "run.json"
    if not path.is_file():
        raise Refusal(f"There is no trained model in {folder}. Train one again.")
    fields = upgraded_run(json.loads(path.read_text()))
    fields["questions"] = [Question(**each) for each in fields["questions"]]
    fields["markings"] = [Marking(**each) for each in fields["markings"]]
    fields["recipe"] = Recipe(**fields["recipe"])
    return Run(**fields)


def read_examples(folder: Path) -> list[Example]:
    rows = json.loads((plan_folder(folder) / "examples.json").read_text())
    return [Example(**upgraded_example(row)) for row in rows]


def finished_folds(folder: Path) -> list[int]:
    return [fold for fold in range(read_run(folder).folds) if fold_folder(folder, fold).is_dir()]
