"""What software painted into an image: no-data areas, canvas, scale bars and text.

Ink has exactly one colour and a sharp outline. Whatever came through a lens has a soft one, even
where it saturates. Long strokes of ink are left alone, since drawn curves look the same.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from curvtool.imaging.levels import typical_range
from curvtool.imaging.outlines import CROSS, Outline, Pieces

# As shares of the scene's range: the least step around ink, and how near to it text's core is.
LEAST_STEP, NEAR = 0.1, 0.15
# The share of a piece's outline that must be sharp.
ABRUPT = 0.7
# In pixels: the shortest bar, the shortest piece of a seam, and the heights of letters.
BAR, SEAM, LETTERS = 12, 48, (7, 96)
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
        ink = _near(pixels, colour, 0)
        if not (cv2.dilate(ink, CROSS) & ~_near(pixels, colour, LEAST_STEP * span)).any():
            continue  # It meets no step at all, which is quick to see.
        if outline := Outline.of(ink, pixels, LEAST_STEP * span):
            _mark(found, pixels, outline, colour, span, is_darkest=colour == darkest)
    return found


def _near(pixels: np.ndarray, colour: tuple, reach: float) -> np.ndarray:
    bounds = (tuple(float(value + way * reach) for value in colour) for way in (-1, 1))
    return cv2.inRange(pixels, *bounds)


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
    is_bold = pieces.step > 3 * LEAST_STEP * span
    may_be_text = (is_bold & (pieces.abruptness >= 0.5) & (pieces.height >= LETTERS[0] - 2)).any()
    del pieces
    if outline.abrupt.sum() >= BAR:
        words = _words(pixels, colour, span) if may_be_text else ()
        for box in [*_bars(found, pixels, ink, span), *words]:
            _mark_lettering(found, pixels, colour, span, box)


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
    """Mark the upright rectangles, which may have ticks. Their boxes."""
    outline = Outline.of(_opened(ink, 2, BAR) | _opened(ink, BAR, 2), pixels, LEAST_STEP * span)
    if outline is None:
        return np.empty((0, 4), int)
    pieces = Pieces(outline)
    is_ruled = (pieces.area > 0.8 * pieces.width * pieces.height) | (pieces.corners <= 8)
    is_long = np.maximum(pieces.width, pieces.height) > 1.5 * BAR
    is_curve = pieces.stringy & (pieces.spanning | (pieces.contact > 0))
    bars = (pieces.abruptness >= ABRUPT) & is_ruled & is_long & ~is_curve
    bars &= pieces.area[0] > SOLID / 2 * pieces.perimeter
    pieces.paint(found, bars)
    return pieces.boxes(bars & (pieces.contact == 0))


def _words(pixels: np.ndarray, colour: tuple, span: float) -> Iterator[np.ndarray]:
    """The box of each letter that stands on one line with two others of its size."""
    outline = Outline.of(_near(pixels, colour, 2 * NEAR * span), pixels, 2 * LEAST_STEP * span)
    if outline is None:
        return
    pieces = Pieces(outline)
    fits = (pieces.height >= LETTERS[0]) & (pieces.height <= LETTERS[1]) & pieces.stringy
    fits &= (pieces.width < 1.5 * pieces.height) & (pieces.abruptness >= 0.5)
    boxes = pieces.boxes(fits & (pieces.step > 3 * LEAST_STEP * span))[:1000]
    top, left, height, _ = boxes.T
    in_line = (np.abs(top[:, None] - top) <= 1) & (
        np.abs((top + height)[:, None] - top - height) <= 1
    )
    in_line &= np.abs(left[:, None] - left) <= 2.5 * height
    yield from boxes[in_line.sum(axis=1) >= 3]


def _mark_lettering(
    found: np.ndarray, pixels: np.ndarray, colour: tuple, span: float, box: np.ndarray
) -> None:
    """The small shapes of this colour around a bar or a letter, with their smoothed fringes."""
    top, left, height, width = box.tolist()
    room = max(4 * BAR, max(height, width) // 2, min(3 * height, 2 * LETTERS[1]))
    zone = (
        slice(max(top - room, 0), top + height + room),
        slice(max(left - room, 0), left + width + room),
    )
    distance = np.abs(pixels[zone].astype(np.float32) - np.float32(colour)).max(axis=2)
    lit = distance <= 0.6 * np.percentile(distance[distance > 0], 25)
    count, labels = cv2.connectedComponents(lit.astype(np.uint8))
    is_text = np.bincount(labels[distance <= NEAR * span], minlength=count) > 0
    is_text[0] = False
    for side in (labels[0], labels[-1], labels[:, 0], labels[:, -1]):
        is_text[side] = False  # It leads out of the zone, as a curve does.
    text = is_text[labels] | (distance == 0)
    found[zone] |= cv2.dilate(text.astype(np.uint8), None) > 0  # type: ignore[call-overload]
