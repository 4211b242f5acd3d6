"""What every reader produces, whatever the file looked like."""

import copyreg
from collections.abc import Mapping
from datetime import datetime
from types import MappingProxyType
from typing import Any, NamedTuple

from annotation.questions.answer import Answer
from annotation.questions.spec import Spec

LINK_KINDS = ("support", "attack", "rephrase")
# Columns of `Record.extra` that place a proposition. Its order is that within its turn.
DOCUMENT, TURN, ORDER, START, END = "document", "turn", "order", "start", "end"
# What an export says of a proposition that was merged, split or reworded.
ORIGIN_IDS, ORIGIN_TEXT = "origin_ids", "origin_text"


class Type(NamedTuple):
    key: str
    name: str
    spec: Spec

    @property
    def has_spans(self) -> bool:
        return bool(self.spec.span_labels)


class LabelRecord(NamedTuple):
    """An answer in a file, with who gave it and how. With no annotator it is final."""

    type: str
    answer: Answer
    annotator: str = ""
    seconds: float | None = None
    answered_at: datetime | None = None
    queue: str = ""
    shown_label: bool | None = None
    note: str = ""
    is_raised: bool = False
    is_adjudication: bool = False
    spans_proposed: bool = False
    # Only a file of raw judgments knows the rest. The step is its position in the item's history.
    step: int = 0
    is_simulated: bool = False
    guideline_version: int | None = None
    routing: int | None = None
    # For an adjudication: how many of the item's judgments came before it.
    judgments_seen: int | None = None
    # Of a machine's answer, whose note is its reason: 1 - P(default option).
    probability: float | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Stored imports know their file by a digest of its pickled labels.

        So a field that was added since is pickled only where it is set.
        """
        fields = self[:-1] if self.probability is None else self
        return copyreg.__newobj__, (LabelRecord, *fields)  # type: ignore[attr-defined]


class Placement(NamedTuple):
    """Where an item was in its study. The numbers refer to a `setup.Setup`."""

    type: str = ""
    queue: str = ""
    wanted: int = 0
    probability: float | None = None
    is_audit: bool = False
    round: int | None = None
    run: int | None = None
    routing: int | None = None
    machine_option: str = ""
    confidence: float | None = None
    # Of being drawn for its round.
    chance: float | None = None
    # Of being drawn for the estimates.
    sample_chance: float | None = None
    # If its question is finished by audit.
    audit_place: int | None = None
    accepted_under: int | None = None


class LinkTo(NamedTuple):
    """From the record that holds it, as premise, to the claim with this id."""

    kind: str
    claim: str


class Record(NamedTuple):
    """One proposition. Several records may have the same id, such as one for each annotator."""

    # Empty if the file gives it none.
    id: str
    text: str
    speaker: str = ""
    group: str = ""
    extra: Mapping[str, str] = MappingProxyType({})
    labels: tuple[LabelRecord, ...] = ()
    links: tuple[LinkTo, ...] = ()
    file: str = ""
    line: int = 0
    # Argument maps and tables often space the same proposition differently.
    from_map: bool = False
    placement: Placement | None = None
    # None unless the project takes the setup of the record's study.
    split: str | None = None
    # Whose row it is, in a file with a row for each annotator. Their nth rows with one text are
    # about one proposition, where no id says otherwise.
    voice: str = ""
