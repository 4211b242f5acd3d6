"""The lower layers of a pretrained encoder, kept in a run's folder, and the states they give."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from mlworker.engine import devices, pretrained, tokens
from mlworker.engine.tokens import Window, WindowedTexts, by_length, cut, window_size

BATCH_TOKENS = 512  # Few enough to stay in the processor's cache.
BATCH_TOKENS_ON_GPU = 8192
LAYERS = "layers.json"


class Encoder:
    def __init__(self, folder: Path, method: str = "frozen") -> None:
        self.tokenizer, self.model = pretrained.load(folder, str(folder))
        self.layers = json.loads((folder / LAYERS).read_text())
        self.hardware = devices.hardware_for(self.model.config.model_type, method)
        with self.hardware.explained():
            self.model.to(self.hardware.device)
            if self.hardware.precision == "int8":
                devices.quantise(self.model)

    def cut(self, texts: Sequence[str], partners: Sequence[str] | None = None) -> WindowedTexts:
        return cut(texts, self.tokenizer, window_size(self.tokenizer, self.model), partners)

    def layer_states(self, inputs: dict[str, Tensor]) -> list[Tensor]:
        with self.hardware.autocast():
            hidden = self.model(**inputs, output_hidden_states=True).hidden_states
        return [layer_norm(hidden[n].float(), hidden[n].shape[-1:]) for n in self.layers]

    def token_states(self, windows: Sequence[Window]) -> Tensor:
        """The windows' own tokens x width."""
        with self.hardware.explained():
            states = sum(self.layer_states(pretrained.inputs(self.model, windows)))
            return torch.as_tensor(states).cpu()[tokens.body_mask(windows)]

    @torch.inference_mode()
    def states(self, cuts: WindowedTexts) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Batch by batch, tokens' rows in `cuts.offsets` and their states."""
        size = BATCH_TOKENS if self.model.device.type == "cpu" else BATCH_TOKENS_ON_GPU
        for batch in by_length(cuts.windows, size, padding=False):
            windows = [cuts.windows[i] for i in batch]
            yield np.r_[*(window.rows for window in windows)], self.token_states(windows)


def copy_lower_layers(
    source: Path,
    name: str,
    layers: list[int] | None,
    target: Path,
    adapt: Callable[[nn.Module], None] | None = None,
) -> None:
    if layers is None:
        # The middle of an encoder knows most about grammar; the top serves its pretraining task.
        top = -(-2 * pretrained.depth(source, name) // 3)
        layers = list(range(max(top - 2, 1), top + 1))
    tokenizer, model = pretrained.load_encoder(source, name, depth=max(layers))
    if adapt:
        adapt(model)
    tokenizer.save_pretrained(target)
    model.half().save_pretrained(target)
    (target / LAYERS).write_text(json.dumps(layers))
