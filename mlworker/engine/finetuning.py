"""Fine-tunes a whole encoder for each fold: once for all types, or the paper's way, per type."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mlworker.engine import devices, pretrained, tokens
from mlworker.engine.folds import target_matrix
from mlworker.engine.markings import span_targets
from mlworker.engine.recipes import Recipe
from mlworker.engine.records import Example, Progress, RawScores, part_of
from mlworker.engine.runs import Run, encoder_folder
from mlworker.engine.tokens import Window, WindowedTexts, by_length, cut, window_size

TOKENS_AT_ONCE = 1024  # A larger batch is taken in parts, which bounds memory.
FEWEST_STEPS = 60  # A small corpus gets more epochs.
SPAN_WEIGHT = 0.1

Sample = TypeVar("Sample")


@dataclass(frozen=True)
class TrainingWindow:
    """A window and what to learn from it. NaN stands where there is nothing to learn."""

    window: Window
    labels: np.ndarray  # types
    spans: np.ndarray  # the window's own tokens x the markings' columns
    weight: float


class Network(nn.Module):
    def __init__(self, plan: Path, run: Run, columns: int | None = None) -> None:
        """Its outputs are the run's types and spans, unless a number of `columns` is given."""
        super().__init__()
        self.per_type = run.recipe.per_type
        self.tokenizer, self.encoder = pretrained.load(encoder_folder(plan), run.model)
        self.encoder.get_input_embeddings().requires_grad_(self.per_type)
        self.types = 1 if self.per_type else len(run.types)
        self.head = nn.Linear(
            self.encoder.config.hidden_size, columns or self.types + run.span_columns
        )
        nn.init.constant_(self.head.bias, 0.0 if self.per_type else -3.0)
        self.hardware = devices.hardware_for(self.encoder.config.model_type, run.recipe.method)
        with self.hardware.explained():
            self.to(self.hardware.device).eval()

    def forward(self, windows: Sequence[Window]) -> Tensor:
        with self.hardware.autocast():
            states = self.encoder(**pretrained.inputs(self.encoder, windows)).last_hidden_state
        if self.per_type:  # The [CLS] state replaces every token's.
            states = states[:, :1].expand_as(states)
        return self.head(states.float())

    def cut(self, texts: Sequence[str], partners: Sequence[str] | None = None) -> WindowedTexts:
        return cut(texts, self.tokenizer, window_size(self.tokenizer, self.encoder), partners)

    @torch.no_grad()
    def outputs(self, windows: Sequence[Window]) -> list[np.ndarray]:
        """For each window, its own tokens x columns."""
        self.eval()
        outputs: dict[int, np.ndarray] = {}
        for batch in by_length(windows, TOKENS_AT_ONCE):
            with self.hardware.explained():
                rows = self([windows[i] for i in batch]).cpu().numpy()
            outputs |= {i: row[windows[i].body] for i, row in zip(batch, rows, strict=True)}
        return [outputs[i] for i in range(len(windows))]

    def take(self, weights: dict[str, Tensor]) -> None:
        """Another model's weights, whose head may have other columns."""
        self.head.weight.data = weights["head.weight"].to(self.head.weight)
        self.head.bias.data = weights["head.bias"].to(self.head.bias)
        self.load_state_dict(weights, strict=False)

    def learnt(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.named_parameters() if p.requires_grad}


def prepare(plan: Path, run: Run, texts: Sequence[str], progress: Progress) -> str:
    (name,) = run.recipe.encoders
    source, revision = pretrained.fetch(name)
    for part in pretrained.load_encoder(source, name):
        part.save_pretrained(encoder_folder(plan))
    progress(1.0)
    return revision


def fit(
    plan: Path, target: Path, run: Run, examples: Sequence[Example], fold: int, progress: Progress
) -> np.ndarray:
    labels = target_matrix(examples, run.types)
    models = np.hsplit(labels, len(run.types)) if run.recipe.per_type else [labels]
    held = np.equal(run.fold_of, fold)
    for number, columns in enumerate(models):
        rng = np.random.default_rng([run.seed, fold, number])
        torch.manual_seed(rng.integers(2**31))
        network = Network(plan, run)
        samples = _training_windows(run, examples, columns, network.cut([e.text for e in examples]))
        rows = np.flatnonzero(~held & ~np.isnan(columns).all(axis=1))
        lengths = np.array([len(samples[row][0].window.ids) for row in rows])
        steps = [[samples[row] for row in rows[each]] for each in batches(lengths, run.recipe, rng)]
        share = part_of(progress, number / len(models), (number + 1) / len(models))
        learn(network, steps, partial(_losses, network), run.recipe, share)
        save_file(network.learnt(), target / f"weights-{number}.safetensors")
        del network
    texts = [examples[row].text for row in np.flatnonzero(held).tolist()]
    return np.array([scores.logits[0] for scores in Reader(plan, [target], run).read(texts)])


def _training_windows(
    run: Run, examples: Sequence[Example], labels: np.ndarray, cuts: WindowedTexts
) -> list[list[TrainingWindow]]:
    """The windows of each example, with their targets."""
    samples: list[list[TrainingWindow]] = [[] for _ in examples]
    for window in cuts.windows:
        example, own = examples[window.text], labels[window.text]
        spans = span_targets(run.markings, example, cuts.offsets[window.rows])
        samples[window.text].append(TrainingWindow(window, own, spans, example.weight))
    return samples


def batches(lengths: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> list[np.ndarray]:
    """The examples of every step, over all epochs, as positions in `lengths`."""
    steps: list[np.ndarray] = []
    epochs = 0
    while len(lengths) and (epochs < recipe.epochs or len(steps) < FEWEST_STEPS):
        noise = rng.random(len(lengths))
        order = np.argsort(noise if recipe.per_type else lengths * (1 + 0.2 * noise))
        starts = rng.permutation(range(0, len(order), recipe.batch_size))
        steps += [order[start : start + recipe.batch_size] for start in starts]
        epochs += 1
    return steps


def learn(
    network: Network,
    steps: list[list[Sample]],
    losses: Callable[[list[Sample]], Iterator[Tensor]],
    recipe: Recipe,
    progress: Progress,
) -> None:
    weights = list(network.learnt().values())
    rate = recipe.learning_rate or 0.06 / network.head.in_features
    optimizer = torch.optim.AdamW(weights, fused=True)
    warm_up = len(steps) // 10 + 1
    for step, batch in enumerate(steps):
        pace = min((step + 1) / warm_up, (len(steps) - step) / max(len(steps) - warm_up, 1))
        optimizer.param_groups[0]["lr"] = rate * pace
        with network.hardware.explained():
            for loss in losses(batch):
                (loss / len(batch)).backward()
            nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
        optimizer.zero_grad()
        progress((step + 1) / len(steps))


def _losses(network: Network, batch: list[list[TrainingWindow]]) -> Iterator[Tensor]:
    samples = [sample for example in batch for sample in _deciding(network, example)]
    network.train()
    for part in by_length([sample.window for sample in samples], TOKENS_AT_ONCE):
        yield _loss(network, [samples[i] for i in part])


def _deciding(network: Network, samples: list[TrainingWindow]) -> list[TrainingWindow]:
    """Of a long text, only the window with a type's largest logit has a gradient for that type."""
    if len(samples) == 1:
        return samples
    outputs = network.outputs([sample.window for sample in samples])
    best = np.argmax([output[:, : network.types].max(axis=0) for output in outputs], axis=0)
    return [
        replace(samples[i], labels=np.where(best == i, samples[i].labels, np.nan))
        for i in np.unique(best)
    ]


def _loss(network: Network, samples: list[TrainingWindow]) -> Tensor:
    windows = [sample.window for sample in samples]
    outputs = network(windows)
    own = tokens.body_mask(windows).to(outputs.device)
    logits = outputs[..., : network.types].masked_fill(~own[..., None], tokens.MASKED)
    logits = logits.amax(dim=1) if network.per_type else tokens.soft_maximum(logits)
    labels = torch.from_numpy(np.stack([sample.labels for sample in samples]))
    weights = torch.tensor([sample.weight for sample in samples]).to(logits)
    loss = tokens.known_loss(logits, labels).sum(dim=1) @ weights
    if outputs.shape[-1] > network.types:
        spans = torch.from_numpy(np.concatenate([sample.spans for sample in samples]))
        loss += SPAN_WEIGHT * tokens.known_loss(outputs[own][:, network.types :], spans).sum()
    return loss


class Reader:
    """Holds one network, and puts each model's weights into it in turn: 20 BERTs are 9 GB."""

    def __init__(self, plan: Path, folds: Sequence[Path], run: Run) -> None:
        self._network = Network(plan, run)
        self._types = len(run.types)
        models = range(self._types // self._network.types)
        self._files = [fold / f"weights-{n}.safetensors" for fold in folds for n in models]
        self._folds = len(folds)

    def read(self, texts: Sequence[str]) -> list[RawScores]:
        cuts = self._network.cut(texts)
        by_model = []
        for file in self._files:
            self._network.take(load_file(file))
            by_model.append(np.concatenate(self._network.outputs(cuts.windows)))
        logits = np.hstack(by_model).reshape(len(cuts.offsets), self._folds, -1)
        scores = [
            tokens.raw_scores_of([text], self._types) for text in tokens.by_text(cuts, logits)
        ]
        return [replace(r, evidence=None) for r in scores] if self._network.per_type else scores
