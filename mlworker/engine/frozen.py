"""Trains heads on the middle layers of encoders that do not change.

Every fold shares the encoders, so a text passes through them once, in training and in scoring.
The first encoder reads every text, and the others only those that it leaves in doubt.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from mlworker.engine import devices, heads, pretrained, tokens
from mlworker.engine.encoders import BATCH_TOKENS, Encoder, copy_lower_layers
from mlworker.engine.folds import target_matrix
from mlworker.engine.heads import EncodedExample, Heads
from mlworker.engine.markings import span_targets
from mlworker.engine.records import Example, Progress, RawScores, part_of
from mlworker.engine.runs import Run, encoder_folder
from mlworker.engine.starter import weights as starter

# The first encoder's logits that leave a text in doubt. With the starter it knows more.
DOUBT, DOUBT_ON_STARTER = (-2.2, np.inf), (-1.0, 1.2)
STATES = "states.npy"  # every token of every example, standardised
SCALE = "scale.safetensors"
STARTER = "starter.safetensors"


def prepare(plan: Path, run: Run, texts: Sequence[str], progress: Progress) -> str:
    revisions, count = [], len(run.recipe.encoders)
    starts = [starter.Weights.load(number) if run.started else None for number in range(count)]
    # Every download comes first, so that one that fails does so before the long part.
    for number, (name, layers) in enumerate(run.recipe.encoders.items()):
        (source, revision), start = pretrained.fetch(name), starts[number]
        folder = encoder_folder(plan, number)
        copy_lower_layers(source, name, layers, folder, start.adapt if start else None)
        if start:
            save_file(vars(start.heads_for(run)), folder / STARTER)
        revisions.append(revision)
        progress(0.0)
    for number, start in enumerate(starts):
        share = part_of(progress, number / count, (number + 1) / count)
        _store_states(encoder_folder(plan, number), texts, start, share)
    return "+".join([*revisions, starter.revision(count)] if run.started else revisions)


def _store_states(
    folder: Path, texts: Sequence[str], start: starter.Weights | None, progress: Progress
) -> None:
    encoder = Encoder(folder)
    cuts = encoder.cut(texts)
    count, width = len(cuts.offsets), encoder.model.config.hidden_size
    stored = np.lib.format.open_memmap(folder / STATES, "w+", np.float16, (count, width))
    moments, done = torch.zeros(2, width, dtype=torch.float64), 0
    for rows, states in encoder.states(cuts):
        stored[rows] = states.half().numpy()
        moments += torch.stack([states.sum(dim=0), states.square().sum(dim=0)]) / count
        done += len(rows)
        progress(done / count)
    mean = moments[0].float()
    spread = (moments[1] - moments[0].square()).clamp(min=1e-4).sqrt().float()
    if start:
        mean, spread = start.mean, start.spread
    for first in range(0, count, BATCH_TOKENS):
        part = stored[first : first + BATCH_TOKENS]
        part[:] = (part - mean.numpy()) / spread.numpy()
    stored.flush()
    layout = {"offsets": torch.from_numpy(cuts.offsets), "edges": torch.from_numpy(cuts.edges)}
    save_file({"mean": mean, "spread": spread, **layout}, folder / SCALE)


def fit(
    plan: Path, target: Path, run: Run, examples: Sequence[Example], fold: int, progress: Progress
) -> np.ndarray:
    held = np.equal(run.fold_of, fold)
    encoders, types = len(run.recipe.encoders), len(run.types)
    logits = np.zeros((encoders, held.sum(), types), dtype=np.float32)
    for number in range(encoders):
        folder = encoder_folder(plan, number)
        encoded = encoded_examples(folder, run, examples)
        training = [encoded[row] for row in np.flatnonzero(~held)]
        rng = np.random.default_rng([run.seed, fold, number])
        share = part_of(progress, number / encoders, (number + 1) / encoders)
        trained = heads.learn(untrained_heads(folder, run, rng), training, run.recipe, rng, share)
        save_file(vars(trained), _heads_file(target, number))
        for position, row in enumerate(np.flatnonzero(held)):
            start = encoded[row].start
            outputs = trained.mean_of(encoded[row].states) + (0 if start is None else start)
            logits[number, position] = outputs.max(axis=0)[:types]
    return np.where(_in_doubt(run, logits[0])[:, None], logits.mean(axis=0), logits[0])


def untrained_heads(folder: Path, run: Run, rng: np.random.Generator) -> Heads:
    start, is_new = _starters_heads(folder), np.ones(len(run.types) + run.span_columns, dtype=bool)
    if start:
        is_new = ~start.outer.flatten(0, 1).any(dim=0).numpy()
    return heads.untrained(len(load_file(folder / SCALE)["mean"]), len(run.types), is_new, rng)


def _starters_heads(folder: Path) -> Heads | None:
    return Heads(**load_file(folder / STARTER)) if (folder / STARTER).is_file() else None


def _in_doubt(run: Run, logits: np.ndarray) -> np.ndarray:
    low, high = np.array([DOUBT_ON_STARTER if it in run.started else DOUBT for it in run.types]).T
    return ((low < logits) & (logits < high)).any(axis=-1)


def _heads_file(fold: Path, number: int) -> Path:
    return fold / f"heads-{number}.safetensors"


def encoded_examples(folder: Path, run: Run, examples: Sequence[Example]) -> list[EncodedExample]:
    layout, starters = load_file(folder / SCALE), _starters_heads(folder)
    edges = layout["edges"].numpy()[1:-1]
    states = np.split(np.asarray(np.load(folder / STATES, mmap_mode="r")), edges)
    offsets = np.split(layout["offsets"].numpy(), edges)
    labels = target_matrix(examples, run.types)
    encoded = []
    for row, example in enumerate(examples):
        barred = np.zeros((len(offsets[row]), len(run.types)), dtype=bool)
        for marking in (each for each in run.markings if each.is_linked):
            # What makes the yes is neither span, but the word that joins them, such as "said".
            in_span = (marking.targets(example, offsets[row]) == 1).any(axis=1)
            barred[:, run.types.index(marking.key)] = in_span & ~in_span.all()
        spans = span_targets(run.markings, example, offsets[row])
        start = starters.mean_of(states[row]) if starters else None
        encoded.append(
            EncodedExample(states[row], labels[row], spans, barred, example.weight, start)
        )
    return encoded


class EncoderWithHeads:
    """One encoder, with the starter's heads and those of every fold."""

    def __init__(self, plan: Path, folds: Sequence[Path], number: int) -> None:
        folder = encoder_folder(plan, number)
        self._encoder, self._scale = Encoder(folder), load_file(folder / SCALE)
        each = [Heads(**load_file(_heads_file(fold, number))) for fold in folds]
        self._heads = heads.side_by_side([*each, *filter(None, [_starters_heads(folder)])])
        precision = self._encoder.hardware.precision
        self._inner = devices.product_with(self._heads.inner.flatten(0, 1), precision)
        self._members, self._shape = len(each[0].inner), (len(folds), each[0].outer.shape[-1])

    def read(self, texts: Sequence[str]) -> list[tokens.Outputs]:
        cuts = self._encoder.cut(texts)
        outputs = np.empty((len(cuts.offsets), *self._shape), dtype=np.float32)
        for rows, raw in self._encoder.states(cuts):
            states = (raw - self._scale["mean"]) / self._scale["spread"]
            by_head = self._heads.outputs(self._inner(states))
            means, folds = by_head.unflatten(1, (-1, self._members)).mean(dim=2), self._shape[0]
            outputs[rows] = (means[:, :folds] + means[:, folds:].sum(dim=1, keepdim=True)).numpy()
        return tokens.by_text(cuts, outputs)


class Reader:
    def __init__(self, plan: Path, folds: Sequence[Path], run: Run) -> None:
        self._encoders = [EncoderWithHeads(plan, folds, n) for n in range(len(run.recipe.encoders))]
        self._run, self._types = run, len(run.types)

    def read(self, texts: Sequence[str]) -> list[RawScores]:
        first, *others = self._encoders
        by_text = [[outputs] for outputs in first.read(texts)]
        logits = np.array([outputs.text_logits(self._types).mean(axis=0) for (outputs,) in by_text])
        doubtful = np.flatnonzero(_in_doubt(self._run, logits)).tolist()
        for encoder in others if doubtful else ():
            read = encoder.read([texts[i] for i in doubtful])
            for row, outputs in zip(doubtful, read, strict=True):
                by_text[row].append(outputs)
        return [tokens.raw_scores_of(outputs, self._types) for outputs in by_text]
