"""The linear model: logistic regression on words, pairs of words and pieces of words."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from annotation.common.errors import Refusal
from mlworker.engine.folds import target_matrix
from mlworker.engine.records import Example, Progress, RawScores
from mlworker.engine.runs import Run
from mlworker.engine.words import find_words

VOCABULARY = "vocabulary.json"
WEIGHTS = "weights.safetensors"
MAX_FEATURES = 200_000


class Features:
    """Counts features word by word, so that a text's logit can be shared out among its words."""

    def __init__(
        self,
        texts: Sequence[str],
        vocabulary: list[str] | None = None,
        analyzer: Callable[[tuple[str, str]], list[str]] | None = None,
    ) -> None:
        self.offsets = [find_words(text) for text in texts]
        contexts: list[tuple[str, str]] = []
        for text, offsets in zip(texts, self.offsets, strict=True):
            words = [text[start:end].casefold() for start, end in offsets.tolist()]
            contexts += zip(["^", *words], words, strict=False)
        self.contexts = contexts
        self.vectorizer = CountVectorizer(
            analyzer=analyzer or _word_features,
            vocabulary=vocabulary,
            max_features=MAX_FEATURES,
            dtype=float,
        )
        self.by_word = self.vectorizer.fit_transform(contexts or [("^", "")])[: len(contexts)]
        self.edges = np.cumsum([0, *map(len, self.offsets)])
        words_of_text = sparse.csr_matrix(
            (np.ones(len(contexts)), np.arange(len(contexts)), self.edges),
            shape=(len(texts), len(contexts)),
        )
        self.by_text = (words_of_text @ self.by_word).sign()


def _word_features(context: tuple[str, str]) -> list[str]:
    previous, word = context
    return [word, f"{previous} {word}", f"{word[:4]}-", f"-{word[-3:]}"]


def prepare(plan: Path, run: Run, texts: Sequence[str], progress: Progress) -> str:
    features = Features(texts)
    if not features.edges[-1]:
        raise Refusal("The labelled propositions hold no words to learn from.")
    vocabulary = features.vectorizer.get_feature_names_out().tolist()
    (plan / VOCABULARY).write_text(json.dumps(vocabulary))
    progress(1.0)
    return ""


def fit(
    plan: Path, target: Path, run: Run, examples: Sequence[Example], fold: int, progress: Progress
) -> np.ndarray:
    vocabulary = json.loads((plan / VOCABULARY).read_text())
    features = Features([example.text for example in examples], vocabulary)
    held = np.equal(run.fold_of, fold)
    lines, emphasis = [], np.array([example.weight for example in examples])
    for shares in target_matrix(examples, run.types).T:
        # A text on which people differed is there twice, weighted by each side's share.
        weight_of_side = np.column_stack([1 - shares, shares]) * emphasis[:, None]
        rows, side = np.nonzero((weight_of_side > 0) & ~held[:, None])
        lines.append(_fit_line(features.by_text[rows], side == 1, weight_of_side[rows, side]))
        progress(len(lines) / len(run.types))
    weights = np.column_stack(lines).astype(np.float32)
    save_file({"types": weights}, target / WEIGHTS)
    return features.by_text[held] @ weights[:-1] + weights[-1]


def _fit_line(
    features: sparse.csr_matrix, positive: np.ndarray, emphasis: np.ndarray
) -> np.ndarray:
    """Weights, then the intercept. Features are scaled by their naive Bayes log ratio."""
    if positive.all():
        return np.zeros(features.shape[1] + 1)
    yes, no = (1 + emphasis[rows] @ features[rows] for rows in (positive, ~positive))
    ratio = np.log(yes / yes.sum()) - np.log(no / no.sum())
    model = LogisticRegression(C=0.3, class_weight="balanced", max_iter=500)
    model.fit(features.multiply(ratio).tocsr(), positive, emphasis)
    return np.append(model.coef_[0] * ratio, model.intercept_)


class Reader:
    def __init__(self, plan: Path, folds: Sequence[Path], run: Run) -> None:
        self._vocabulary = json.loads((plan / VOCABULARY).read_text())
        self._weights = np.stack([load_file(fold / WEIGHTS)["types"] for fold in folds])

    def read(self, texts: Sequence[str]) -> list[RawScores]:
        features = Features(texts, self._vocabulary)
        logits = np.stack([features.by_text @ w[:-1] + w[-1] for w in self._weights], axis=1)
        shares = features.by_word @ self._weights.mean(axis=0)[:-1]
        evidence = np.split(shares, features.edges[1:-1])
        return [
            RawScores(*parts, None)
            for parts in zip(logits, features.offsets, evidence, strict=True)
        ]
