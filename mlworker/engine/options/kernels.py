"""Kernel ridge regression: a text's logits are a weighted sum of its likeness to each example."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

RIDGE = 0.5
WORDS_BESIDE_MEANING = 0.1
AS_RELEVANT = 0.3  # Texts are more alike if they keep to their topics, or stray, equally.
# Weights of three likenesses: of the texts, of their contexts, and of both at once.
BLENDS = np.array([(1, 0, 0), (1, 0.3, 0), (1, 1, 1), (0.3, 0.3, 3)], dtype=np.float32)
MOST_AT_ONCE = 3000  # Time is cubic, so more examples are learnt in parts, which are averaged.


@dataclass(frozen=True)
class Vectors:
    """Texts as the regression sees them. Rows have a length of 1 at most."""

    words: sparse.csr_matrix
    meaning: np.ndarray  # without an encoder, it has no columns
    context: sparse.csr_matrix | None = None  # its words
    relevance: np.ndarray | None = None  # how like its context each text is, standardised

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        parts = {name: part[rows] for name, part in vars(self).items() if part is not None}
        return type(self)(**parts)


def likenesses(texts: Vectors, examples: Vectors) -> np.ndarray:
    """1 x texts x examples, or with a context the three that `BLENDS` weighs."""
    alike = (texts.words @ examples.words.T).toarray()
    if texts.meaning.size:
        alike = np.exp(texts.meaning @ examples.meaning.T - 1) + WORDS_BESIDE_MEANING * alike
    if texts.context is None or examples.context is None:
        return alike[None]
    gaps = np.subtract.outer(np.asarray(texts.relevance), np.asarray(examples.relevance))
    as_relevant = AS_RELEVANT * np.exp(-(gaps**2) / 2)
    alike *= 1 + as_relevant
    if not texts.meaning.size:  # By their words alone, most texts are not alike at all.
        alike += AS_RELEVANT * as_relevant
    contexts = (texts.context @ examples.context.T).toarray()
    return np.stack([alike, contexts, alike * contexts])


def learn(
    examples: Vectors, rows: np.ndarray, targets: np.ndarray, emphasis: np.ndarray
) -> np.ndarray:
    """Likenesses x examples x options of weights. The last two are those of `rows`."""
    count = 1 if examples.context is None else BLENDS.shape[1]
    weights = np.zeros((count, len(examples.meaning), targets.shape[1]), dtype=np.float32)
    if not len(rows):
        return weights
    centred, parts = targets - targets.mean(axis=0), -(-len(rows) // MOST_AT_ONCE)
    for part in (slice(first, None, parts) for first in range(parts)):
        own = examples[rows[part]]
        alike = likenesses(own, own)
        blends, ridges = BLENDS[: None if count > 1 else 1], RIDGE / emphasis[part]
        tried = (_solve(alike, blend, centred[part], ridges) for blend in blends)
        weights[:, rows[part]] = min(tried, key=lambda found: found[0])[1] / parts
    return weights


def predict(texts: Vectors, examples: Vectors, weights: np.ndarray) -> np.ndarray:
    """Texts x the last axis of `weights`, a few texts at a time so as to bound memory."""
    step = max(MOST_AT_ONCE**2 // 4 // len(examples.meaning), 1)
    starts = range(0, len(texts.meaning), step)
    parts = ((likenesses(texts[n : n + step], examples) @ weights).sum(axis=0) for n in starts)
    return np.vstack([np.empty((0, weights.shape[-1]), dtype=np.float32), *parts])


def _solve(
    alike: np.ndarray, blend: np.ndarray, targets: np.ndarray, ridges: np.ndarray
) -> tuple[float, np.ndarray]:
    """How badly the blend explains the labels (by their marginal likelihood), and its weights."""
    blend = blend[: len(alike)]
    kernel = np.tensordot(blend, alike, axes=1)
    kernel[np.diag_indices_from(kernel)] += ridges
    factor = cho_factor(kernel, overwrite_a=True, check_finite=False)
    weights = cho_solve(factor, targets.astype(np.float32), check_finite=False)
    misfit = len(targets) / 2 * np.log((targets * weights).sum() + 1e-9)
    return misfit + np.log(factor[0].diagonal()).sum(), blend[:, None, None] * weights
