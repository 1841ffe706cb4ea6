"""Showing an image to the general model, and finding the size at which it sees the curves best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from skimage.morphology import skeletonize

from curvtool.imaging.filling import mend
from curvtool.imaging.geometry import dilate, resize, zoomed_shape
from curvtool.inference.contract import Predictable
from curvtool.inference.tiling import tiled_probability

# The general model is at its best on curves of up to this mean width, in pixels.
WORKING_WIDTH = 4.6
SMALLEST_SIDE = 80
# People take in every pixel that a thin curve touches, and keep inside a wide, soft one. These are
# the factors on the model's widths, at the zooms that such curves get.
ZOOMS, DRAWN_WIDTHS = (0.55, 1.0), (0.85, 1.1)
# `field_of_view` stops short of the frame, and curves do not.
RIM = 4


@dataclass(frozen=True)
class Trial:
    """How well the model saw the curves at one zoom, and their mean width there."""

    zoom: float
    score: float
    width: float


def drawn_width(zoom: float) -> float:
    return float(np.interp(zoom, ZOOMS, DRAWN_WIDTHS))


def zooms(shape: tuple[int, ...]) -> Iterator[float]:
    """From 1 down, in steps that halve the number of pixels."""
    yield (zoom := 1.0)
    while (zoom := zoom * 0.5**0.5) * max(shape[:2]) >= SMALLEST_SIDE:
        yield round(zoom, 3)


def best_zoom(trials: Sequence[Trial], share: float) -> Trial:
    """Of the trials within `share` of the best score, the largest whose curves are thin enough."""
    top = max(trial.score for trial in trials)
    good = [trial for trial in trials if trial.score >= min(share * top, top)]
    return next((trial for trial in good if trial.width <= WORKING_WIDTH), good[-1])


def at_zoom(array: np.ndarray, zoom: float) -> np.ndarray:
    """An image, or a mask, resized."""
    resized = resize(array.astype(np.float32, copy=False), zoomed_shape(array.shape, zoom))
    return resized > 0.5 if array.dtype == bool else resized


def without_frame(image: np.ndarray, view: np.ndarray) -> np.ndarray:
    """With the frame filled in, since the curves beside its edge would drown in its contrast."""
    if view.all() or not view.any():
        return image
    mend(filled := image.copy(), ~view, ~view)
    return filled


def within(probability: np.ndarray, view: np.ndarray) -> np.ndarray:
    return probability if view.all() else probability * dilate(view, RIM)


def probability_of(
    model: Predictable, planes: np.ndarray, flips: bool = False, float32: bool = False
) -> np.ndarray:
    """Of H x W (x channels) planes that are ready for the model, at their own size."""
    planes = np.atleast_3d(planes).astype(np.float32, copy=False)
    return tiled_probability(model, planes, np.asarray, flips, float32=float32)


def length_and_width(mask: np.ndarray) -> tuple[int, float]:
    length = int(skeletonize(mask).sum())
    return length, float(mask.sum()) / max(length, 1)
