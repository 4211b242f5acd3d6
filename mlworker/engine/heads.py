"""Small networks that read an encoder's token states: a logit per token for each type and span."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu

from mlworker.engine.recipes import Recipe
from mlworker.engine.records import Progress
from mlworker.engine.tokens import MASKED, known_loss, soft_maximum

MEMBERS = 2  # heads per fold and encoder, alike but for their starting weights
HIDDEN = 64
USUAL_WIDTH = 768
LEARNING_RATE = 2e-3
DROPOUT = 0.2
WEIGHT_DECAY = 5.0
POSITIVE_WEIGHT = 3.0
SPAN_WEIGHT = 0.05
FEWEST_STEPS = 200  # A small corpus gets more epochs.
# Correcting the starter takes less, where the labels bear it out.
EPOCHS_ON_STARTER, FEWEST_STEPS_ON_STARTER = 6, 50
# A correction is held near zero as if by this many labels. Otherwise a few noes would drag down
# the yeses that happen not to be among the examples.
RESTRAINT = 120
# Past these logits the starter is sure. Under its own guideline it is then wrong this often.
SURE_NO, SURE_YES, USUAL_SURPRISES = -1.0, 3.0, 0.01
WARM_UP_STEPS = 10


@dataclass(frozen=True)
class EncodedExample:
    """One example, as the heads learn from it. NaN stands where there is nothing to learn."""

    states: np.ndarray  # tokens x width
    labels: np.ndarray  # types
    spans: np.ndarray  # tokens x the markings' columns
    barred: np.ndarray  # tokens x types: true where the token may not count for the type
    weight: float = 1.0
    # The starter's outputs, tokens x columns, to which the heads' are added.
    start: np.ndarray | None = None

    @property
    def may_have_type(self) -> bool:
        """By its labels, or in the starter's opinion."""
        is_taken = self.start is not None and self.start[:, : len(self.labels)].max() > 0
        return bool(is_taken or (self.labels > 0).any())


@dataclass(frozen=True)
class Heads:
    """Two-layer networks side by side. The first axis of each weight counts them."""

    inner: Tensor  # heads x hidden x width
    inner_bias: Tensor  # heads x hidden
    outer: Tensor  # heads x hidden x columns
    outer_bias: Tensor  # heads x columns

    def __call__(self, states: Tensor) -> Tensor:
        """From ... x width to ... x heads x columns."""
        return self.outputs(states @ self.inner.flatten(0, 1).T)

    def outputs(self, products: Tensor) -> Tensor:
        """Given the states times the inner weights."""
        hidden = products.unflatten(-1, self.inner_bias.shape)
        outputs = torch.einsum("...mh,mhc->...mc", gelu(hidden + self.inner_bias), self.outer)
        return outputs + self.outer_bias

    def mean_of(self, states: np.ndarray) -> np.ndarray:
        """From tokens x width to tokens x columns."""
        return self(torch.tensor(states).float()).mean(dim=1).numpy()


def side_by_side(heads: Sequence[Heads]) -> Heads:
    return Heads(*map(torch.cat, zip(*(vars(head).values() for head in heads), strict=True)))


def learn(
    heads: Heads,
    examples: Sequence[EncodedExample],
    recipe: Recipe,
    rng: np.random.Generator,
    progress: Progress,
) -> Heads:
    """`heads` are as `untrained` gives them."""
    # A narrow encoder needs larger steps to move a hidden unit as far.
    boost = (USUAL_WIDTH / heads.inner.shape[-1]) ** 0.5
    groups = [
        {"params": [heads.inner, heads.outer], "weight_decay": WEIGHT_DECAY / boost},
        {"params": [heads.inner_bias, heads.outer_bias], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    if not examples:
        return Heads(*(weight.detach() for weight in vars(heads).values()))
    is_started, fewest = heads.outer_bias[0, : len(examples[0].labels)] == 0, FEWEST_STEPS
    excess = _excess_surprises(examples)
    if is_started.all() and not excess.any():
        recipe, fewest = replace(recipe, epochs=EPOCHS_ON_STARTER), FEWEST_STEPS_ON_STARTER
    restraint = is_started * RESTRAINT / sum(example.weight for example in examples)
    restraint /= (1 + excess).square()
    steps = list(_batches(examples, recipe, fewest, rng))
    for step, batch in enumerate(steps):
        pace = min((step + 1) / WARM_UP_STEPS, 1 - step / len(steps))
        for group in optimizer.param_groups:
            group["lr"] = pace * boost * (recipe.learning_rate or LEARNING_RATE)
        _loss(heads, [examples[i] for i in batch], restraint, rng).backward()
        optimizer.step()
        optimizer.zero_grad()
        progress((step + 1) / len(steps))
    return Heads(*(weight.detach() for weight in vars(heads).values()))


def _excess_surprises(examples: Sequence[EncodedExample]) -> Tensor:
    """By type, how many more labels contradict the starter than chance explains.

    That is the mark of a guideline that has moved.
    """
    labels = np.stack([example.labels for example in examples])
    starts = [each.start.max(axis=0) for each in examples if each.start is not None]
    logits = np.stack(starts)[:, : labels.shape[1]] if starts else np.zeros_like(labels)
    surprises = (labels == 0) & (logits > SURE_YES) | (labels == 1) & (logits < SURE_NO)
    usual = USUAL_SURPRISES * np.isfinite(labels).sum(axis=0)
    return torch.tensor(surprises.sum(axis=0) - usual - 2 * usual**0.5).float().clamp(min=0)


def untrained(width: int, types: int, is_new: np.ndarray, rng: np.random.Generator) -> Heads:
    """`is_new` goes by column. The others start at zero, and so leave the starter as it is."""
    spans = len(is_new) - types
    weights = (
        rng.uniform(-1, 1, (MEMBERS, HIDDEN, width)) / width**0.5,
        np.zeros((MEMBERS, HIDDEN)),
        rng.normal(0, 0.02, (MEMBERS, HIDDEN, types + spans)) * is_new,
        np.tile([-4.0] * types + [0.0] * spans, (MEMBERS, 1)) * is_new,  # Few words signal a type.
    )
    return Heads(*(torch.tensor(w, dtype=torch.float32, requires_grad=True) for w in weights))


def _batches(
    examples: Sequence[EncodedExample], recipe: Recipe, fewest: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """An epoch takes every example that has a type, and a new sample of those that have none."""
    has_type = np.array([example.may_have_type for example in examples])
    typed, plain = np.flatnonzero(has_type), np.flatnonzero(~has_type)
    sample = min(len(plain), max(len(typed), len(plain) // 3))
    per_epoch = max((len(typed) + sample) // recipe.batch_size, 1)
    for _ in range(max(recipe.epochs, fewest // per_epoch)):
        rows = np.concatenate([typed, rng.choice(plain, sample, replace=False)])
        yield from np.array_split(rng.permutation(rows), per_epoch)


def _loss(
    heads: Heads, batch: Sequence[EncodedExample], restraint: Tensor, rng: np.random.Generator
) -> Tensor:
    states = torch.from_numpy(np.concatenate([example.states for example in batch])).float()
    kept = rng.integers(256, size=states.shape, dtype=np.uint8) >= 256 * DROPOUT
    outputs = heads(states.mul_(torch.from_numpy(kept.astype(np.float32))).div_(1 - DROPOUT))
    strayed = outputs[..., : len(restraint)].square().sum(dim=1).mean(dim=0) @ restraint
    if starts := [example.start for example in batch if example.start is not None]:
        outputs = outputs + torch.from_numpy(np.concatenate(starts))[:, None]

    labels = torch.from_numpy(np.stack([example.labels for example in batch]))[:, None]
    spans = torch.from_numpy(np.concatenate([example.spans for example in batch]))[:, None]
    barred = torch.from_numpy(np.concatenate([example.barred for example in batch]))[:, None]
    type_logits, span_logits = outputs.split([labels.shape[-1], spans.shape[-1]], dim=-1)
    lengths = torch.tensor([len(example.states) for example in batch])
    own = torch.arange(int(lengths.max())) < lengths[:, None]
    by_text = torch.full((*own.shape, *type_logits.shape[1:]), MASKED)
    by_text[own] = type_logits.masked_fill(barred, MASKED)
    type_loss = known_loss(soft_maximum(by_text), labels, POSITIVE_WEIGHT).sum(dim=(1, 2))
    type_loss = type_loss @ torch.tensor([example.weight for example in batch])
    return (type_loss + SPAN_WEIGHT * known_loss(span_logits, spans).sum()) / len(batch) + strayed
