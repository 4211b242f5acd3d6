"""Teaches a small encoder to give the token logits of larger ones, by low-rank changes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from mlworker.engine import finetuning, heads, tokens
from mlworker.engine.encoders import Encoder
from mlworker.engine.recipes import PRESETS
from mlworker.engine.records import Progress
from mlworker.engine.starter.examples import KEYS
from mlworker.engine.starter.weights import COLUMNS, Weights

RANK = 16
SCHEDULE = replace(PRESETS["default"], epochs=2, batch_size=24)
LEARNING_RATE = 2e-3
WARM_UP_STEPS = 50
# A token counts for little while teacher and student agree that it is far from a yes.
NEAR_A_YES, LEAST_WEIGHT = -2.0, 0.05
# The chance that a word of a made-up text is swapped for one of the examples', or for a rarer one.
SWAPPED = 0.08
LONGEST_MADE_UP = 40


class Changed(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear, width = linear, linear.in_features
        self.down = nn.Parameter(torch.randn(RANK, width) / width**0.5)
        self.up = nn.Parameter(torch.zeros(linear.out_features, RANK))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.linear(inputs) + inputs @ self.down.T @ self.up.T


def made_up_texts(
    texts: Sequence[str], rarer: Sequence[str], count: int, rng: np.random.Generator
) -> list[str]:
    """Spliced and garbled examples, on which the student meets what no example has."""
    by_text = [text.split() for text in texts]
    usual = [word for words in by_text for word in words]

    def garbled(word: str) -> str:
        chance = rng.random()
        pool = rarer if chance < SWAPPED else usual if chance < 2 * SWAPPED else [word]
        return pool[int(rng.integers(len(pool)))]

    def made_up() -> str:
        words, other = (by_text[n] for n in rng.integers(len(by_text), size=2))
        if rng.random() < 0.5:
            words = words[: rng.integers(len(words)) + 1] + other[rng.integers(len(other)) :]
        return " ".join(map(garbled, words[:LONGEST_MADE_UP]))

    return [made_up() for _ in range(count)]


def distil(
    folder: Path,
    scale: dict[str, Tensor],
    texts: Sequence[str],
    targets: Sequence[np.ndarray],
    rng: np.random.Generator,
    progress: Progress,
) -> Weights:
    """Each text's target is its tokens x columns, so the teachers need the same word pieces."""
    torch.manual_seed(rng.integers(2**31))
    encoder = Encoder(folder, "fine-tuned")
    model, mean, spread = encoder.model.requires_grad_(False), scale["mean"], scale["spread"]
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear):
            model.set_submodule(name, Changed(module).to(model.device))
    changes: dict[str, Tensor] = {n: it for n, it in model.named_parameters() if it.requires_grad}
    own = heads.untrained(len(mean), len(KEYS), np.ones(len(COLUMNS), dtype=bool), rng)
    learnt = [*changes.values(), *vars(own).values()]
    optimizer, windows = torch.optim.AdamW(learnt), encoder.cut(texts).windows
    steps = finetuning.batches(np.array([len(each.ids) for each in windows]), SCHEDULE, rng)
    for step, batch in enumerate(steps):
        pace = min((step + 1) / WARM_UP_STEPS, 1 - step / len(steps))
        optimizer.param_groups[0]["lr"] = pace * LEARNING_RATE
        states = encoder.token_states([windows[n] for n in batch])
        _loss(own((states - mean) / spread).mean(dim=1), [targets[n] for n in batch]).backward()
        nn.utils.clip_grad_norm_(learnt, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        progress((step + 1) / len(steps))
    return Weights(mean, spread, own, changes)


def _loss(outputs: Tensor, targets: Sequence[np.ndarray]) -> Tensor:
    wanted, types = torch.from_numpy(np.concatenate(targets)), len(KEYS)
    weights = torch.sigmoid(torch.maximum(outputs.detach(), wanted) - NEAR_A_YES) + LEAST_WEIGHT
    weights[:, types:] = LEAST_WEIGHT

    def by_text(logits: Tensor) -> Tensor:
        parts = list(logits[:, :types].split([len(each) for each in targets]))
        return nn.utils.rnn.pad_sequence(parts, padding_value=tokens.MASKED).amax(dim=0)

    of_tokens = (weights * (outputs - wanted).square()).sum()
    return (of_tokens + (by_text(outputs) - by_text(wanted)).square().sum()) / len(targets)
