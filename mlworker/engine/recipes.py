"""The models on offer, and how each is trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """How to train. A run stores its recipe, so changing a preset never changes an old run."""

    summary: str
    encoder: str | None  # a hub name or a folder; None for the linear model
    epochs: int = 3
    learning_rate: float | None = None  # None: by the encoder's width
    batch_size: int = 16
    # The lowest layers stay as pretrained. All folds share them, so they run once per text.
    frozen_layers: int = 0
    kept_layers: int | None = None  # layers above this are dropped
    # The paper's way: a whole model per type that decides from [CLS], in float32, unsorted.
    per_type: bool = False


BERT = "google-bert/bert-base-uncased"

PRESETS = {
    "default": Recipe(
        "The best balance of quality and time, for English.",
        "distilbert/distilbert-base-uncased",
        learning_rate=8e-5,
    ),
    "fast": Recipe(
        "MiniLM: a small download and quicker, but weaker on reported speech.",
        "sentence-transformers/all-MiniLM-L6-v2",
        learning_rate=2e-4,
    ),
    "bert": Recipe("The paper's encoder, with one model for all types.", BERT, learning_rate=5e-5),
    "bert-per-type": Recipe(
        "The paper's recipe: a BERT model per type and fold. Hours on a processor.",
        BERT,
        learning_rate=2e-5,
        per_type=True,
    ),
    "linear": Recipe("Logistic regression on words: seconds, no download, any language.", None),
}


def recipe_for(model: str) -> Recipe:
    """A preset's recipe, or the general one for a hub name or a folder."""
    return PRESETS.get(model) or Recipe("An encoder of your own choice.", model)
