"""Trains heads on the middle layers of encoders that stay as they were pretrained.

Every fold shares the encoders, so a text passes through them once, in training and in scoring.
The first encoder reads every text, and the others only those that it leaves in doubt.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import layer_norm

from mlworker.engine import devices, heads, pretrained, tokens
from mlworker.engine.devices import quantise
from mlworker.engine.folds import label_matrix
from mlworker.engine.heads import EncodedExample, Heads
from mlworker.engine.markings import span_targets
from mlworker.engine.recipes import Recipe
from mlworker.engine.records import Example, Progress, RawScores, part_of
from mlworker.engine.runs import Run, encoder_folder
from mlworker.engine.tokens import WindowedTexts, by_length, cut, window_size

BATCH_TOKENS = 512  # Few enough to stay in the processor's cache.
BATCH_TOKENS_ON_GPU = 8192
CLEARLY_NO = -2.2  # A text whose logits are all below this is not in doubt.
LAYERS = "layers.json"
STATES = "states.npy"  # every token of every example, standardised
SCALE = "scale.safetensors"


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.tokenizer, self.model = pretrained.load(folder, str(folder))
        self.layers = json.loads((folder / LAYERS).read_text())
        self.model.to(devices.device())
        if devices.prefers_integers(self.model.device):
            quantise(self.model)

    def cut(self, texts: Sequence[str], partners: Sequence[str] | None = None) -> WindowedTexts:
        return cut(texts, self.tokenizer, window_size(self.tokenizer, self.model), partners)

    def states(self, cuts: WindowedTexts) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Batch by batch, tokens' rows in `cuts.offsets` and their states."""
        size = BATCH_TOKENS if self.model.device.type == "cpu" else BATCH_TOKENS_ON_GPU
        for batch in by_length(cuts.windows, size, padding=False):
            windows = [cuts.windows[i] for i in batch]
            with torch.inference_mode(), devices.fast_precision(self.model.device):
                inputs = pretrained.inputs(self.model, windows)
                hidden = self.model(**inputs, output_hidden_states=True).hidden_states
            states = sum(layer_norm(hidden[n].float(), hidden[n].shape[-1:]) for n in self.layers)
            rows = np.r_[*(window.rows for window in windows)]
            yield rows, torch.as_tensor(states).cpu()[tokens.body_mask(windows)]


def prepare(plan: Path, recipe: Recipe, texts: Sequence[str], progress: Progress) -> str:
    revisions = []
    # Every download comes first, so that one that fails does so before the long part.
    for number, (name, layers) in enumerate(recipe.encoders.items()):
        source, revision = pretrained.fetch(name)
        copy_lower_layers(source, name, layers, encoder_folder(plan, number))
        revisions.append(revision)
        progress(0.0)
    for number in range(len(revisions)):
        share = part_of(progress, number / len(revisions), (number + 1) / len(revisions))
        _store_states(encoder_folder(plan, number), texts, share)
    return "+".join(revisions)


def copy_lower_layers(source: Path, name: str, layers: list[int] | None, target: Path) -> None:
    if layers is None:
        # The middle of an encoder knows most about grammar; the top serves its pretraining task.
        top = -(-2 * pretrained.depth(source, name) // 3)
        layers = list(range(max(top - 2, 1), top + 1))
    tokenizer, model = pretrained.load(source, name, depth=max(layers))
    tokenizer.save_pretrained(target)
    model.half().save_pretrained(target)
    (target / LAYERS).write_text(json.dumps(layers))


def _store_states(folder: Path, texts: Sequence[str], progress: Progress) -> None:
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
    for start in range(0, count, BATCH_TOKENS):
        part = stored[start : start + BATCH_TOKENS]
        part[:] = (part - mean.numpy()) / spread.numpy()
    stored.flush()
    layout = {"offsets": torch.from_numpy(cuts.offsets), "edges": torch.from_numpy(cuts.edges)}
    save_file({"mean": mean, "spread": spread, **layout}, folder / SCALE)


def fit(
    plan: Path, target: Path, run: Run, examples: Sequence[Example], fold: int, progress: Progress
) -> np.ndarray:
    held = np.equal(run.fold_of, fold)
    encoders = len(run.recipe.encoders)
    logits = np.zeros((encoders, held.sum(), len(run.types)), dtype=np.float32)
    for number in range(encoders):
        encoded = _encoded_examples(encoder_folder(plan, number), run, examples)
        training = [encoded[row] for row in np.flatnonzero(~held)]
        rng = np.random.default_rng([run.seed, fold, number])
        share = part_of(progress, number / encoders, (number + 1) / encoders)
        trained = heads.learn(training, run.recipe, rng, share)
        save_file(vars(trained), _heads_file(target, number))
        for position, row in enumerate(np.flatnonzero(held)):
            outputs = trained(torch.tensor(encoded[row].states).float()).mean(dim=1)
            logits[number, position] = outputs.amax(dim=0)[: len(run.types)].numpy()
    return np.where(_in_doubt(logits[0])[:, None], logits.mean(axis=0), logits[0])


def _in_doubt(logits: np.ndarray) -> np.ndarray:
    return logits.max(axis=-1) > CLEARLY_NO


def _heads_file(fold: Path, number: int) -> Path:
    return fold / f"heads-{number}.safetensors"


def _encoded_examples(folder: Path, run: Run, examples: Sequence[Example]) -> list[EncodedExample]:
    layout = load_file(folder / SCALE)
    edges = layout["edges"].numpy()[1:-1]
    states = np.split(np.asarray(np.load(folder / STATES, mmap_mode="r")), edges)
    offsets = np.split(layout["offsets"].numpy(), edges)
    labels = label_matrix(examples, run.types)
    encoded = []
    for row, example in enumerate(examples):
        barred = np.zeros((len(offsets[row]), len(run.types)), dtype=bool)
        for marking in (each for each in run.markings if each.is_linked):
            # What makes the yes is neither span, but the word that joins them, such as "said".
            in_span = (marking.targets(example, offsets[row]) == 1).any(axis=1)
            barred[:, run.types.index(marking.key)] = in_span & ~in_span.all()
        spans = span_targets(run.markings, example, offsets[row])
        encoded.append(EncodedExample(states[row], labels[row], spans, barred, example.weight))
    return encoded


class EncoderWithHeads:
    """One encoder, with the heads of every fold."""

    def __init__(self, plan: Path, folds: Sequence[Path], number: int) -> None:
        self._encoder = Encoder(encoder_folder(plan, number))
        self._scale = load_file(encoder_folder(plan, number) / SCALE)
        each = [Heads(**load_file(_heads_file(fold, number))) for fold in folds]
        self._heads = heads.side_by_side(each)
        self._shape = len(folds), self._heads.outer.shape[-1]

    def read(self, texts: Sequence[str]) -> list[tokens.Outputs]:
        cuts = self._encoder.cut(texts)
        outputs = np.empty((len(cuts.offsets), *self._shape), dtype=np.float32)
        for rows, states in self._encoder.states(cuts):
            by_head = self._heads((states - self._scale["mean"]) / self._scale["spread"])
            outputs[rows] = by_head.unflatten(1, (self._shape[0], -1)).mean(dim=2).numpy()
        return tokens.by_text(cuts, outputs)


class Reader:
    def __init__(self, plan: Path, folds: Sequence[Path], run: Run) -> None:
        self._encoders = [EncoderWithHeads(plan, folds, n) for n in range(len(run.recipe.encoders))]
        self._types = len(run.types)

    def read(self, texts: Sequence[str]) -> list[RawScores]:
        first, *others = self._encoders
        by_text = [[outputs] for outputs in first.read(texts)]
        logits = np.array([outputs.text_logits(self._types).mean(axis=0) for (outputs,) in by_text])
        doubtful = np.flatnonzero(_in_doubt(logits)).tolist()
        for encoder in others if doubtful else ():
            read = encoder.read([texts[i] for i in doubtful])
            for row, outputs in zip(doubtful, read, strict=True):
                by_text[row].append(outputs)
        return [tokens.raw_scores_of(outputs, self._types) for outputs in by_text]
