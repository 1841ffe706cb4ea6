"""Filling holes in an image from what lies around them, without learning."""

from itertools import product

import cv2
import numpy as np

from curvtool.imaging.geometry import blur, resize, zoomed_shape

SIGMA = 2.0  # In pixels of each level of the pyramid.
_REACHES = np.arange(8, 60)
_ANGLES = np.random.default_rng(0).uniform(0, 2 * np.pi, len(_REACHES))
SHIFTS = np.rint(_REACHES * np.array([np.cos(_ANGLES), np.sin(_ANGLES)])).astype(int).T.tolist()
BLOCK, BLOCK_MARGIN = 256, 32
# The diagonal neighbours count only where no other is known, as where two seams cross.
NEIGHBOURS = np.array([[1e-3, 1, 1e-3], [1, 0, 1], [1e-3, 1, 1e-3]], np.float32)


def mend(pixels: np.ndarray, void: np.ndarray, wide: np.ndarray) -> None:
    """Fill the voids of pixels of any type, in place and a block at a time.

    Those that are `wide` get a smooth fill, and the others the mean of their neighbours.
    """
    step = max(void.shape) // 256 + 1
    known = pixels[::step, ::step][~void[::step, ::step]]
    usual = np.median(known, axis=0) if len(known) else np.zeros(pixels.shape[2])
    for corner in product(*(range(0, side, BLOCK) for side in void.shape)):
        block = tuple(slice(start, start + BLOCK) for start in corner)
        if not (holes := void[block]).any():
            continue
        margin = BLOCK_MARGIN if wide[block].any() else 1
        window = tuple(slice(max(s - margin, 0), s + BLOCK + margin) for s in corner)
        inner = tuple(slice(min(s, margin), min(s, margin) + BLOCK) for s in corner)
        with np.errstate(over="ignore", invalid="ignore"):
            values = np.subtract(pixels[window], usual).astype(np.float32)
            values[void[window]] = 0
            weight = (~void[window]).astype(np.float32)
            total, count = (cv2.filter2D(a, -1, NEIGHBOURS)[inner][holes] for a in (values, weight))
            filled = total.reshape(len(count), -1) / np.maximum(count, 1e-6)[:, None]
            if margin > 1:
                deep = wide[block][holes]
                filled[deep] = smooth_fill(values, weight > 0)[inner][holes][deep]
            # A fill overflows beside values such as -3e38, which are found and filled next.
            filled = np.nan_to_num(filled, posinf=0, neginf=0) + usual
        pixels[block][holes] = filled if pixels.dtype.kind == "f" else np.rint(filled)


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
    # A pixel that finds no donor takes the last row, which has no texture.
    texture = np.pad((image - smooth).reshape(hole.size, -1), ((0, 1), (0, 0)))
    filled = smooth + texture.take(_donors(hole, known), axis=0).reshape(image.shape)
    return np.where(hole[..., None], filled, image).clip(0, 1)


def _donors(hole: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each pixel of the hole, the flat index of a known one nearby. Otherwise -1."""
    donors, empty = np.full(hole.size, -1), np.flatnonzero(hole)
    rows, columns = np.divmod(empty, hole.shape[1])
    # One shift serves all the pixels that it can, so that neighbours stay neighbours.
    for down, right in SHIFTS:
        found = np.ravel_multi_index((rows + down, columns + right), hole.shape, mode="wrap")
        usable = known.take(found)
        donors[empty[usable]] = found[usable]
        empty, rows, columns = empty[~usable], rows[~usable], columns[~usable]
        if not len(empty):
            break
    return donors
