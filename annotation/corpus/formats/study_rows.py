"""The columns by which a file of raw judgments carries a whole study, and reading them."""

import re
from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta

from annotation.common.files.cells import BadLine, quoted
from annotation.corpus.formats import values
from annotation.corpus.formats.records import LabelRecord, Placement
from annotation.questions.kinds.yes_no import YES, read_value
from annotation.questions.spec import Spec

# Of an answer, then of its item.
ANSWER_COLUMNS = ("step", "revised_after", "simulated", "routing")
ITEM_COLUMNS = tuple(f"item_{name.removeprefix('is_')}" for name in Placement._fields[1:8])
# Only a study with a choice or a scale has these.
OPINION_COLUMNS = ("item_machine_option", "item_confidence")
# Only a study with a round that favoured likely positives has this.
CHANCE_COLUMN = "item_chance"
# Only a study with a drawn sample has this.
SAMPLE_COLUMN = "item_sample_chance"
# Only a study that is finished by audit has these.
AUDIT_COLUMNS = ("item_audit_place", "item_accepted_under")
SETUP_COLUMN = re.compile(r"study(_\d+)?")
# The `kind` of a row that holds no answer.
NO_ANSWER, WITHHELD, MACHINE_LABEL = "no answer", "withheld", "machine label"
# Under `set_aside`, for an answer that is set aside with all of its author's.
WITH_ANNOTATOR = "annotator"
SPLITS = ("", "training", "eval", "heldout")
# Stands in for the time of an answer that a pseudonymous file does not give.
NO_TIME = datetime(1970, 1, 1, tzinfo=UTC)
MOST_WANTED, MOST_NUMBER, MOST_SECONDS = 50, 1_000_000, 10**9
LAST_PLACE = 10**14
SMALLEST_CHANCE = 1e-12
Cells = Mapping[str, str]


def setup_columns(count: int) -> list[str]:
    return ["study", *(f"study_{number}" for number in range(2, count + 1))]


def study_columns(header: Collection[str]) -> set[str]:
    """Empty unless the header has them all, since another file may use any one of their names."""
    own = {"split", "guideline_version", "study", *ANSWER_COLUMNS, *ITEM_COLUMNS}
    if not own <= set(header):
        return set()
    return own.union(
        filter(SETUP_COLUMN.fullmatch, header),
        {*OPINION_COLUMNS, *AUDIT_COLUMNS, CHANCE_COLUMN, SAMPLE_COLUMN} & set(header),
    )


def setup_text(cells: Cells) -> str:
    names = setup_columns(sum(bool(SETUP_COLUMN.fullmatch(name)) for name in cells))
    return "".join(cells.get(name, "") for name in names)


def with_history(label: LabelRecord, cells: Cells, has_setup: bool) -> LabelRecord:
    """Without the setup, the numbers of guidelines and routings refer to nothing."""
    step = _whole(cells, "step") or 0
    # Agreement depends on how soon an answer was revised. The step keeps the times distinct.
    after = min(values.read_seconds(cells["revised_after"]) or 0, MOST_SECONDS)
    stand_in = NO_TIME + timedelta(seconds=after, microseconds=step) if step else None
    return label._replace(
        step=step,
        answered_at=label.answered_at or stand_in,
        is_simulated=_is_yes(cells, "simulated"),
        guideline_version=_whole(cells, "guideline_version") if has_setup else None,
        routing=_whole(cells, "routing") if has_setup else None,
    )


def read_placement(key: str, spec: Spec, cells: Cells) -> Placement:
    option, confidence = OPINION_COLUMNS
    opinion = spec.read_value(cells.get(option, ""), option)
    opinion = opinion if opinion in spec.ranks else ""
    probability = _number(cells, "item_probability", 1)
    return Placement(
        key,
        values.read_queue(cells["item_queue"]),
        _whole(cells, "item_wanted", MOST_WANTED) or 0,
        1.0 if opinion and not spec.default else probability,
        _is_yes(cells, "item_audit"),
        _whole(cells, "item_round"),
        _whole(cells, "item_run"),
        _whole(cells, "item_routing"),
        opinion,
        _number(cells, confidence, 1) if opinion and confidence in cells else None,
        _chance(cells, CHANCE_COLUMN),
        _chance(cells, SAMPLE_COLUMN),
        *(
            _whole(cells, name, most) if name in cells else None
            for name, most in zip(AUDIT_COLUMNS, (LAST_PLACE, MOST_NUMBER), strict=True)
        ),
    )


def read_split(cells: Cells) -> str:
    if (split := cells["split"].strip()) not in SPLITS:
        raise BadLine(f"the split {quoted(split)} is not training, eval or heldout.")
    return split


def _chance(cells: Cells, column: str) -> float | None:
    chance = _number(cells, column, 1) if column in cells else None
    if chance is not None and chance < SMALLEST_CHANCE:
        raise BadLine(f"the chance under “{column}” is too small for a drawn item.")
    return chance


def _is_yes(cells: Cells, column: str) -> bool:
    return read_value(cells[column], column) == YES


def _whole(cells: Cells, column: str, most: int = MOST_NUMBER) -> int | None:
    number = _number(cells, column, most)
    return None if number is None else int(number)


def _number(cells: Cells, column: str, most: int) -> float | None:
    if not (cell := cells[column].strip()):
        return None
    try:
        if 0 <= (number := float(cell.replace(",", "."))) <= most:
            return number
    except ValueError:
        pass
    raise BadLine(f"{quoted(cell)} under “{column}” is not a number from 0 to {most:,}.")
