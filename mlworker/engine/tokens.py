"""What the neural learners share: a logit per token and type, of which a text takes the largest.

A network's outputs are windows x tokens x columns: the types, then source and content if it
learns spans.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from mlworker.engine.records import Example, Reading
from mlworker.engine.windows import Window, by_length
from mlworker.engine.words import inside

READING_TOKENS = 1024  # per batch
MASKED = -1e4


@dataclass(frozen=True)
class Lesson:
    """A window and what to learn from it. NaN stands where there is nothing to learn."""

    window: Window
    labels: np.ndarray  # types
    spans: np.ndarray  # window's tokens x 2


def lessons_of(
    examples: Sequence[Example],
    labels: np.ndarray,
    windows: Sequence[Window],
    offsets: Sequence[np.ndarray],
) -> list[list[Lesson]]:
    """Each example's lessons, one per window."""
    lessons: list[list[Lesson]] = [[] for _ in examples]
    for window in windows:
        example = examples[window.text]
        spans = np.full((len(window.ids), 2), np.nan, dtype=np.float32)
        for column, span in enumerate((example.source, example.content)):
            if span:
                spans[window.body, column] = inside(offsets[window.text][window.in_text], span)
        lessons[window.text].append(Lesson(window, labels[window.text], spans))
    return lessons


def deciding(lessons: list[Lesson], logits: np.ndarray) -> list[Lesson]:
    """Of a long text's windows, given their logits, those that decide a type, for that type."""
    best = logits.argmax(axis=0)
    return [
        replace(lessons[i], labels=np.where(best == i, lessons[i].labels, np.nan))
        for i in np.unique(best)
    ]


def padded(rows: Iterable[np.ndarray], value: float) -> Tensor:
    tensors = [torch.tensor(row) for row in rows]
    return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=value)


def body_mask(windows: Sequence[Window]) -> Tensor:
    """Windows x tokens: true for the text's own tokens."""
    bounds = torch.tensor([(window.body.start, window.body.stop) for window in windows])
    positions = torch.arange(max(len(window.ids) for window in windows))
    return (positions >= bounds[:, :1]) & (positions < bounds[:, 1:])


def largest(outputs: Tensor, windows: Sequence[Window]) -> Tensor:
    """Windows x columns."""
    outside = ~body_mask(windows).to(outputs.device)
    return outputs.masked_fill(outside[..., None], MASKED).amax(dim=-2)


def known_loss(logits: Tensor, targets: Tensor, positive_weight: float = 1.0) -> Tensor:
    """Cross entropy, element by element, and zero where the target is NaN."""
    targets = targets.to(logits).expand_as(logits)
    weights = (1 + (positive_weight - 1) * targets).nan_to_num()
    return cross_entropy(logits, targets.nan_to_num(), weights, reduction="none")


@torch.no_grad()
def outputs_of(
    network: Callable[[list[Window]], Tensor], windows: Sequence[Window]
) -> list[np.ndarray]:
    """For each window, the network's outputs at the text's own tokens."""
    outputs = {}
    for batch in by_length(windows, READING_TOKENS):
        rows = network([windows[i] for i in batch]).float().cpu().numpy()
        outputs |= {i: row[windows[i].body] for i, row in zip(batch, rows, strict=True)}
    return [outputs[i] for i in range(len(windows))]


def joined(
    windows: Sequence[Window], outputs: Sequence[np.ndarray], offsets: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Each text's outputs. A token that lies in two windows gets the larger of its two."""
    texts = [np.full((len(o), *outputs[0].shape[1:]), MASKED, np.float32) for o in offsets]
    for window, output in zip(windows, outputs, strict=True):
        part = texts[window.text][window.in_text]
        np.maximum(part, output, out=part)
    return texts


def reading_of(outputs: np.ndarray, offsets: np.ndarray, types: int) -> Reading:
    """`outputs` is tokens x folds x columns."""
    mean = outputs.mean(axis=1)
    spans = mean[:, types:] if mean.shape[1] > types else None
    return Reading(outputs[..., :types].max(axis=0), offsets, mean[:, :types], spans)
