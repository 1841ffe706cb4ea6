"""Voids: the pixels of an image that are not part of its scene.

Each rule compares values with the scene's own range, so no gain, offset or number type changes it.
"""

import cv2
import numpy as np

from curvtool.imaging.ink import find_ink
from curvtool.imaging.levels import Range, grid_of
from curvtool.imaging.outlines import Outline, Pieces, near
from curvtool.imaging.padding import find_seams

RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
# A hot or dead pixel passes all its neighbours by the scene's whole range. Or it passes them by
# SPECK_STEP of that, and by SPECK_RATIO times their own range.
SPECK_STEP, SPECK_RATIO = 0.25, 6
# More lone pixels than this share are the image's grain, as when single photons are counted.
MAX_SPECKS = 0.03
# The most pixels in a clump of hot ones.
CLUMP = 9
# An image with no more values than this is drawn, or counts photons: sharp shapes are its own.
FEW_VALUES = 16
BAND = 512


def _has_few_values(pixels: np.ndarray, void: np.ndarray | None = None) -> bool:
    sample = grid_of(pixels)
    return len(np.unique(sample if void is None else sample[~grid_of(void)])) <= FEW_VALUES


def find_missing(pixels: np.ndarray) -> np.ndarray:
    """NaN and infinity, in any channel."""
    missing = np.zeros(pixels.shape[:2], bool)
    for top in range(0, len(pixels) * (pixels.dtype.kind == "f"), BAND):
        if not (finite := np.isfinite(pixels[top : top + BAND])).all():
            missing[top : top + BAND] = ~finite.all(axis=2)
    return missing


def find_specks(pixels: np.ndarray, levels: Range) -> np.ndarray:
    """Hot and dead pixels, alone or in small clumps. `levels` is the scene's typical range."""
    low, high = levels
    span, specks = high - low, np.zeros(pixels.shape[:2], bool)
    if min(specks.shape) < 3:
        return specks
    for top in range(0, len(pixels), BAND):
        start = max(top - 1, 0)
        band = np.ascontiguousarray(pixels[start : top + BAND + 1])
        upper, lower = (f(band, RING).reshape(band.shape) for f in (cv2.dilate, cv2.erode))
        excess = cv2.max(cv2.subtract(band, upper), cv2.subtract(lower, band)).ravel()
        at = np.flatnonzero(excess > np.float64(SPECK_STEP * span).astype(excess.dtype))
        spread = upper.ravel()[at].astype(float) - lower.ravel()[at]
        at = at[excess[at] > np.minimum(SPECK_RATIO * spread, span)]
        if len(at) and _has_few_values(pixels):  # Equal neighbours are then nothing to go by.
            at = at[excess[at] > span]
        rows, columns = np.divmod(at // band.shape[2], band.shape[1])
        own = (rows + start >= top) & (rows + start < top + BAND)
        specks[rows[own] + start, columns[own]] = True
    if np.count_nonzero(specks) > max(MAX_SPECKS * specks.size, 1):
        specks[:] = False
    if pixels.min() < low - span or pixels.max() > high + span:
        within = near(pixels, ((low + high) / 2,) * pixels.shape[2], 1.5 * span)
        if outline := Outline.of(~within, pixels, span):
            pieces = Pieces(outline)
            pieces.paint(specks, (pieces.abruptness > 0.9) & (pieces.area <= CLUMP))
    return specks


def find_marks(pixels: np.ndarray, levels: Range, void: np.ndarray) -> np.ndarray:
    """Seams, no-data areas, canvas, scale bars and text. `void` is what is known already."""
    marks = find_seams(pixels, void)
    if not marks.any():  # A grid of seams would join all ink of its colour. They are mended first.
        marks = find_ink(pixels, levels[1] - levels[0])
    if marks.any() and _has_few_values(pixels, void):
        marks[:] = False
    return marks


def wide_voids(void: np.ndarray) -> np.ndarray:
    """Those that are three pixels across or more, which no curve can be followed through."""
    if not void.any():
        return void
    inner = cv2.erode(void.view(np.uint8), np.ones((3, 3), np.uint8))
    return cv2.dilate(inner, np.ones((5, 5), np.uint8)).view(bool) & void
