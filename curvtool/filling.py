"""Filling holes in an image from what lies around them, without learning."""

import numpy as np

from curvtool.geometry import blur, resize, zoomed_shape

SIGMA = 2.0  # In pixels of each level of the pyramid.


def smooth_fill(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Normalised convolution: the mean of the known pixels nearby, from further off if few are."""
    weight = known.astype(np.float32)[..., None]
    return _pyramid_mean(image * weight, weight)


def _pyramid_mean(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
    if max(total.shape[:2]) <= 4:
        return np.ones_like(total) * total.sum((0, 1)) / max(float(weight.sum()), 1e-6)
    half = zoomed_shape(total.shape, 0.5)
    wider = resize(_pyramid_mean(resize(total, half), resize(weight, half)), total.shape)
    return (blur(total, SIGMA) + 0.05 * wider) / (blur(weight, SIGMA) + 0.05)


def texture_fill(image: np.ndarray, hole: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The image with a smooth fill in the hole, plus the texture of `known` pixels nearby."""
    smooth = smooth_fill(image, known)
    texture, filled = image - smooth, np.where(hole[..., None], smooth, image)
    # One shift serves all the pixels that it can, so that neighbours stay neighbours.
    rng, empty = np.random.default_rng(0), np.argwhere(hole)
    for reach in range(8, 60):
        angle = rng.uniform(0, 2 * np.pi)
        shift = np.rint(reach * np.array([np.cos(angle), np.sin(angle)])).astype(int)
        donors = (empty + shift) % hole.shape
        usable = known[tuple(donors.T)]
        filled[tuple(empty[usable].T)] += texture[tuple(donors[usable].T)]
        empty = empty[~usable]
        if not len(empty):
            break
    return filled.clip(0, 1)
