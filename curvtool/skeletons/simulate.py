"""Rough traces made from full masks, for benchmarks (YoloCurvSeg, section 4.2)."""

from collections.abc import Callable

import cv2
import numpy as np
from scipy import ndimage
from skimage.graph import MCP_Geometric
from skimage.morphology import skeletonize

from curvtool.imaging.geometry import dilate, smooth_noise

# A displacement of this deviation leaves a trace about 0.9 px from the true centre line.
JITTER = 1.3
# A stroke reaches this share of the image's longer side each way from its point.
STROKE_REACH = 1 / 20


def redraw(
    skeleton: np.ndarray, move: Callable[[np.ndarray], np.ndarray], shape: tuple[int, ...]
) -> np.ndarray:
    """Move a skeleton as N x 2 coordinates and join them again: resampling breaks lines."""
    padded, points = np.pad(skeleton, 1), np.argwhere(skeleton)
    links = []
    for offset in np.array([(0, 0), (0, 1), (1, -1), (1, 0), (1, 1)]):
        linked = points[padded[tuple((points + offset + 1).T)]]
        links.append(np.stack([move(linked), move(linked + offset)], axis=1))
    lines = np.clip(np.rint(np.concatenate(links)), 0, np.array(shape[:2]) - 1)
    canvas = np.zeros(shape[:2], np.uint8)
    cv2.polylines(canvas, list(np.ascontiguousarray(lines[..., ::-1], np.int32)), False, (1,))
    return skeletonize(canvas > 0)


def rescale(skeleton: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if skeleton.shape == shape[:2]:
        return skeleton
    zoom = np.array(shape[:2]) / skeleton.shape
    return redraw(skeleton, lambda points: (points + 0.5) * zoom - 0.5, shape)


def noisy_skeleton(
    mask: np.ndarray, rng: np.random.Generator, jitter: float = JITTER
) -> np.ndarray:
    """The mask's skeleton under a smooth random displacement of `jitter` pixels' deviation."""
    field = jitter * np.stack([smooth_noise(mask.shape, 14, rng) for _ in range(2)], axis=-1)
    return redraw(skeletonize(mask), lambda points: points + field[tuple(points.T)], mask.shape)


def erase_branches(skeleton: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Remove end branches at random, as a hurried tracer misses them, until `share` is gone."""
    left, box = skeleton.copy(), np.ones((3, 3), np.uint8)
    owed = round(share * skeleton.sum())
    while owed > 0:
        neighbours = ndimage.convolve(left.astype(np.uint8), box, mode="constant") - 1
        branches, _ = ndimage.label(left & (neighbours <= 2), box)
        ends = np.unique(branches[left & (neighbours <= 1)])
        pixels = ndimage.value_indices(branches, ignore_value=0)
        if not pixels:
            break
        for branch in rng.permutation(ends if len(ends) else list(pixels)):
            rows, columns = pixels[branch]
            left[rows[:owed], columns[:owed]] = False
            owed -= len(rows[:owed])
    return left


def left_half(skeleton: np.ndarray) -> np.ndarray:
    """What lies left of the trace's own middle, so that a trace on one side keeps a half too."""
    counts = skeleton.sum(axis=0)
    return skeleton & (np.cumsum(counts) - counts < counts.sum() / 2)


def stroke_reach(shape: tuple[int, ...]) -> float:
    return max(shape[:2]) * STROKE_REACH


def stretch_around(skeleton: np.ndarray, point: np.ndarray, reach: float) -> np.ndarray:
    """The part of a trace within `reach` pixels of one of its points, measured along the line."""
    corner = np.maximum(point - int(reach), 0)
    window = tuple(map(slice, corner, point + int(reach) + 1))
    costs = np.where(skeleton[window], 1.0, -1.0)  # No path crosses a negative cost.
    distance, _ = MCP_Geometric(costs).find_costs([tuple(point - corner)])
    stretch = np.zeros(skeleton.shape, bool)
    stretch[window] = distance <= reach
    return stretch


def random_strokes(skeleton: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` stretches of a trace, each reaching a twentieth of the image from a random point."""
    strokes, points = np.zeros(skeleton.shape, bool), np.argwhere(skeleton)
    for point in rng.choice(points, count) if len(points) else ():
        strokes |= stretch_around(skeleton, point, stroke_reach(skeleton.shape))
    return strokes


def background_strokes(mask: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Straight strokes through random points of the background, lifted within 2 px of a curve."""
    clear, canvas = ~dilate(mask, 2), np.zeros(mask.shape, np.uint8)
    for point in rng.choice(np.argwhere(clear), count):
        angle = rng.uniform(0, np.pi)
        arm = stroke_reach(mask.shape) * np.array([np.cos(angle), np.sin(angle)])
        ends = np.rint([point[::-1] - arm, point[::-1] + arm]).astype(np.int32)
        cv2.polylines(canvas, [ends], False, (1,))
    return clear & (canvas > 0)
