"""Fine-tunes a whole encoder for each fold: once for all types, or the paper's way, per type."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mlworker.engine import devices, pretrained, tokens
from mlworker.engine.folds import label_matrix
from mlworker.engine.recipes import Recipe
from mlworker.engine.records import Example, Progress, Reading, part_of
from mlworker.engine.runs import Run
from mlworker.engine.tokens import Lesson
from mlworker.engine.windows import Window, by_length, cut, window_size

TOKENS_AT_ONCE = 1536  # A larger batch is taken in parts, which bounds memory.
FEWEST_STEPS = 60  # A small corpus gets more epochs.
SPAN_WEIGHT = 0.1


class Network(nn.Module):
    def __init__(self, plan: Path, run: Run) -> None:
        super().__init__()
        self.per_type = run.recipe.per_type
        self.tokenizer, self.encoder = pretrained.load(plan / pretrained.FOLDER, run.model)
        self.encoder.get_input_embeddings().requires_grad_(self.per_type)
        self.types = 1 if self.per_type else len(run.types)
        self.head = nn.Linear(self.encoder.config.hidden_size, self.types + 2 * run.learns_spans)
        nn.init.constant_(self.head.bias, -2.0)
        self.to(devices.device()).eval()

    def forward(self, windows: Sequence[Window]) -> Tensor:
        with devices.fast_precision(self.encoder.device, wanted=not self.per_type):
            states = self.encoder(**pretrained.inputs(self.encoder, windows)).last_hidden_state
        if self.per_type:  # [CLS] speaks for every token.
            states = states[:, :1].expand_as(states)
        return self.head(states.float())

    def cut(self, texts: Sequence[str]) -> tuple[list[Window], list[np.ndarray]]:
        return cut(texts, self.tokenizer, window_size(self.tokenizer, self.encoder))

    def learnt(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.named_parameters() if p.requires_grad}


def prepare(plan: Path, recipe: Recipe, texts: Sequence[str], progress: Progress) -> str:
    revision = pretrained.copy_into(plan, recipe)
    progress(1.0)
    return revision


def fit(
    plan: Path, target: Path, run: Run, examples: Sequence[Example], fold: int, progress: Progress
) -> np.ndarray:
    labels = label_matrix(examples, run.types)
    models = np.hsplit(labels, len(run.types)) if run.recipe.per_type else [labels]
    held = np.equal(run.fold_of, fold)
    for number, columns in enumerate(models):
        rng = np.random.default_rng([run.seed, fold, number])
        torch.manual_seed(rng.integers(2**31))
        network = Network(plan, run)
        windows, offsets = network.cut([example.text for example in examples])
        lessons = tokens.lessons_of(examples, columns, windows, offsets)
        rows = np.flatnonzero(~held & ~np.isnan(columns).all(axis=1))
        steps = batches([lessons[row] for row in rows], run.recipe, rng)
        share = part_of(progress, number / len(models), (number + 1) / len(models))
        learn(network, steps, run.recipe, share)
        save_file(network.learnt(), target / f"weights-{number}.safetensors")
        del network
    texts = [examples[row].text for row in np.flatnonzero(held)]
    return np.array([reading.logits[0] for reading in load(plan, [target], run).read(texts)])


def batches(
    lessons: list[list[Lesson]], recipe: Recipe, rng: np.random.Generator
) -> list[list[list[Lesson]]]:
    """The examples of every step, over all epochs."""
    lengths = np.array([len(example[0].window.ids) for example in lessons])
    steps: list[list[list[Lesson]]] = []
    epochs = 0
    while epochs < recipe.epochs or len(steps) < FEWEST_STEPS:
        noise = rng.random(len(lessons))
        order = np.argsort(noise if recipe.per_type else lengths * (1 + 0.2 * noise))
        starts = rng.permutation(range(0, len(order), recipe.batch_size))
        steps += [[lessons[i] for i in order[s : s + recipe.batch_size]] for s in starts]
        epochs += 1
    return steps


def learn(
    network: Network, steps: list[list[list[Lesson]]], recipe: Recipe, progress: Progress
) -> None:
    weights = list(network.learnt().values())
    rate = recipe.learning_rate or 0.06 / network.head.in_features
    optimizer = torch.optim.AdamW(weights, fused=True)
    warm_up = len(steps) // 10 + 1
    for step, batch in enumerate(steps):
        pace = min((step + 1) / warm_up, (len(steps) - step) / max(len(steps) - warm_up, 1))
        optimizer.param_groups[0]["lr"] = rate * pace
        lessons = [lesson for example in batch for lesson in _deciding(network, example)]
        network.train()
        for part in by_length([lesson.window for lesson in lessons], TOKENS_AT_ONCE):
            (_loss(network, [lessons[i] for i in part]) / len(batch)).backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        progress((step + 1) / len(steps))


def _deciding(network: Network, lessons: list[Lesson]) -> list[Lesson]:
    if len(lessons) == 1:
        return lessons
    outputs = tokens.outputs_of(network.eval(), [lesson.window for lesson in lessons])
    return tokens.deciding(lessons, np.array([o[:, : network.types].max(axis=0) for o in outputs]))


def _loss(network: Network, lessons: list[Lesson]) -> Tensor:
    windows = [lesson.window for lesson in lessons]
    outputs = network(windows)
    labels = torch.tensor(np.array([lesson.labels for lesson in lessons]))
    loss = tokens.known_loss(tokens.largest(outputs[..., : network.types], windows), labels).sum()
    if outputs.shape[-1] > network.types:
        spans = tokens.padded((lesson.spans for lesson in lessons), np.nan)
        loss += SPAN_WEIGHT * tokens.known_loss(outputs[..., network.types :], spans).sum()
    return loss


class FineTunedReader:
    """Holds one network, and puts each model's weights into it in turn: 20 BERTs are 9 GB."""

    def __init__(self, plan: Path, folds: Sequence[Path], run: Run) -> None:
        self._network = Network(plan, run)
        self._types = len(run.types)
        models = range(self._types // self._network.types)
        self._files = [fold / f"weights-{n}.safetensors" for fold in folds for n in models]
        self._folds = len(folds)

    def read(self, texts: Sequence[str]) -> list[Reading]:
        windows, offsets = self._network.cut(texts)
        by_model = []
        for file in self._files:
            self._network.load_state_dict(load_file(file), strict=False)
            outputs = tokens.outputs_of(self._network, windows)
            by_model.append(tokens.joined(windows, outputs, offsets))
        readings = [
            tokens.reading_of(np.hstack(parts).reshape(len(o), self._folds, -1), o, self._types)
            for o, *parts in zip(offsets, *by_model, strict=True)
        ]
        return [replace(r, evidence=None) for r in readings] if self._network.per_type else readings


def load(plan: Path, folds: Sequence[Path], run: Run) -> FineTunedReader:
    return FineTunedReader(plan, folds, run)
