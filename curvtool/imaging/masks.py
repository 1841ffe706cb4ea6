"""Telling masks from photographs, and a mask's foreground from its background."""

from functools import reduce

import numpy as np

from curvtool.errors import InputError
from curvtool.imaging.planes import Source, decode, source_name

# Whole numbers up to this are labels, however they lie.
MAX_LABEL = 31
# A label's pixels have at most this many neighbours of another label for each of their own.
_MIXING = 0.75
# An enlarged photograph is as flat as labels are, but more than this share of it is not ground.
_DENSE = 0.6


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

    In a label image it is every label but the ground: the lowest value, or the commonest colour.
    """
    pixels, alpha = split_alpha(source)
    pixels = without_no_data(pixels)
    if alpha is not None and (opaque := alpha == alpha.max()).mean() > 0.5:
        shown = brightest(pixels)[opaque]
        if shown.min() < shown.max():  # A canvas with holes, such as the corners of a rotation.
            pixels, alpha = np.where(opaque[..., None], pixels, shown.min()), None
    if alpha is None and pixels.shape[2] == 3 and (labels := _coloured_labels(pixels)) is not None:
        return labels
    values = brightest(pixels) if alpha is None else alpha
    if values.min() == values.max() and pixels.shape[2] == 3:
        colour = brightest(values[..., None] != pixels)  # such as red on white
        if colour.any():
            return colour
    low, high = float(values.min()), float(values.max())
    if low == high:
        return np.full(values.shape, 0.5 < high <= 1 or high > 127)
    foreground = values > low
    if np.array_equal(foreground, values == high) or _holds_labels(values, foreground):
        return foreground
    if is_photograph(pixels if alpha is None else alpha):
        raise InputError(f"{source_name(source)}: looks like a photograph, not a mask")
    return values > (low + high) / 2


def commonest(pixels: np.ndarray) -> np.ndarray:
    """The commonest colour of height x width x channels pixels."""
    sample = sample_grid(pixels).reshape(-1, pixels.shape[2])
    _, first, counts = np.unique(_keys(sample), return_index=True, return_counts=True)
    return sample[first[counts.argmax()]]


def _keys(pixels: np.ndarray) -> np.ndarray:
    """One number for each colour of up to 16 bits a channel. Sorting rows is far slower."""
    return np.einsum("...c,c", pixels, 65536.0 ** np.arange(pixels.shape[-1]))


def without_no_data(pixels: np.ndarray) -> np.ndarray:
    """NaN is ground, as Fiji's thresholds leave it. So is -1 or -9999 where the ground is 0."""
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels, nan=0, posinf=0, neginf=0)
    if pixels.dtype.kind in "if" and pixels.min() < 0 < pixels.max() and not pixels.all():
        return np.maximum(pixels, 0)
    return pixels


def _coloured_labels(pixels: np.ndarray) -> np.ndarray | None:
    """The foreground, if the pixels are classes in three or more flat colours."""
    if all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2)):
        return None
    foreground = brightest(pixels != commonest(pixels))
    is_varied = (pixels[foreground] != pixels[foreground][:1]).any()
    return foreground if is_varied and _are_flat(_keys(pixels), foreground) else None


def _holds_labels(values: np.ndarray, foreground: np.ndarray) -> bool:
    """Whether values between the two extremes are classes, and not a soft or noisy edge."""
    above = values[foreground]
    if values.dtype.kind == "f" and (above != above.round()).any():  # Probabilities.
        return False
    is_one_between = len(np.unique(above)) == 2  # Smoothing and JPEG leave many.
    return above.max() <= MAX_LABEL or is_one_between or _are_flat(values, foreground)


def _are_flat(values: np.ndarray, foreground: np.ndarray) -> bool:
    """Whether the typical value above the ground lies among its like, as a label does.

    Each value counts once, or the solid inside of a smoothed mask would outweigh its edge.
    """
    if foreground.mean() > _DENSE and is_photograph(values):
        return False
    rows, columns = np.nonzero(foreground)
    own = values[rows, columns]
    like, unlike = np.zeros((2, len(own)), np.uint8)
    for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)):
        beside = (
            (rows + down).clip(0, len(values) - 1),
            (columns + right).clip(0, values.shape[1] - 1),
        )
        is_like = values[beside] == own
        like += is_like
        unlike += foreground[beside] & ~is_like
    _, level = np.unique(own, return_inverse=True)
    return bool(np.mean(np.bincount(level, unlike) <= _MIXING * np.bincount(level, like)) > 0.5)
