"""Cuts texts into overlapping windows of tokens, so that no part of a long text goes unread."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from transformers import PreTrainedModel, PreTrainedTokenizerBase

LONGEST_WINDOW = 256  # Attention is quadratic, and a type rests on a clause, not on a page.


@dataclass(frozen=True)
class Window:
    text: int  # its text's position
    ids: np.ndarray  # with the special tokens
    body: slice  # where the text's own tokens are among `ids`
    first: int  # the body's first token, counted in the whole text

    @property
    def in_text(self) -> slice:
        return slice(self.first, self.first + self.body.stop - self.body.start)


def window_size(tokenizer: PreTrainedTokenizerBase, model: PreTrainedModel) -> int:
    # RoBERTa and its kin spend two of their positions on padding.
    positions = getattr(model.config, "max_position_embeddings", 0) - 2
    limits = LONGEST_WINDOW, tokenizer.model_max_length, positions
    return min(limit for limit in limits if limit > 0)


def cut(
    texts: Sequence[str], tokenizer: PreTrainedTokenizerBase, size: int
) -> tuple[list[Window], list[np.ndarray]]:
    """Every text's windows, in order, and every text's token offsets."""
    encoded = tokenizer(
        list(texts), return_offsets_mapping=True, return_special_tokens_mask=True, verbose=False
    )
    windows, offsets = [], []
    for text, ids in enumerate(encoded["input_ids"]):
        own = np.flatnonzero(np.equal(encoded["special_tokens_mask"][text], 0))
        # A text without tokens is judged by its special ones, which cover no characters.
        start, end = (own[0], own[-1] + 1) if len(own) else (0, max(len(ids), 1))
        offsets.append(np.array(encoded["offset_mapping"][text][start:end] or [(0, 0)]))
        before, body, after = ids[:start], ids[start:end] or [0], ids[end:]
        room = size - len(before) - len(after)
        overlap = room // 4
        for first in range(0, max(len(body) - overlap, 1), room - overlap):
            part = body[first : first + room]
            where = slice(len(before), len(before) + len(part))
            windows.append(Window(text, np.array(before + part + after), where, first))
    return windows, offsets


def by_length(windows: Sequence[Window], tokens: int) -> Iterator[list[int]]:
    """Batches of positions in `windows`, alike in length, each about `tokens` when padded."""
    batch: list[int] = []
    for position in np.argsort([len(window.ids) for window in windows], kind="stable").tolist():
        if batch and (len(batch) + 1) * len(windows[position].ids) > tokens:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch
