"""Showing an image to the general model, and finding the size at which it sees the curves best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from skimage.morphology import disk, skeletonize

from curvtool.imaging.filling import mend
from curvtool.imaging.geometry import blur, resize, zoomed_shape
from curvtool.inference.contract import Predictable
from curvtool.inference.tiling import tiled_probability

# The general model is at its best on curves of up to this mean width, in pixels.
WORKING_WIDTH = 4.6
SMALLEST_SIDE = 80
# The model draws about half a pixel beyond a curve, as people do. In a shrunk image that is
# too much. These were chosen on the masks of training images.
SHRUNK_WIDTH = 0.82
FADED, WIDTH_RANGE = 0.09, (0.95, 1.25)
# `field_of_view` stops short of the frame, and curves do not.
RIM = 4
STRAY = 400


@dataclass(frozen=True)
class Trial:
    """How well the model saw the curves at one zoom, and their mean width there."""

    zoom: float
    score: float
    width: float


def drawn_width(zoom: float, signal: np.ndarray, probability: np.ndarray) -> float:
    """A factor on the model's widths. People draw a curve out to where it fades into its ground.

    So the factor grows with the share of the curves' contrast that is left just outside them.
    """
    mask, box = probability > 0.5, np.ones((3, 3), np.uint8)
    beside = cv2.dilate(mask.view(np.uint8), box).view(bool) & ~mask
    if zoom < 1 or not beside.any():
        return SHRUNK_WIDTH if zoom < 1 else 1.0
    ground = (cv2.dilate(probability, box, iterations=2) < 0.3).astype(np.float32)
    contrast = signal - blur(signal * ground, 6) / (blur(ground, 6) + 1e-4)
    left = np.median(contrast[beside]) / max(float(np.median(contrast[skeletonize(mask)])), 1e-6)
    # In steps, so that noise seldom changes it.
    return float(np.clip(1 + np.round(24 * (left - FADED)) / 20, *WIDTH_RANGE))


def zooms(shape: tuple[int, ...]) -> Iterator[float]:
    """From 1 down, in steps that halve the number of pixels."""
    yield (zoom := 1.0)
    while (zoom := zoom * 0.5**0.5) * max(shape[:2]) >= SMALLEST_SIDE:
        yield round(zoom, 3)


def best_zoom(trials: Sequence[Trial], share: float) -> tuple[Trial, float]:
    """Of the trials within `share` of the best score, the largest whose curves are thin enough.

    With it comes a zoom that may be up to one step larger, at which they are just that thin.
    """
    top = max(trial.score for trial in trials)
    good = [trial for trial in trials if trial.score >= min(share * top, top)]
    index = next((i for i, one in enumerate(good) if one.width <= WORKING_WIDTH), len(good) - 1)
    best, larger = good[index], good[max(index - 1, 0)]
    zoom = np.interp(WORKING_WIDTH, (best.width, larger.width), (best.zoom, larger.zoom))
    # In steps of a quarter power of two, so that noise seldom changes it.
    stepped = round(2 ** (round(4 * np.log2(zoom)) / 4), 3)
    return best, stepped if best.width < WORKING_WIDTH < larger.width else best.zoom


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
    if view.all():
        return probability
    return probability * cv2.dilate(view.view(np.uint8), disk(RIM))


def without_strays(probability: np.ndarray, view: np.ndarray) -> np.ndarray:
    """Less the small pieces that lie wholly in the frame. A dark ground can pass for a frame."""
    if view.all() or not ((found := probability > 0.2) & ~view).any():
        return probability
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(found.view(np.uint8))
    pieces: np.ndarray = np.asarray(labels, np.int32)
    is_stray = boxes[:, cv2.CC_STAT_AREA] < STRAY
    is_stray[0] = is_stray[pieces[found & view]] = False
    return np.where(is_stray[pieces], np.float32(0), probability)


def probability_of(
    model: Predictable, planes: np.ndarray, flips: bool = False, float32: bool = False
) -> np.ndarray:
    """Of H x W (x channels) planes that are ready for the model, at their own size."""
    planes = np.atleast_3d(planes).astype(np.float32, copy=False)
    return tiled_probability(model, planes, np.asarray, flips, float32=float32)


def widths_along(mask: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The mask's width at each pixel of its centre lines that lies in `where`."""
    lines = skeletonize(mask)
    _, nearest = cv2.distanceTransformWithLabels(
        (~lines).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.bincount(nearest[mask])[nearest[lines & where]]
