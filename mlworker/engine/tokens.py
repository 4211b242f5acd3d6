"""What the neural learners share: a logit per token and type, of which a text takes the largest.

Texts are cut into overlapping windows of tokens, so that no part of a long one goes unread.
A network's output columns are the types, then those of the run's markings.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from mlworker.engine.records import RawScores

LONGEST_WINDOW = 256  # Attention is quadratic, and a type rests on a clause, not on a page.
MASKED = -1e4
SOFTNESS = 0.5


@dataclass(frozen=True)
class Window:
    text: int  # its text's position
    ids: np.ndarray  # with the special tokens
    body: slice  # where the text's own tokens are among `ids`
    rows: slice  # where those are in `Cuts.offsets`


@dataclass(frozen=True)
class WindowedTexts:
    windows: list[Window]
    offsets: np.ndarray  # the windows' own tokens x 2; a token in two windows is here twice
    edges: np.ndarray  # where each text's rows start, and where the last text's end


def window_size(tokenizer: PreTrainedTokenizerBase, model: PreTrainedModel) -> int:
    # RoBERTa and similar models spend two of their positions on padding.
    positions = getattr(model.config, "max_position_embeddings", 0) - 2
    limits = LONGEST_WINDOW, tokenizer.model_max_length, positions
    return min(limit for limit in limits if limit > 0)


def cut(
    texts: Sequence[str],
    tokenizer: PreTrainedTokenizerBase,
    size: int,
    partners: Sequence[str] | None = None,
) -> WindowedTexts:
    """With `partners`, each window of a text is followed by the opening of its partner."""
    if not texts:
        return WindowedTexts([], np.empty((0, 2), dtype=int), np.zeros(1, dtype=int))
    seconds = None if partners is None else _openings(partners, tokenizer, size // 3)
    encoded = tokenizer(list(texts), seconds, return_offsets_mapping=True, verbose=False)
    windows, edges = [], [0]
    offsets: list[tuple[int, int]] = []
    for text, ids in enumerate(encoded["input_ids"]):
        own = [at for at, sequence in enumerate(encoded.sequence_ids(text)) if sequence == 0]
        # A text without tokens is judged by its special ones, which cover no characters.
        start, end = (own[0], own[-1] + 1) if own else (0, max(len(ids), 1))
        body_offsets = encoded["offset_mapping"][text][start:end] if own else [(0, 0)] * end
        before, body, after = ids[:start], ids[start:end] or [0], ids[end:]
        room = size - len(before) - len(after)
        overlap = room // 4
        for first in range(0, max(len(body) - overlap, 1), room - overlap):
            part = body[first : first + room]
            where = slice(len(before), len(before) + len(part))
            rows = slice(len(offsets), len(offsets) + len(part))
            windows.append(Window(text, np.array(before + part + after), where, rows))
            offsets += body_offsets[first : first + room]
        edges.append(len(offsets))
    return WindowedTexts(windows, np.array(offsets), np.array(edges))


def _openings(texts: Sequence[str], tokenizer: PreTrainedTokenizerBase, tokens: int) -> list[str]:
    encoded = tokenizer(
        list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
    )
    return [
        text[: offsets[tokens][0]] if len(offsets) > tokens else text
        for text, offsets in zip(texts, encoded["offset_mapping"], strict=True)
    ]


def by_length(windows: Sequence[Window], tokens: int, padding: bool = True) -> Iterator[list[int]]:
    """Batches of positions in `windows`, of at most about `tokens`, alike or equal in length."""
    lengths = [len(window.ids) for window in windows]
    batch: list[int] = []
    for position in np.argsort(lengths, kind="stable").tolist():
        full = (len(batch) + 1) * lengths[position] > tokens
        if batch and (full or (not padding and lengths[position] > lengths[batch[0]])):
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch


class Outputs(NamedTuple):
    """The outputs of one encoder's networks for one text."""

    offsets: np.ndarray  # tokens x 2
    logits: np.ndarray  # tokens x folds x columns

    def text_logits(self, types: int) -> np.ndarray:
        """Folds x types."""
        return self.logits[..., :types].max(axis=0)


def padded(rows: Iterable[np.ndarray], value: float) -> Tensor:
    tensors = [torch.tensor(row) for row in rows]
    return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=value)


def body_mask(windows: Sequence[Window]) -> Tensor:
    """Windows x tokens: true for the text's own tokens."""
    bounds = torch.tensor([(window.body.start, window.body.stop) for window in windows])
    positions = torch.arange(max(len(window.ids) for window in windows))
    return (positions >= bounds[:, :1]) & (positions < bounds[:, 1:])


def soft_maximum(logits: Tensor) -> Tensor:
    """Over the second axis, the tokens. Used in training, so that runners-up learn as well."""
    return (logits / SOFTNESS).logsumexp(dim=1) * SOFTNESS


def known_loss(logits: Tensor, targets: Tensor, positive_weight: float = 1.0) -> Tensor:
    """Cross entropy, element by element, and zero where the target is NaN."""
    targets = targets.to(logits).expand_as(logits)
    weights = (1 + (positive_weight - 1) * targets).nan_to_num()
    return cross_entropy(logits, targets.nan_to_num(), weights, reduction="none")


def by_text(cuts: WindowedTexts, logits: np.ndarray) -> list[Outputs]:
    edges = cuts.edges[1:-1]
    return list(map(Outputs, np.split(cuts.offsets, edges), np.split(logits, edges)))


def raw_scores_of(by_encoder: Sequence[Outputs], types: int) -> RawScores:
    """The mean of the encoders' logits for a text, with all their tokens in the text's order."""
    logits = np.mean([outputs.text_logits(types) for outputs in by_encoder], axis=0)
    offsets = np.concatenate([outputs.offsets for outputs in by_encoder])
    order = np.argsort(offsets[:, 0], kind="stable")
    mean = np.concatenate([outputs.logits.mean(axis=1) for outputs in by_encoder])[order]
    spans = mean[:, types:] if mean.shape[1] > types else None
    return RawScores(logits, offsets[order], mean[:, :types], spans)
