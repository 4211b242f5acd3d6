from dataclasses import dataclass, field

from annotation.common.errors import Refusal
from annotation.corpus.formats.options import OFFSETS
from annotation.corpus.models import Split
from annotation.labelling.models import Origin, Queue


@dataclass(frozen=True)
class Selection:
    """What to export. An empty list means all."""

    splits: list[str] = field(default_factory=list)
    # A label of another origin or queue is left empty, and a row with none left is left out.
    origins: list[str] = field(default_factory=list)
    queues: list[str] = field(default_factory=list)
    only_finished: bool = False
    pseudonyms: bool = False
    # For doccano only.
    offsets: str = "code-points"
    # With pseudonyms, the imported columns to keep. Any other could name a person.
    columns: list[str] = field(default_factory=list)
    # Leaves empty the labels that nobody has seen.
    without_machine: bool = False
    vote_shares: bool = False

    def __post_init__(self) -> None:
        for what, chosen, known in (
            ("split", self.splits, Split.values),
            ("origin", self.origins, Origin.values),
            ("queue", self.queues, Queue.values),
            ("unit of offsets", [self.offsets], list(OFFSETS)),
        ):
            for each in chosen:
                if each not in known:
                    raise Refusal(f"There is no {what} “{each}”. Choose from: {', '.join(known)}.")

    @property
    def narrows_labels(self) -> bool:
        return bool(self.origins or self.queues or self.without_machine)

    @property
    def has_left_out(self) -> bool:
        """In raw judgments. A text may have been left out or reworded for the name in it."""
        return not (self.pseudonyms or self.describe())

    def kept_columns(self, known: list[str]) -> list[str]:
        for name in self.columns:
            if name not in known:
                others = f"It has: {', '.join(known)}." if known else "It has none."
                raise Refusal(f"The project has no imported column “{name}”. {others}")
        return [name for name in known if name in self.columns or not self.pseudonyms]

    def describe(self) -> str:
        """Empty if it is everything."""
        named = (("split", self.splits), ("origin", self.origins), ("queue", self.queues))
        parts = [f"{what} {' or '.join(chosen)}" for what, chosen in named if chosen]
        parts += ["labels by people"] if self.without_machine else []
        parts += ["every label finished"] if self.only_finished else []
        return f"the part with {', and '.join(parts)}" if parts else ""
