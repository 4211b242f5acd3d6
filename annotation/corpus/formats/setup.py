"""How a study was set up, as its file of raw judgments describes it in the `study` columns.

Rows name a round by its number, and a run or a routing by its position in these lists, from 1.
"""

from dataclasses import MISSING, dataclass, field
from typing import Any

from annotation.common.files import limits
from annotation.corpus.formats.definitions import spec_in
from annotation.corpus.formats.study_rows import LAST_PLACE
from annotation.questions.spec import Spec

MOST = 2**31 - 1
ANY_LINE = {"allow_blank": True, "trim_whitespace": False}


def _checked(default: Any = MISSING, /, **rules: object) -> Any:
    """A field with rules for whoever reads it from a file."""
    return field(default=default, metadata={"serializer_kwargs": rules})


def _count(default: Any = MISSING) -> Any:
    return _checked(default, min_value=0, max_value=MOST)


def _share() -> Any:
    return _checked(min_value=0, max_value=1)


def _optional_share() -> Any:
    return field(default=None, metadata=_share().metadata)


@dataclass(frozen=True)
class GuidelineVersion:
    # Positions in the type's `lines`, since each version repeats most of the one before.
    # Empty for the guideline that the type has in every new project.
    lines: list[int]
    earlier_labels_hold: bool


@dataclass(frozen=True, kw_only=True)
class TypeSetup:
    key: str = _checked(max_length=50)
    name: str = _checked(max_length=100)
    question: str = _checked(max_length=300)
    # Without a definition, its answers are yes or no, with spans as for reported speech.
    has_spans: bool
    definition: dict[str, Any] | None = None
    is_retired: bool
    lines: list[str] = field(metadata={"serializer_kwargs": {"child_kwargs": ANY_LINE}})
    guidelines: list[GuidelineVersion]
    vote_method: str = _checked("", allow_blank=True)
    min_confidence: float = _checked(0.0, min_value=0, max_value=1)
    most_answers: int = _count(0)
    has_asked_more: bool = False

    @property
    def spec(self) -> Spec:
        """Raises a Refusal if the definition is damaged."""
        return spec_in(self.definition, self.has_spans)

    def given(self) -> dict[str, Any]:
        optional = ("vote_method", "min_confidence", "most_answers", "has_asked_more")
        return {name: it for name, it in vars(self).items() if it or name not in optional}

    def body(self, guideline: GuidelineVersion) -> str:
        return "\n".join(self.lines[position] for position in guideline.lines)


@dataclass(frozen=True)
class RoundSetup:
    number: int = _count()
    size: int = _count()
    # Earlier files lack the rest.
    pool: int | None = field(default=None, metadata=_count().metadata)
    is_enriched: bool = False


@dataclass(frozen=True, kw_only=True)
class OptionResult:
    is_learnt: bool
    items: int = _count()
    precision: float | None = _share()
    recall: float | None = _share()
    f1: float | None = _share()


@dataclass(frozen=True, kw_only=True)
class ResultSetup:
    type: str
    is_learnt: bool
    items: int = _count()
    positives: int = _count()
    precision: float | None = _share()
    recall: float | None = _share()
    f1: float | None = _share()
    auc: float | None = _share()
    tallies: dict[str, dict[str, list[float]]]
    # Files of release 0.1.0 lack the rest. Options go by their names.
    accuracy: float | None = _optional_share()
    macro_f1: float | None = _optional_share()
    baseline: float | None = _optional_share()
    disputed: float | None = _optional_share()
    options: dict[str, OptionResult] = field(default_factory=dict)
    is_started: bool = False
    starter_tallies: dict[str, dict[str, list[float]]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class RunSetup:
    model: str = _checked(max_length=500)
    revision: str = _checked(max_length=200, allow_blank=True)
    seed: int = _count()
    folds: int = _checked(min_value=1, max_value=100)
    examples: int = _count()
    heldout_examples: int = _count()
    is_borrowed: bool
    versions: dict[str, str]
    results: list[ResultSetup]
    columns: list[str] = field(default_factory=list)
    is_trained: bool = True
    machine_labelled: int = _count(0)
    model_written: int = _count(0)


@dataclass(frozen=True, kw_only=True)
class RoutingSetup:
    type: str
    run: int | None = _checked(min_value=1)
    k: float = _share()
    ensemble: str
    audit_share: float = _share()


@dataclass(frozen=True, kw_only=True)
class AuditStepSetup:
    type: str
    kind: str
    k: float = _share()
    drawn: int = _checked(min_value=0, max_value=LAST_PLACE)
    is_blind: bool
    draw_cost: float = _checked(min_value=0, max_value=MOST)
    guideline_version: int = _count()


@dataclass(frozen=True, kw_only=True)
class LeftOutSetup:
    """A proposition that is no part of the corpus, and so has no row."""

    id: str = _checked(max_length=255)
    text: str = _checked(max_length=limits.MAX_TEXT_CHARACTERS, trim_whitespace=False)
    speaker: str = _checked(max_length=255, **ANY_LINE)
    group: str = _checked(max_length=255, **ANY_LINE)
    extra: dict[str, str] = field(metadata={"serializer_kwargs": {"child_kwargs": ANY_LINE}})
    split: str = _checked(allow_blank=True)
    reason: str
    # The id of the row before it.
    after: str = _checked(allow_blank=True)


@dataclass(frozen=True, kw_only=True)
class MarkSetup:
    """Someone's word that a text is not a proposition."""

    id: str
    annotator: str = _checked(max_length=150)
    status: str
    note: str = _checked(max_length=limits.MAX_NOTE_CHARACTERS, **ANY_LINE)
    ruled_by: str = _checked(max_length=150, allow_blank=True)
    reason: str = _checked(max_length=limits.MAX_NOTE_CHARACTERS, **ANY_LINE)


@dataclass(frozen=True, kw_only=True)
class KnownSetup:
    """A final label that serves as a check."""

    id: str
    type: str
    explanation: str = _checked(max_length=limits.MAX_NOTE_CHARACTERS, **ANY_LINE)


@dataclass(frozen=True, kw_only=True)
class Setup:
    is_sample: bool
    is_split: bool
    split_seed: int | None = _count()
    overlap: int
    heldout_overlap_share: float
    recall_target: float
    audit_share: float
    types: list[TypeSetup]
    rounds: list[RoundSetup]
    runs: list[RunSetup]
    routings: list[RoutingSetup]
    # A file has the rest only where the study does.
    shown_columns: list[str] | None = None
    left_out: list[LeftOutSetup] = field(default_factory=list)
    # Each is the id of a proposition, then that of one which it was made from.
    origins: list[list[str]] = field(default_factory=list)
    marks: list[MarkSetup] = field(default_factory=list)
    known: list[KnownSetup] = field(default_factory=list)
    audit_steps: list[AuditStepSetup] = field(default_factory=list)

    def given(self) -> dict[str, Any]:
        optional: dict[str, Any] = {
            "shown_columns": None,
            "left_out": [],
            "origins": [],
            "marks": [],
            "known": [],
            "audit_steps": [],
        }
        given = {k: v for k, v in vars(self).items() if k not in optional or v != optional[k]}
        return given | {"types": [each.given() for each in self.types]}
