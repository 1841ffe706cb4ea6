"""What software painted into an image: no-data areas, canvas, scale bars and text.

Ink has exactly one colour and a sharp outline. Whatever came through a lens has a soft one, even
where it saturates. Long strokes of ink are left alone, since drawn curves look the same.
"""

import cv2
import numpy as np

from curvtool.imaging.lettering import find_letters, mark_caption
from curvtool.imaging.levels import typical_range
from curvtool.imaging.outlines import CROSS, Outline, Pieces, near

# The least step around ink, as a share of the scene's range.
LEAST_STEP = 0.1
# The share of a piece's outline that must be sharp.
ABRUPT = 0.7
# In pixels: the shortest bar, and the shortest piece of a seam.
BAR, SEAM = 12, 48
MAX_CAPTIONS = 200
# A scene is at least this thick, on average. What canvas leaves thinner is curves on a ground.
SOLID = 32


def find_ink(pixels: np.ndarray, span: float) -> np.ndarray:
    """`span` is the width of the scene's typical range."""
    found = np.zeros(pixels.shape[:2], bool)
    rows = pixels.reshape(len(pixels), -1)
    darkest, brightest = (
        tuple(f.reduce(f.reduce(rows).reshape(pixels.shape[1:])).tolist())
        for f in (np.minimum, np.maximum)
    )
    for colour in dict.fromkeys([darkest, brightest, *_ruled_colours(pixels, span)]):
        ink = near(pixels, colour, 0)
        if not (cv2.dilate(ink, CROSS) & ~near(pixels, colour, LEAST_STEP * span)).any():
            continue  # It meets no step at all, which is quick to see.
        if outline := Outline.of(ink, pixels, LEAST_STEP * span):
            _mark(found, pixels, outline, colour, span, is_darkest=colour == darkest)
    return found


def _ruled_colours(pixels: np.ndarray, span: float) -> list[tuple]:
    """The two colours that most often run level, just under a step: a coloured bar's, say."""
    green = pixels[:, :: BAR // 2, pixels.shape[2] // 2]
    even = green[:, 1:] == green[:, :-1]
    even = even[:, 2:] & even[:, 1:-1] & even[:, :-2]
    starts = even[1:-1] & even[2:] & ~even[:-2]
    rows, columns = np.divmod(np.flatnonzero(starts)[:100_000], max(starts.shape[1], 1))
    above, own, below = (pixels[rows + step, columns * (BAR // 2)] for step in range(3))
    is_top = (np.abs(own - above.astype(float)).max(1) > LEAST_STEP * span) & (own == below).all(1)
    colours, counts = np.unique(own[is_top], axis=0, return_counts=True)
    return [tuple(colour) for colour in colours[np.argsort(-counts)[:2]].tolist()]


def _mark(
    found: np.ndarray,
    pixels: np.ndarray,
    outline: Outline,
    colour: tuple,
    span: float,
    is_darkest: bool,
) -> None:
    pieces, ink = Pieces(outline), outline.mask
    sharp = (pieces.abruptness >= ABRUPT) & (pieces.area[0] > SOLID / 2 * pieces.perimeter)
    low, high = typical_range(pixels, skip=ink)
    is_apart = max(colour) < low - (high - low) or min(colour) > high + (high - low)
    if is_apart and max(colour) < 0 <= low:  # Such as -9999, whatever shape it takes.
        found |= ink > 0
        return
    if pieces.area[0] < min(ink.size / 2, SOLID / 2 * len(outline.steps)):
        return  # It is the ground that the curves lie on.
    canvas = sharp & (pieces.contact > pieces.perimeter / 4) & (pieces.area > BAR**2)
    if is_darkest and not is_apart:  # A black frame with a curved outline belongs to the picture.
        canvas &= pieces.perimeter > 20 * pieces.corners
    pieces.paint(found, canvas)
    if is_darkest:
        _mark_short_seams(found, pixels, ink, span)
    strokes = (pieces.abruptness >= ABRUPT) & pieces.stringy & ~canvas & (pieces.area > 2 * BAR)
    if (strokes & pieces.spanning & (pieces.area > 0.6 * pieces.perimeter)).any():
        return  # The scene's own curves are drawn in this colour.
    pieces.paint(found, sharp & ~strokes & is_apart)
    may_be_text = ((pieces.step > 2 * LEAST_STEP * span) & (pieces.height > 3)).any()
    del pieces
    if outline.abrupt.sum() >= BAR:
        letters = find_letters(pixels, colour, span) if may_be_text else ()
        bars = _bars(found, pixels, ink, span)
        for index, box in enumerate([*bars, *letters][:MAX_CAPTIONS]):
            top, left, height, width = box
            if index < len(bars) or not found[top : top + height, left : left + width].any():
                mark_caption(found, pixels, colour, span, box)


def _opened(mask: np.ndarray, height: int, width: int) -> np.ndarray:
    """What the rectangles of this size that fit in the mask cover."""
    kernel = np.ones((height, width), np.uint8)
    inner = cv2.erode(mask, kernel, anchor=(0, 0), borderValue=(0,))
    return cv2.dilate(inner, kernel, anchor=(width - 1, height - 1))


def _mark_short_seams(found: np.ndarray, pixels: np.ndarray, ink: np.ndarray, span: float) -> None:
    lines = (_opened(ink, 1, SEAM) | _opened(ink, SEAM, 1)) & ~_opened(ink, 2, 2)
    if outline := Outline.of(lines, pixels, LEAST_STEP * span):
        pieces = Pieces(outline)
        pieces.paint(found, (pieces.abruptness >= ABRUPT) & (pieces.area >= SEAM))


def _bars(found: np.ndarray, pixels: np.ndarray, ink: np.ndarray, span: float) -> np.ndarray:
    """Mark the upright rectangles, which may have ticks. The boxes of the slim ones."""
    outline = Outline.of(_opened(ink, 2, BAR) | _opened(ink, BAR, 2), pixels, LEAST_STEP * span)
    if outline is None:
        return np.empty((0, 4), int)
    pieces = Pieces(outline)
    is_ruled = (pieces.area > 0.9 * pieces.width * pieces.height) | (pieces.corners <= 8)
    is_long = np.maximum(pieces.width, pieces.height) > 1.5 * BAR
    is_curve = pieces.stringy & (pieces.spanning | (pieces.contact > 0))
    bars = (pieces.abruptness >= ABRUPT) & is_ruled & is_long & ~is_curve
    bars &= pieces.area[0] > SOLID / 2 * pieces.perimeter
    pieces.paint(found, bars)
    is_slim = pieces.perimeter**2 > 20 * pieces.area
    return pieces.boxes(bars & is_slim & (pieces.contact == 0))
