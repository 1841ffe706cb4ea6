"""Edges at one brightness, as people draw luminous curves on an even, dark ground."""

import torch
from torch import Tensor
from torch.nn import functional as F

# In logits: enough to move an edge by a pixel, too little to make or erase a clear curve.
MAX_NUDGE = 2.5
# People take in some of a curve's glow: they draw at this share of the model's level.
GLOW = 0.93
# Pixels with less doubt than this count for nothing, or a wide, empty ground would set the level.
SURE = 0.02


def smoothed(planes: Tensor) -> Tensor:
    return F.avg_pool2d(planes, 3, 1, 1, count_include_pad=False)


def levelled(logits: Tensor, image: Tensor, strength: float) -> Tensor:
    """Widen the curves that are brighter than the image's typical edge, and thin the others.

    The level is the mean brightness where the logits are undecided, so exposure cancels out.
    """
    brightness = smoothed(image.mean(dim=1, keepdim=True))
    probability = logits.sigmoid()
    undecided = (probability * (1 - probability) - SURE).relu() + 1e-12
    level = (brightness * undecided).sum((2, 3), keepdim=True) / undecided.sum((2, 3), keepdim=True)
    nudge = strength * (brightness / level.clamp(min=1e-4) - GLOW)
    return logits + torch.clamp(nudge, -MAX_NUDGE, MAX_NUDGE)
