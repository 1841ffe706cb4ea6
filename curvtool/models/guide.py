"""A segmenter that is also shown a rough trace, and draws the curves under it in full."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from curvtool.device import autocast, to_tensor
from curvtool.models.edges import smoothed
from curvtool.models.segmentor import Segmentor
from curvtool.models.tiling import Tiling, mean_probability, tiles
from curvtool.registry import MODELS

# Brings a smoothed line to about the height of a clear curve's local contrast.
TRACE_GAIN = 8


@MODELS.register_module()
class Guide(Segmentor):
    """Its batches have a `trace` (see `DrawTrace`), which it takes as the image's last channel."""

    extra_channels = 1

    def features(self, image: Tensor) -> Tensor:
        trace = TRACE_GAIN * smoothed(smoothed(image[:, -1:]))
        return torch.cat([self.preprocessor(image[:, :-1]), trace], dim=1)

    def forward(self, image: Tensor, trace: Tensor, **batch: Any) -> Any:  # type: ignore[override]
        return super().forward(torch.cat([image, trace], dim=1), **batch)

    @torch.inference_mode()
    def draw(self, image: np.ndarray, skeleton: np.ndarray) -> np.ndarray:
        """The foreground probability, H x W, of an image at the size that it trained on."""
        device = next(self.parameters()).device
        planes = np.dstack([image, skeleton]).astype(np.float32)
        probability = np.empty(skeleton.shape, np.float32)
        for window, part, inner in tiles(skeleton.shape, *Tiling.of(self)):
            with autocast(device):
                piece = to_tensor(planes[window][None], device)
                result = mean_probability(lambda x: self.all_logits(x)[-1], piece, flips=True)
            probability[part] = result[0, 0][inner].cpu().numpy()
        return probability
