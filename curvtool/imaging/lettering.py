"""Burnt-in text. Its edges are often smoothed, so it is sought where a bar or a word betrays it."""

import cv2
import numpy as np

from curvtool.imaging.levels import grid_of
from curvtool.imaging.outlines import Outline, Pieces, near

# The heights of letters, and the least distance around a bar or a letter that is searched.
SHORTEST, TALLEST, ROOM = 7, 96, 48
# A caption holds at least this many pixels of sharp stroke, and there may be one on each side.
LEAST_STROKES, CAPTIONS = 20, 2
SQUARE = np.ones((3, 3), np.uint8)


def _distance(pixels: np.ndarray, colour: tuple) -> np.ndarray:
    return np.abs(pixels - np.array(colour, float)).max(axis=2)


def find_letters(pixels: np.ndarray, colour: tuple, span: float) -> np.ndarray:
    """The top, left, height and width of each letter that shares its base line with two more."""
    contrast = float(np.median(_distance(grid_of(pixels)[::4, ::4], colour)))
    outline = Outline.of(near(pixels, colour, 0.35 * contrast), pixels, 0.2 * contrast)
    if outline is None:
        return np.empty((0, 4), int)
    pieces = Pieces(outline)
    fits = (pieces.height >= SHORTEST) & (pieces.height <= TALLEST) & pieces.stringy
    fits &= (pieces.width < 1.5 * pieces.height) & (3 * pieces.width > pieces.height)
    if fits.any():  # Even a smoothed letter has a core of pure ink.
        pure = np.bincount(pieces.labels[near(pixels, colour, 0) > 0], minlength=len(fits))
        fits &= pure > 0.1 * pieces.area
    boxes = pieces.boxes(fits & (pieces.abruptness >= 0.35) & (pieces.step > 0.35 * span))[:1000]
    top, left, height, _ = boxes.T
    in_line = (np.abs(left[:, None] - left) <= 3 * height) & (height[:, None] < 1.6 * height)
    in_line &= (np.abs((top + height)[:, None] - top - height) <= 1) & (
        1.6 * height[:, None] > height
    )
    return boxes[in_line.sum(axis=1) >= 3]


def mark_caption(
    found: np.ndarray, pixels: np.ndarray, colour: tuple, span: float, box: np.ndarray
) -> None:
    """Set `found` on the text of this colour around a bar or a letter, and on its fringes."""
    top, left, height, width = box.tolist()
    room = min(max(ROOM, width // 2, 5 * min(height, 2 * width)), 4 * TALLEST)
    zone = (
        slice(max(top - room, 0), top + height + room),
        slice(max(left - room, 0), left + width + room),
    )
    distance = _distance(pixels[zone], colour)
    nearest, ground = np.percentile(distance[distance > 0], [12, 50])
    # A stroke has nearly the ink's colour, right beside a pixel that is more like the ground.
    strokes = (distance < 0.2 * min(ground, span)) & (cv2.dilate(distance, SQUARE) > 0.6 * ground)
    strokes &= ~found[zone]
    scores = strokes - max(0.05, 3 * float(np.median(strokes.mean(axis=1))))
    for _ in range(CAPTIONS):
        rows, columns = _best_box(scores)
        if scores[rows, columns].sum() < LEAST_STROKES:
            break
        text = np.zeros(distance.shape, np.uint8)
        line = tuple(slice(max(side.start - 3, 0), side.stop + 3) for side in (rows, columns))
        text[line], scores[line] = distance[line] < min(0.65 * ground, nearest), -1
        found[zone] |= cv2.dilate(text, SQUARE) > 0


def _best_box(scores: np.ndarray) -> tuple[slice, slice]:
    """A box with a large sum, found along one axis at a time."""
    columns = slice(None)
    for _ in range(2):
        rows = _best_run(scores[:, columns].sum(axis=1))
        columns = _best_run(scores[rows].sum(axis=0))
    return rows, columns


def _best_run(scores: np.ndarray) -> slice:
    totals = np.append(0, np.cumsum(scores))
    stop = int(np.argmax(totals - np.minimum.accumulate(totals)))
    return slice(int(np.argmin(totals[: stop + 1])), stop)
