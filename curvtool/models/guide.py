"""A segmenter that is also shown a rough trace, and draws the curves under it in full."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from curvtool.inference.tiling import tiled_probability
from curvtool.models.segmentor import Segmentor
from curvtool.registry import MODELS

# Brings a smoothed line to about the height of a clear curve's local contrast.
TRACE_GAIN = 8


def _smoothed(planes: Tensor) -> Tensor:
    return F.avg_pool2d(planes, 3, 1, 1, count_include_pad=False)


@MODELS.register_module()
class Guide(Segmentor):
    """It takes a trace as the image's last channel, or as a batch's `trace` (see `DrawTrace`)."""

    extra_channels = 1
    takes_images_alone = False

    def features(self, image: Tensor) -> Tensor:
        trace = TRACE_GAIN * _smoothed(_smoothed(image[:, -1:]))
        return torch.cat([self.preprocessor(image[:, :-1]), trace], dim=1)

    def forward(self, image: Tensor, trace: Tensor | None = None, **batch: Any) -> Any:  # type: ignore[override]
        return super().forward(image if trace is None else torch.cat([image, trace], 1), **batch)

    def draw(self, image: np.ndarray, skeleton: np.ndarray) -> np.ndarray:
        """The foreground probability, H x W, of an image at the size that it trained on."""
        planes = np.dstack([image, skeleton]).astype(np.float32)
        return tiled_probability(self, planes, np.asarray, flips=True)
