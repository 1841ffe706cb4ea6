"""Where a person traced every curve, and which strokes to keep back for judging a model."""

import cv2
import numpy as np
from skimage.morphology import skeletonize

from curvtool.imaging.geometry import blur, dilate, resize, zoomed_shape

# In a whole trace, few lines end where their curve goes on, and most of what is found is traced.
MOST_OPEN_ENDS, LEAST_TRACED = 0.3, 0.4
# People stop where a curve fades. A model may go on by this share of the traced length.
FADING_TIPS = 0.2
# Strokes of under this share of the untraced length are examples, however neatly they end.
A_FEW = 0.25
# Where no model can tell, a whole trace has at most this many ends for each image's side of line.
MOST_ENDS = 6
CELLS, HELD_OUT = 6, 0.25


def traced_whole(found: np.ndarray, strokes: np.ndarray) -> np.ndarray:
    """The regions in which what is not traced is background. `found` is a model's mask."""
    untraced = skeletonize(found) & ~dilate(strokes, 4)
    neighbours = cv2.boxFilter(strokes.view(np.uint8), -1, (3, 3), normalize=False)
    ends = strokes & (neighbours == 2)
    if found.any():
        _, pieces = cv2.connectedComponents(untraced.view(np.uint8))
        goes_on = dilate(untraced & (np.bincount(pieces.ravel()) > 10)[pieces], 7)
        is_open = goes_on[ends].sum() > MOST_OPEN_ENDS * ends.sum()
        is_open &= untraced.sum() > FADING_TIPS * strokes.sum()
    else:
        is_open = ends.sum() * max(strokes.shape) > MOST_ENDS * strokes.sum()
    if is_open or strokes.sum() <= A_FEW * untraced.sum():
        return np.zeros_like(strokes)

    def density(lines: np.ndarray) -> np.ndarray:
        small = resize(lines.astype(np.float32), zoomed_shape(lines.shape, 96 / max(lines.shape)))
        return resize(blur(small, 8), lines.shape)

    traced = density(strokes)
    return traced > LEAST_TRACED * (traced + density(untraced) + 1e-5)


def hold_out(strokes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A quarter of the strokes, or none of too few. A long one is cut along a grid."""
    _, pieces, boxes, centres = cv2.connectedComponentsWithStats(strokes.view(np.uint8))
    cell, points = max(strokes.shape) / CELLS, np.argwhere(strokes)
    piece = pieces[strokes]
    is_short = (boxes[:, 2:4].max(axis=1) < 1.5 * cell)[piece, None]
    groups = (np.where(is_short, centres[piece, ::-1], points) // cell) @ [CELLS + 1, 1]
    names = np.unique(groups)
    held = np.zeros_like(strokes)
    held[strokes] = np.isin(groups, rng.choice(names, int(HELD_OUT * len(names)), replace=False))
    return held
