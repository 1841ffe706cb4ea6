"""Width, sensitivity and specks, on a finished model's probabilities (batch x 1 x H x W)."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from curvtool.inference.tiling import TILE, tiles

# A curve's width is averaged over about this many pixels around it, which is above any radius.
WINDOW = 17
DIRECTIONS = 8
CELL, SPECK = 8, 50


def crest(probability: Tensor) -> Tensor:
    """At each pixel, the probability in the middle of the curve that it belongs to."""
    return F.max_pool2d(F.max_pool2d(probability, (5, 1), 1, (2, 0)), (1, 5), 1, (0, 2))


def sensitized(probability: Tensor, sensitivity: float) -> Tensor:
    """Multiply the odds of each curve by `sensitivity`. Clear curves keep their edges."""
    if sensitivity == 1:
        return probability
    return probability * sensitivity / (1 + (sensitivity - 1) * crest(probability))


def without_specks(probability: Tensor) -> Tensor:
    """Less what has under `SPECK` sure pixels within about 25 px: noise makes a few by chance."""
    height, width = probability.shape[-2:]
    padded = F.pad(probability, (0, -width % CELL, 0, -height % CELL))
    mass = F.avg_pool2d(F.avg_pool2d(padded**2, CELL), 5, 1, 2) * (5 * CELL) ** 2
    kept = (2 * F.max_pool2d(mass, 3, 1, 1) / SPECK - 1).clamp(0, 1)
    return (
        probability * F.interpolate(kept, scale_factor=CELL, mode="bilinear")[..., :height, :width]
    )


def _summed(planes: Tensor) -> Tensor:
    for kernel in ((WINDOW, 1), (1, WINDOW)) * 2:
        planes = F.avg_pool2d(planes, kernel, 1, (kernel[0] // 2, kernel[1] // 2))
    return planes


def _radius(probability: Tensor) -> Tensor:
    """A band's area over the length of its two edges is half its width."""
    padded = F.pad(probability, (0, 1, 0, 1), mode="replicate")
    down, right = padded[..., 1:, :-1] - probability, padded[..., :-1, 1:] - probability
    return _summed(probability) / (_summed((down**2 + right**2).sqrt()) + 1e-3)


def grown(probability: Tensor, distance: Tensor | float, outwards: bool) -> Tensor:
    """With every edge moved by `distance` pixels, which may be a fraction."""
    height, width = probability.shape[-2:]
    rows = torch.arange(height, device=probability.device).view(1, -1, 1) + 0.5
    columns = torch.arange(width, device=probability.device).view(1, 1, -1) + 0.5
    reach = (distance + 0 * probability)[:, 0]
    result = probability
    for turn in range(DIRECTIONS):
        angle = 2 * math.pi * turn / DIRECTIONS
        x, y = columns + math.cos(angle) * reach, rows + math.sin(angle) * reach
        grid = torch.stack([2 * x / width - 1, 2 * y / height - 1], dim=-1)
        seen = F.grid_sample(probability, grid, padding_mode="border", align_corners=False)
        result = torch.maximum(result, seen) if outwards else torch.minimum(result, seen)
    return result


def widened(probability: Tensor, width_scale: float) -> Tensor:
    """With each curve `width_scale` times as wide."""
    if width_scale == 1:
        return probability
    return grown(probability, abs(width_scale - 1) * _radius(probability), width_scale > 1)


def adjusted(probability: np.ndarray, width_scale: float, sensitivity: float = 1.0) -> np.ndarray:
    """Both settings, on an H x W array of any size."""
    result = np.empty_like(probability)
    for window, part, inner in tiles(probability.shape, TILE, 2 * WINDOW, shrink=True):
        tile = torch.from_numpy(np.ascontiguousarray(probability[window]))[None, None]
        result[part] = widened(sensitized(tile, sensitivity), width_scale)[0, 0][inner].numpy()
    return result
