"""The models on offer, and how each is trained."""

from dataclasses import dataclass, field, replace
from typing import Literal

FINE_TUNE = "fine-tune:"


@dataclass(frozen=True)
class Recipe:
    """How to train. A run stores its recipe, so changing a preset never changes an old run."""

    summary: str
    # per-type is the paper's way: a whole model for each type, in float32, deciding from [CLS].
    method: Literal["linear", "frozen", "fine-tuned", "per-type"]
    # Hub names or folders, each with the layers that frozen heads read. None: by its depth.
    encoders: dict[str, list[int] | None] = field(default_factory=dict)
    epochs: int = 3
    batch_size: int = 16
    learning_rate: float | None = None  # None: by the encoder's width
    # For choices and scales, if not the one of `encoders`; its last layer serves only to compare
    # texts. The pair encoder reads two texts at once.
    option_encoder: dict[str, list[int] | None] = field(default_factory=dict)
    pair_encoder: dict[str, list[int] | None] = field(default_factory=dict)
    has_starter: bool = False

    @property
    def per_type(self) -> bool:
        return self.method == "per-type"

    @property
    def proposes_spans(self) -> bool:
        return self.method in ("frozen", "fine-tuned")

    @property
    def step_shares(self) -> tuple[float, float, float]:
        """Roughly which share of the time goes to preparing, to all folds, and to finishing."""
        return (0.6, 0.25, 0.15) if self.method == "frozen" else (0.02, 0.94, 0.04)


def _frozen(summary: str, encoders: dict[str, list[int] | None]) -> Recipe:
    return Recipe(summary, "frozen", encoders, epochs=12, batch_size=32)


# Pinned, so that a run can be repeated. Build the starter again if MPNET or MINILM moves.
BERT = "google-bert/bert-base-uncased@86b5e0934494bd15c9632b12f734a8a67f723594"
MPNET = "sentence-transformers/all-mpnet-base-v2@e8c3b32edf5434bc2275fc9bab85f82640a19130"
MINILM = "sentence-transformers/all-MiniLM-L12-v2@a50ef00143b4d5391434df20ae11632588ac25be"
SMALL_MINILM = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
DEBERTA = "cross-encoder/nli-deberta-v3-base@6c749ce3425cd33b46d187e45b92bbf96ee12ec7"

_OWN_LABELS = replace(
    _frozen(
        "The default without the starter: it learns from this project's labels alone.",
        {MINILM: [3, 4, 5], MPNET: [5, 6, 7]},
    ),
    option_encoder={MPNET: [4, 6, 8, 12]},
    pair_encoder={DEBERTA: [9, 10, 11]},
)

PRESETS = {
    "default": replace(
        _OWN_LABELS,
        summary="The best for English. It knows the four default questions before any label.",
        has_starter=True,
    ),
    "no-starter": _OWN_LABELS,
    "fast": _frozen(
        "MiniLM: a small download and several times quicker, but less accurate.",
        {SMALL_MINILM: [3, 4, 5]},
    ),
    "bert": Recipe(
        "The paper's encoder, fine-tuned for all types at once. Half an hour on a processor.",
        "fine-tuned",
        {BERT: None},
        learning_rate=5e-5,
    ),
    "bert-per-type": Recipe(
        "The paper's recipe: a BERT model per type and fold. Hours on a processor.",
        "per-type",
        {BERT: None},
        learning_rate=2e-5,
    ),
    "linear": Recipe("Logistic regression on words: seconds, no download, any language.", "linear"),
}


def recipe_for(model: str) -> Recipe:
    """A preset's recipe, or a general one for a hub name or a folder."""
    if model.startswith(FINE_TUNE):
        encoder = model.removeprefix(FINE_TUNE)
        return Recipe("An encoder of your own choice, fine-tuned.", "fine-tuned", {encoder: None})
    return PRESETS.get(model) or _frozen("An encoder of your own choice.", {model: None})
