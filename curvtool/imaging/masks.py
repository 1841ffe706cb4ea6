"""Telling masks from photographs, and a mask's foreground from its background."""

from functools import reduce

import numpy as np

from curvtool.errors import InputError
from curvtool.imaging.planes import Source, decode, source_name

MAX_LABEL = 31


def split_alpha(source: Source) -> tuple[np.ndarray, np.ndarray | None]:
    """The colour channels of a file or array, and its alpha if any pixel's differs."""
    pixels = decode(source)
    if pixels.shape[2] in (1, 3):
        return pixels, None
    alpha = pixels[..., -1]
    return pixels[..., :-1], alpha if alpha.min() < alpha.max() else None


def brightest(pixels: np.ndarray) -> np.ndarray:
    """Each pixel's largest channel. Pairwise, which is ten times as fast as `max(axis=2)`."""
    return reduce(np.maximum, np.moveaxis(pixels, 2, 0))


def sample_grid(array: np.ndarray) -> np.ndarray:
    """About 256 x 256 evenly spaced pixels, for statistics whose cost must not grow."""
    return array[:: -(-array.shape[0] // 256), :: -(-array.shape[1] // 256)]


def is_photograph(pixels: np.ndarray) -> bool:
    """Whether the pixels are continuous tones, and not marks on a plain ground."""
    sample = np.atleast_3d(sample_grid(pixels)).mean(axis=2)
    levels, counts = np.unique(sample, return_counts=True)
    if len(levels) <= 16:
        return False
    # JPEG and smoothing leave a mask's pixels near its two extremes, and many exactly on one.
    margin = 0.15 * (levels[-1] - levels[0])
    extreme = (sample < levels[0] + margin) | (sample > levels[-1] - margin)
    return bool(extreme.mean() < 0.55 or counts.max() < 0.15 * sample.size)


def read_mask(source: Source) -> np.ndarray:
    """Foreground is what is brighter than half the range, or opaque on a transparent layer.

    In a label image, which holds small integers, it is every label above the lowest.
    """
    pixels, alpha = split_alpha(source)
    if alpha is not None and (opaque := alpha == alpha.max()).mean() > 0.5:
        shown = brightest(pixels)[opaque]
        if shown.min() < shown.max():  # A canvas with holes, such as the corners of a rotation.
            pixels, alpha = np.where(opaque[..., None], pixels, shown.min()), None
    values = brightest(pixels) if alpha is None else alpha
    if values.min() == values.max() and pixels.shape[2] == 3:
        colour = brightest(values[..., None] != pixels)  # such as red on white
        if colour.any():
            return colour
    low, high = float(values.min()), float(values.max())
    if low == high:
        return np.full(values.shape, high == 1 or high > 127)
    if values.dtype.kind in "iu" and high <= MAX_LABEL:
        return values > low
    if is_photograph(pixels if alpha is None else alpha):
        raise InputError(f"{source_name(source)}: looks like a photograph, not a mask")
    return values > (low + high) / 2
