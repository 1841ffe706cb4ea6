"""A few dozen numbers that tell how an image looks, whatever its gain, offset and size."""

import cv2
import numpy as np

from curvtool.imaging.geometry import Zoom, blur, resize, zoomed_shape
from curvtool.imaging.levels import HEADROOM, to_float, value_range

#: Each is measured at LEVELS scales, from single pixels up, doubling each time.
TRAITS = ("growth", "sparsity", "skew", "ridges", "sign", "lines", "coherence", "edges")
LEVELS = 4
#: The scale of each number. The last one, which tells how colourful detail is, has none.
LEVEL_OF = np.append(np.repeat(np.arange(LEVELS), len(TRAITS)), LEVELS)
#: Inverting an image multiplies its numbers by these.
INVERTED = np.array([-1 if t in ("skew", "ridges", "sign") else 1 for t in TRAITS] * LEVELS + [1])
# A larger image is judged by four windows of half this side. Each level is read at POINTS pixels.
SIDE, POINTS = 800, 2**15
# Fewer pixels than this a side, or no detail above TINY, tell nothing.
LEAST_SIDE, TINY = 64, 1e-6


def excerpt(pixels: np.ndarray, view: np.ndarray, zoom: Zoom = 1) -> tuple[np.ndarray, np.ndarray]:
    """A scene as an image of at most SIDE pixels a side after the zoom, and its field of view."""
    levels, factors = value_range(pixels, True), np.broadcast_to(zoom, 2)
    for axis, factor in enumerate(factors):
        length, run = view.shape[axis], max(1, round(SIDE / factor / 2))
        if length > 2 * run:
            gap = (length - 2 * run) // 3
            parts = [(slice(None),) * axis + (slice(s, s + run),) for s in (gap, 2 * gap + run)]
            pixels, view = (np.concatenate([a[p] for p in parts], axis) for a in (pixels, view))
            view.swapaxes(0, axis)[run - 2 : run + 2] = False
    shape = zoomed_shape(view.shape, zoom)
    image = to_float(pixels, levels).clip(-HEADROOM, HEADROOM)
    return resize(image, shape), resize(view.astype(np.uint8) * np.uint8(255), shape) > 127


def with_grain(enlarged: np.ndarray, image: np.ndarray) -> np.ndarray:
    """An enlarged image as a stronger lens would give it: with the camera's noise as it was."""
    grain = _grain(image, 1)
    sides = zip(enlarged.shape, grain.shape, strict=True)
    grain = np.pad(grain, [(0, max(new - old, 0)) for new, old in sides], "symmetric")
    return enlarged - _grain(enlarged, 2) + grain[: enlarged.shape[0], : enlarged.shape[1]]


def _grain(image: np.ndarray, size: float) -> np.ndarray:
    detail = image - blur(image, size)
    limit = 4 * _typical(np.abs(detail[::3, ::3]))  # More than this is the curves.
    return detail.clip(-limit, limit)


def texture_of(image: np.ndarray, view: np.ndarray) -> np.ndarray | None:
    """Of an `excerpt`. None if it is too small or too plain to tell anything."""
    if min(view.shape) < LEAST_SIDE // 2 or view.sum() < LEAST_SIDE**2 // 4:
        return None
    grey = cv2.transform(image, np.full((1, image.shape[2]), 1 / image.shape[2]))
    inside: np.ndarray = view.astype(np.uint8) * np.uint8(255)
    numbers, strengths = [], []
    for level in range(LEVELS + 1):
        points = _points(inside)
        strength, traits = _traits(grey, points)
        strengths.append(strength)
        numbers.append(traits)
        if level == 2:
            colour = _colourfulness(resize(image, grey.shape), points)
        grey, inside = cv2.pyrDown(grey), cv2.pyrDown(inside)
    if strengths[0] < 2 * TINY:
        return None
    growth = np.diff(np.log(strengths))
    return np.append(np.column_stack([growth, numbers[:LEVELS]]), colour)


def _points(inside: np.ndarray) -> np.ndarray:
    """Flat indices, clear of the view's rim."""
    points = np.flatnonzero(cv2.erode(inside, np.ones((5, 5), np.uint8)) > 230)
    points = points if len(points) >= 20 else np.arange(inside.size)
    return points[:: (len(points) // POINTS) | 1]  # An odd step, or it could follow JPEG's blocks.


def _typical(sizes: np.ndarray) -> float:
    """A mean that the few strongest edges do not rule."""
    return float(np.sqrt(sizes).mean()) ** 2 + TINY


def _traits(grey: np.ndarray, points: np.ndarray) -> tuple[float, list[float]]:
    """The strength of the detail at one scale, and its TRAITS after the first."""
    xx, yy, xy = (cv2.Sobel(grey, -1, *order).take(points) for order in ((2, 0), (0, 2), (1, 1)))
    # On a line, the curvature and its difference between directions are equal. On a spot, not.
    curvature, uneven = (xx + yy) / -2, np.sqrt((xx - yy) ** 2 / 4 + xy**2)
    size, sign = np.abs(curvature), np.sign(curvature) * (np.abs(curvature) > TINY)
    strength, mean = _typical(size), float(size.mean()) + TINY
    size, uneven = np.minimum(size, 6 * mean), np.minimum(uneven, 6 * mean)

    def balance(weights: np.ndarray) -> float:
        """1 if all the weight lies on bright detail, and -1 if on dark."""
        return float((sign * weights).mean() / (weights.mean() + TINY**3))

    x, y = cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)
    xs, ys, both = (cv2.blur(product, (5, 5)).take(points) for product in (x * x, y * y, x * y))
    ridge = np.minimum(size, uneven)
    return strength, [
        np.log(max(np.log(mean / strength) - 0.1, 0.02)),
        balance(np.minimum(size, 4 * mean) ** 2),
        balance(ridge * ridge * ridge),
        float(sign.mean()),
        np.log((uneven.mean() + TINY) / (size.mean() + TINY)),
        float((np.sqrt((xs - ys) ** 2 + 4 * both**2) / (np.abs(xs + ys) + TINY**2)).mean()),
        np.log(_typical(np.sqrt(x.take(points) ** 2 + y.take(points) ** 2)) / strength),
    ]


def _colourfulness(image: np.ndarray, points: np.ndarray) -> float:
    """The share of the detail in which the channels differ."""
    detail = cv2.Laplacian(image, -1, ksize=3).reshape(-1, image.shape[2])[points].T.copy()
    return float(np.abs(detail - detail.mean(axis=0)).mean() / (np.abs(detail).mean() + TINY))
