"""Learns options from a text as a whole: from its words and, given encoders, from its meaning."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from mlworker.engine.options import kernels
from mlworker.engine.options.describing import ALONE_ENCODER, PAIR_ENCODER, Describer
from mlworker.engine.options.inputs import OptionLogits, context_of, labelled_rows, ways_of
from mlworker.engine.options.terms import Terms
from mlworker.engine.records import Example, Progress, Text
from mlworker.engine.runs import Run

WEIGHTS = "options.safetensors"


def prepare(plan: Path, run: Run, examples: Sequence[Example], progress: Progress) -> str:
    revision, labelled = "", [examples[row] for row in labelled_rows(run, examples)]
    if run.recipe.encoders:
        from mlworker.engine.options.encoding import copy_encoders  # The linear model has none.

        revision = copy_encoders(run.recipe, plan / ALONE_ENCODER, plan / PAIR_ENCODER, progress)
    contexts = dict.fromkeys(context_of(each, run.context) for each in labelled)
    Terms.of([*(each.text for each in labelled), *contexts]).save(plan)
    Describer(plan, run).store(labelled, progress)
    return revision


def fit(
    plan: Path, target: Path, run: Run, examples: Sequence[Example], fold: int, progress: Progress
) -> np.ndarray:
    rows, held = labelled_rows(run, examples), np.equal(run.fold_of, fold)
    describer, ways, weights, logits = Describer(plan, run), ways_of(run), {}, []
    emphasis = np.array([examples[row].weight for row in rows.tolist()])
    for way in ways:
        vectors, learnt = describer.examples(way), []
        for question in run.with_options:
            targets = question.targets(examples)[rows]
            known = np.flatnonzero(targets.any(axis=1) & ~held[rows])
            learnt.append(kernels.learn(vectors, known, targets[known], emphasis[known]))
            progress((way + len(learnt) / len(run.with_options)) / len(ways))
        own = weights[str(way)] = np.concatenate(learnt, axis=-1)
        logits.append(np.zeros((len(examples), own.shape[-1]), dtype=np.float32))
        logits[way][rows[held[rows]]] = kernels.predict(vectors[held[rows]], vectors, own)
    save_file(weights, target / WEIGHTS)
    return np.stack(logits, axis=1)[held]


class Reader:
    def __init__(self, plan: Path, folds: Sequence[Path], run: Run) -> None:
        self._describer = Describer(plan, run)
        self._examples = cache(self._describer.examples)
        self._weights = [load_file(fold / WEIGHTS) for fold in folds]

    def read(self, texts: Sequence[Text], way: int) -> list[OptionLogits]:
        examples, (vectors, features) = self._examples(way), self._describer.describe(texts, way)
        by_fold = [each[str(way)] for each in self._weights]
        logits = kernels.predict(vectors, examples, np.concatenate(by_fold, axis=-1))
        # Each word's share in the part of the logits that comes from words.
        of_terms = examples.words.T @ np.mean(by_fold, axis=0)[0]
        shares = self._describer.terms.weighted(features.by_word) @ of_terms
        by_text = logits.reshape(len(texts), len(by_fold), -1)
        evidence = np.split(shares, features.edges[1:-1])
        return list(map(OptionLogits, by_text, features.offsets, evidence))
