"""What a dataset card says, as plain figures from the project's records."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Any

from annotation.quality.machines.figures import Comparison
from annotation.quality.measures import QuestionAgreement
from annotation.quality.stats import AuditEstimate
from annotation.questions.spec import Spec


@dataclass(frozen=True)
class ThresholdFacts:
    """The k in force for one type, and what the audit found under it."""

    model: str
    k: float
    ensemble: str
    covered: int
    heldout: int
    audited: int
    audit_positives: int
    estimate: AuditEstimate | None
    # How many times a k was applied; the figures are of the last.
    applications: int
    # It was chosen on other texts, and the audit has not confirmed it on these.
    is_unverified: bool


@dataclass(frozen=True)
class FinishFacts:
    """The audit that the machine's labels rest on, while its limit meets the target."""

    is_blind: bool
    standard: str
    audited: int
    positives: int
    found: int
    limit: int
    recall: float


@dataclass(frozen=True)
class ModelFacts:
    model: str
    revision: str
    seed: int
    folds: int
    examples: int
    is_borrowed: bool
    # The names of the questions that began from the starter, and of those whose k is its own.
    started: list[str]
    on_starters_k: list[str]
    versions: dict[str, str]
    # Out of fold, by type name: items, precision, recall, F1 and AUC.
    scores: dict[str, tuple[int, float | None, float | None, float | None, float | None]]
    # The same for choices and scales: items, accuracy, macro F1 and the commonest option's share.
    option_scores: dict[str, tuple[int, float | None, float | None, float | None]]
    # False for an LLM or an imported machine.
    is_trained: bool = True
    machine_labelled: int = 0
    model_written: int = 0


@dataclass(frozen=True)
class MachineFacts:
    """An LLM or an imported machine."""

    name: str
    is_imported: bool
    # Its model, prompt and settings, as far as they are known.
    record: dict[str, Any]
    # By the name of each question that it was asked.
    comparisons: dict[str, Comparison]


@dataclass(frozen=True)
class TypeFacts:
    key: str
    name: str
    question: str
    spec: Spec
    guideline: str
    guideline_version: int
    positives: int
    # Final labels by their option's key, and by their origin.
    options: Counter[str]
    origins: Counter[str]
    # Of them, those given under an earlier version of the guideline.
    under_earlier_guideline: int
    agreement: QuestionAgreement
    eval_agreement: QuestionAgreement
    threshold: ThresholdFacts | None
    finish: FinishFacts | None = None
    # How its disputes are settled, and whether items in doubt were given more answers.
    vote_method: str = ""
    min_confidence: float = 0
    has_asked_more: bool = False

    @property
    def final(self) -> int:
        return self.origins.total()

    @property
    def worked(self) -> int:
        return self.final - self.origins["imported"] - self.origins["machine"]


@dataclass(frozen=True)
class WorkFacts:
    """Counts of items, over all types."""

    # Those with a final label that rests on a single person's answer, adjudicated or not.
    answered_once: int
    # With the adjudicator and without a label; and with a yes whose details are undecided.
    disputed: int
    details_disputed: int
    # With an answer that was given while a model's label, or its spans, were on screen.
    label_shown: int
    spans_proposed: int
    # With a model's probability that the answers are compared with.
    scored: int


@dataclass(frozen=True)
class StudyFacts:
    name: str
    written_on: date
    software: str
    is_sample: bool
    # Propositions by split. The key is empty before the corpus is split.
    splits: dict[str, int]
    split_seed: int | None
    rounds: int
    # Of them, those that favoured likely positives.
    enriched_rounds: int
    annotators: int
    simulated_annotators: int
    adjudicators: int
    simulated_adjudicators: int
    work: WorkFacts
    # Empty in a pseudonymous card, since a file is often named after its annotator.
    files: list[str]
    has_columns: bool
    is_pseudonymous: bool
    links: int
    # How many propositions are no part of the corpus, by the reason in words.
    left_out: dict[str, int]
    types: list[TypeFacts]
    # By a type's key, the field with the choice that goes with its spans.
    choice_columns: dict[str, str]
    models: list[ModelFacts]
    machines: list[MachineFacts]
    hidden_machines: int
    # People whose answers count for nothing, and those answers.
    people_set_aside: int = 0
    answers_set_aside: int = 0
    # How the files beside the card were narrowed, if they were.
    selection: str = ""
    release: str = ""
    notes: str = ""

    @property
    def propositions(self) -> int:
        return sum(self.splits.values())

    @property
    def has_machine_labels(self) -> bool:
        return any(each.origins["machine"] for each in self.types)

    @property
    def labels(self) -> int:
        return self.propositions * len(self.types)

    @property
    def unfinished(self) -> int:
        return self.labels - sum(each.final for each in self.types)
