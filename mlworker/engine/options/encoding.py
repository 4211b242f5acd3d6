"""A text as the means of its tokens' states, in a few layers of frozen encoders."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from mlworker.engine import pretrained
from mlworker.engine.encoders import BATCH_TOKENS_ON_GPU, Encoder, copy_lower_layers
from mlworker.engine.recipes import Recipe
from mlworker.engine.records import Progress
from mlworker.engine.tokens import by_length

BATCH_TOKENS = 1024

logger = logging.getLogger(__name__)


def copy_encoders(recipe: Recipe, alone: Path, paired: Path, progress: Progress) -> str:
    """Into the two folders, and give their revisions. A run can do without the second."""
    ((name, layers),) = (recipe.option_encoder or dict.fromkeys(recipe.encoders)).items()
    source, revision = pretrained.fetch(name)
    depth = pretrained.depth(source, name)
    upper = [*sorted({-(-depth * sixths // 6) for sixths in (3, 4, 5)}), depth]
    copy_lower_layers(source, name, layers or upper, alone)
    for name, layers in recipe.pair_encoder.items():
        progress(0.0)
        try:
            source, other = pretrained.fetch(name)
        except pretrained.NotDownloaded:
            logger.warning("%s could not be downloaded, so options are learnt less well.", name)
        else:
            copy_lower_layers(source, name, layers, paired)
            revision += f"+{other}"
    return revision


class MeanEncoder(Encoder):
    @torch.inference_mode()
    def means(
        self, texts: Sequence[str], partners: Sequence[str] | None, progress: Progress
    ) -> np.ndarray:
        """Texts x layers x width. Each text is read beside its partner, if there are any."""
        windows = self.cut(texts, partners).windows
        sums = np.zeros((len(texts), len(self.layers), self.model.config.hidden_size), np.float32)
        sizes = np.zeros((len(texts), 1, 1), np.float32)
        size = BATCH_TOKENS if self.model.device.type == "cpu" else BATCH_TOKENS_ON_GPU
        done, total = 0, sum(len(window.ids) for window in windows)
        for batch in by_length(windows, size):
            with self.hardware.explained():
                inputs = pretrained.inputs(self.model, [windows[i] for i in batch])
                states, mask = torch.stack(self.layer_states(inputs)), inputs["attention_mask"]
                totals = torch.einsum("lwtd,wt->wld", states, mask.float()).cpu()
            for position, row in zip(batch, totals.numpy(), strict=True):
                window = windows[position]
                sums[window.text] += row
                sizes[window.text] += len(window.ids)
                done += len(window.ids)
            progress(done / total)
        return sums / sizes
