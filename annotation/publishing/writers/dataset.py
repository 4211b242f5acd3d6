"""What every writer is given."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from annotation.corpus.formats.columns import (
    CONFIDENCE,
    DEFINITION,
    FIRST_WITH_SPANS,
    HAS_SPANS,
    KIND,
    MACHINE_OPTION,
    MEDIAN_OF,
    RESERVED,
    SPANS_BY,
    VOTE,
    VOTERS,
    provenance_columns,
    span_prefixes,
)
from annotation.corpus.formats.records import LabelRecord, LinkTo, Placement, Type
from annotation.corpus.formats.setup import Setup
from annotation.questions.answer import UNSURE, Answer
from annotation.questions.defaults import REPORT
from annotation.questions.options import folded


class FinalLabel(NamedTuple):
    """Where one item stands. An unfinished label is None, never False."""

    answer: Answer
    # Has `columns.PROVENANCE`, in that order, then what applies of `further_provenance`.
    # Shared: never changed.
    provenance: dict[str, Any]


class DatasetEntry(NamedTuple):
    id: str
    text: str
    speaker: str
    group: str
    split: str
    extra: Mapping[str, str]
    links: Sequence[LinkTo]
    # In the order of the dataset's types.
    finals: Sequence[FinalLabel]


class RawAnswer(NamedTuple):
    """One judgment or adjudication, whether or not it still stands."""

    label: LabelRecord
    stands: bool
    is_set_aside: bool
    model: str | None
    k: float | None
    # Seconds since the same person's first answer to the item.
    revised_after: float | None
    is_author_set_aside: bool = False


class RawItem(NamedTuple):
    placement: Placement
    answers: Sequence[RawAnswer]
    # It has answers or a score that the reader may not see.
    is_withheld: bool = False
    # It has the default answer from the machine.
    is_machines: bool = False


class MachineLabel(NamedTuple):
    # Blank where it gave no usable answer.
    answer: Answer
    probability: float | None
    reason: str


class MachineEntry(NamedTuple):
    machine: str
    kind: str
    entry: DatasetEntry
    # By the position of each type that it was asked.
    labels: Mapping[int, MachineLabel]


class SpanType(NamedTuple):
    """A type with spans, and the names that its details go by in files."""

    position: int
    key: str
    # A table's header for each of `Spec.detail_columns`.
    columns: list[str]
    # By their keys.
    labels: dict[str, str]
    choices: dict[str, str]
    # Empty if it has no choice.
    choice_column: str
    # The labels for a tool that keeps the spans of all types together.
    tool_labels: dict[str, str]


@dataclass(frozen=True)
class Dataset:
    name: str
    types: Sequence[Type]
    extra_columns: Sequence[str]
    has_links: bool
    splits: Sequence[str]
    # Each call reads anew: all splits, or the one that is named.
    entries: Callable[..., Iterator[DatasetEntry]]
    history: Callable[[], tuple[Setup, Iterator[tuple[DatasetEntry, list[RawItem]]]]]
    card: Callable[[], str]
    machine_entries: Callable[[], Iterator[MachineEntry]]
    offsets: str = "code-points"
    # The types whose first row says what their options are.
    defined: Collection[str] = ()
    # The types whose disputes are settled by vote.
    voted: Collection[str] = ()
    has_sample: bool = False
    has_machine_labels: bool = False
    has_vote_shares: bool = False

    @cached_property
    def keys(self) -> list[str]:
        return [each.key for each in self.types]

    @cached_property
    def marked_type(self) -> str:
        """The type whose details have plain columns, if a reader could not tell that it does."""
        plain = (key for key, prefix in span_prefixes(self.types).items() if not prefix)
        return next((key for key in plain if key != FIRST_WITH_SPANS), "")

    @cached_property
    def marks(self) -> dict[str, dict[str, Any]]:
        """What the provenance of a type says in every row of JSON."""
        marks = {it.key: {KIND: it.spec.kind} for it in self.types if it.key in self.defined}
        return marks | ({self.marked_type: {HAS_SPANS: True}} if self.marked_type else {})

    @cached_property
    def labels(self) -> list[dict[str, bool | str | None]]:
        """For each type, what JSON says for each final option, and for none."""
        specs = (each.spec for each in self.types)
        return [{key: spec.label_of(key) for key in ("", *spec.ranks)} for spec in specs]

    @cached_property
    def names(self) -> list[dict[str, str]]:
        """The same for a cell."""
        specs = (each.spec for each in self.types)
        return [{key: spec.name_of(key) for key in ("", *spec.ranks)} for spec in specs]

    @cached_property
    def span_types(self) -> list[SpanType]:
        return span_types_of(self.types)

    def further_provenance(self, each: Type) -> list[str]:
        """What this type's provenance may hold besides `columns.PROVENANCE`."""
        spec = each.spec
        applies = {
            SPANS_BY: bool(spec.span_labels),
            MACHINE_OPTION: not spec.is_binary,
            CONFIDENCE: not spec.is_binary,
            MEDIAN_OF: spec.metric == "ordinal",
            **dict.fromkeys(VOTE, each.key in self.voted),
            DEFINITION: each.key in self.defined,
            VOTERS: self.has_vote_shares,
        }
        return [part for part in applies if applies[part]]

    def shared_options(self, each: Type) -> list[str]:
        """The names in this type's vote shares."""
        return [option.name for option in each.spec.options] if self.has_vote_shares else []


def span_types_of(types: Sequence[Type]) -> list[SpanType]:
    """A label such as “origin” must not take a column of the provenance, or another's name."""
    found, keys, known_labels = [], [each.key for each in types], set[str]()
    taken = {*RESERVED, *keys} - set(REPORT.detail_columns)
    taken.update(*(provenance_columns(each.key, each.has_spans) for each in types))
    for key, prefix in span_prefixes(types).items():
        spec = types[position := keys.index(key)].spec
        labels = {each.key: each.name for each in spec.span_labels}
        choices = {each.key: each.name for each in spec.choices}
        choices |= {UNSURE: UNSURE} if choices else {}
        columns = []
        for names in spec.detail_columns.values():
            headers = [start + name for start in (prefix, f"{key}_") for name in names]
            columns.append(next((it for it in headers if it not in taken), headers[0]))
            taken.add(columns[-1])
        is_own = known_labels.isdisjoint(map(folded, labels.values()))
        known_labels.update(map(folded, labels.values()))
        in_tools = labels if is_own else {it: f"{key}_{labels[it]}" for it in labels}
        choice_column = columns[-2] if choices else ""
        found.append(SpanType(position, key, columns, labels, choices, choice_column, in_tools))
    return found
