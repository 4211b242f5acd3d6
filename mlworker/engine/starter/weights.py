"""What the starter has learnt on one encoder, and how a run takes it over."""

import hashlib
from dataclasses import dataclass, field
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mlworker.engine.heads import Heads
from mlworker.engine.runs import Run
from mlworker.engine.starter import shipped
from mlworker.engine.starter.examples import KEYS, REPORT

COLUMNS = [*((key, "") for key in KEYS), *((REPORT.key, label) for label in REPORT.span_labels)]


@dataclass(frozen=True)
class Weights:
    # The heads read states that are standardised with these.
    mean: Tensor
    spread: Tensor
    heads: Heads
    # Low-rank changes to the encoder's linear layers: NAME.up @ NAME.down.
    changes: dict[str, Tensor] = field(default_factory=dict)

    @classmethod
    def load(cls, encoder: int) -> Self:
        stored = {k: v.float() for k, v in load_file(shipped.weights_file(encoder)).items()}
        heads = Heads(*(stored.pop(name) for name in Heads.__annotations__))
        return cls(stored.pop("mean"), stored.pop("spread"), heads, stored)

    def save(self, encoder: int) -> None:
        tensors = {"mean": self.mean, "spread": self.spread} | vars(self.heads) | self.changes
        halved = {name: each.detach().cpu().half().contiguous() for name, each in tensors.items()}
        save_file(halved, shipped.weights_file(encoder))

    def adapt(self, model: nn.Module) -> None:
        for name in {key.rpartition(".")[0] for key in self.changes}:
            change = self.changes[f"{name}.up"] @ self.changes[f"{name}.down"]
            model.get_parameter(f"{name}.weight").data += change

    def heads_for(self, run: Run) -> Heads:
        """With the run's columns. Those that the starter knows nothing of are zero."""
        columns = [(key, "") for key in run.types]
        for marking in run.markings:
            columns += [(marking.key, label) for label in marking.labels]
            columns += [("", "")] * len(marking.repeated)
        taken = [[ours == it and it[0] in run.started for ours in columns] for it in COLUMNS]
        onto, heads = torch.tensor(taken).float(), self.heads
        return Heads(heads.inner, heads.inner_bias, heads.outer @ onto, heads.outer_bias @ onto)


def revision(encoders: int) -> str:
    contents = b"".join(shipped.weights_file(number).read_bytes() for number in range(encoders))
    return f"starter:{hashlib.sha256(contents).hexdigest()[:8]}"
