"""The choices that a person can make about how files are read."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from annotation.common.errors import Refusal
from annotation.common.files.sentences import LANGUAGES
from annotation.corpus.formats.columns import LABEL, field_choices
from annotation.corpus.formats.drafts import KINDS
from annotation.questions.options import folded

UNITS = {
    "auto": "As given; plain text by sentence",
    "sentences": "One per sentence",
    "lines": "One per line",
}
OFFSETS = {
    "code-points": "Code points (made by a script)",
    "utf-16": "UTF-16 units (made in doccano's browser)",
}
# Where one of these is not given, a new version of a transcript is read as the one before it was.
LASTING = ("speakers", "not_speakers", "also_speakers", "drop_stage_directions", "language")


@dataclass(frozen=True)
class ImportOptions:
    # A column's field (see `columns.field_choices`), where the header does not say it.
    columns: dict[str, str] = field(default_factory=dict)
    # For a wide table, by a question's key: patterns such as `worker_*`. Each column that matches
    # has one annotator's answers.
    annotator_columns: dict[str, list[str]] = field(default_factory=dict)
    # By a question's key: the option that a cell means. An empty one means no label, and the cell
    # itself takes back what an earlier version of the file said.
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    # Names of options that a question is to gain. For a new one they are all, from low to high.
    add_options: dict[str, list[str]] = field(default_factory=dict)
    # A foreign label's meaning (see `tags.target_choices`). An empty one ignores it.
    labels: dict[str, str] = field(default_factory=dict)
    without_labels: bool = False
    # The labels are the answers of the machine with this name, and no person's.
    machine: str = ""
    # Whether a doccano row with no label was seen, and is a no.
    empty_is_no: bool = False
    only_supported: bool = False
    offsets: str = "code-points"
    unit: str = "auto"
    encoding: str = ""
    # As in `sources.TableOptions`.
    sheet: str = ""
    header_row: int | None = None
    separator: str = ""
    # For transcripts: each speaker's new name. An empty one leaves their words out.
    speakers: dict[str, str] = field(default_factory=dict)
    # Names that open a line, where the guess about them was wrong.
    not_speakers: list[str] | None = None
    also_speakers: list[str] | None = None
    drop_stage_directions: bool | None = None
    language: str = ""
    # Keys of the questions that the files have and the project is to gain. None leaves it to the
    # default: those of Argumark's own exports, and any for a project that the import creates.
    add_questions: list[str] | None = None
    # Of those, where the header and the cells do not say.
    question_names: dict[str, str] = field(default_factory=dict)
    question_kinds: dict[str, str] = field(default_factory=dict)
    # What the files are, where the overlap does not say. An import is named by its id or file name.
    as_new: bool = False
    as_version_of: str = ""
    add_doubtful: bool = False

    @property
    def lasting(self) -> dict[str, Any]:
        return {name: value for name in LASTING if (value := getattr(self, name))}

    @property
    def mapping(self) -> dict[str, Any]:
        """What says where the answers are and what they mean. Later versions are read so too."""
        columns = {name: it for name, it in self.columns.items() if ":" in it}
        own: dict[str, Any] = {
            "columns": columns,
            "annotator_columns": self.annotator_columns,
            "values": self.values,
        }
        return {name: value for name, value in own.items() if any(value.values())}

    @cached_property
    def folded_values(self) -> dict[str, dict[str, str]]:
        return {
            key: {folded(cell): it for cell, it in targets.items() if it != cell}
            for key, targets in self.values.items()
        }

    def __post_init__(self) -> None:
        # A question's key alone stands for its label.
        plain = field_choices(())
        columns = {
            name: it if it in plain or ":" in it else f"{it}:{LABEL}"
            for name, it in self.columns.items()
        }
        object.__setattr__(self, "columns", columns)
        if self.machine and self.without_labels:
            raise Refusal(
                "A machine's file is imported for its labels, so they cannot be left out."
            )
        for name, value, known in (("Offsets", self.offsets, OFFSETS), ("Units", self.unit, UNITS)):
            if value not in known:
                raise Refusal(f"{name} are one of {', '.join(known)}; not “{value}”.")
        for kind in set(self.question_kinds.values()) - KINDS.keys():
            raise Refusal(f"A column's kind is one of {', '.join(KINDS)}; not “{kind}”.")
        if self.language and self.language not in LANGUAGES:
            known_codes = ", ".join(sorted(LANGUAGES))
            raise Refusal(f"A language is one of {known_codes}; not “{self.language}”.")
