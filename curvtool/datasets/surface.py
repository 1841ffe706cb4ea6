"""Marks, grain and focus, of which one traced photograph shows too few kinds."""

import numpy as np
from mmcv.transforms import BaseTransform

from curvtool.errors import InputError
from curvtool.imaging.geometry import blur, smooth_noise
from curvtool.registry import TRANSFORMS


def _random_axes(size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's coordinates in a frame that lies anywhere in the patch, at any angle."""
    rows, columns = np.indices((size, size)) - size * rng.random((2, 1, 1))
    turned = (columns + 1j * rows) * np.exp(2j * np.pi * rng.random())
    return turned.real, turned.imag


def _inside(depth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From 0 to 1, where `depth` is the distance inside an outline. The edge is ragged."""
    ragged = depth + rng.uniform(0, 2) * smooth_noise(depth.shape, 3, rng)
    return np.clip(0.5 + ragged / rng.uniform(1, 5), 0, 1)


def _paint(size: int, rng: np.random.Generator) -> np.ndarray:
    """A stripe of paint or shadow."""
    across, along = _random_axes(size, rng)
    depth = np.minimum(rng.uniform(10, 70) - abs(across), rng.uniform(15, 200) - abs(along))
    depth += rng.uniform(0, 8) * smooth_noise(depth.shape, 30, rng)
    return np.exp(rng.uniform(-0.6, 0.6) * (_inside(depth, rng) - 0.5))


def _stain(size: int, rng: np.random.Generator) -> np.ndarray:
    across, along = _random_axes(size, rng)
    depth = rng.uniform(3, 10) - np.hypot(across, along / rng.uniform(1, 3))
    return 1 - rng.uniform(0.1, 0.5) * _inside(depth, rng)


def _mottle(size: int, strength: float, rng: np.random.Generator) -> np.ndarray:
    cells = rng.uniform(2, 7), rng.uniform(8, 25)
    blotches = [rng.uniform(0, strength) * smooth_noise((size, size), c, rng) for c in cells]
    return 1 + np.sum(blotches, axis=0)


@TRANSFORMS.register_module()
class RandomSurface(BaseTransform):
    """Mottle a patch, and blur or sharpen it, each with probability `prob`. Its label stays.

    `wear`, from 0 to 1, adds paint, shadows and stains, as on a road, and deepens the mottle.
    """

    def __init__(self, prob: float = 0.5, wear: float = 0.0) -> None:
        if not 0 <= wear <= 1:
            raise InputError(f"wear={wear}: must be from 0 to 1")
        self.prob, self.wear = prob, wear

    def transform(self, results: dict) -> dict:
        image, size, rng = results["image"], results["size"], results["rng"]
        marks = []
        if rng.random() < 0.25 * self.wear:
            marks.append(_paint(size, rng))
        if rng.random() < 0.2 * self.wear:
            marks.append(_stain(size, rng))
        if rng.random() < self.prob:
            marks.append(_mottle(size, 0.02 * (1 + self.wear), rng))
        for mark in marks:
            image = image * mark.astype(np.float32)[..., None]
        if rng.random() < self.prob:
            image = image + rng.uniform(-1, 1.2) * (image - blur(image, rng.uniform(0.7, 1.5)))
        return results | dict(image=image.clip(0, 1))
