"""Cross-sections of an image along a line, and the blurred bar that each one matches.

Snapping a trace and measuring a curve's width both start here.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from curvtool.imaging.geometry import values_at

# Round curves have softer edges the wider they are: pixels of blur for each pixel of radius.
ROUNDNESS = 0.2
# Without this power of the radius against them, wide bars match any slow change of background.
WIDTH_PENALTY = 0.68

#: The height of a blurred bar, from arrays of the distance to its middle, its radius and its blur.
Bar = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def softness(radii: np.ndarray, image_blur: float) -> np.ndarray:
    return np.hypot(image_blur, ROUNDNESS * radii)


def sections_of(
    plane: np.ndarray, points: np.ndarray, normals: np.ndarray, at: np.ndarray
) -> np.ndarray:
    """For each point, the values at the distances `at` along its normal."""
    return values_at(plane, points[:, None] + normals[:, None] * at[..., None])


def pooled(
    sections: np.ndarray, points: np.ndarray, normals: np.ndarray, reach: float
) -> np.ndarray:
    """Average each cross-section with those before and after it on the same line."""
    tree = cKDTree(points)
    pairs = tree.sparse_distance_matrix(tree, 2 * reach, output_type="ndarray")
    i, j = pairs["i"], pairs["j"]
    agreement = (normals[i] * normals[j]).sum(axis=1)
    aside = ((points[j] - points[i]) * normals[i]).sum(axis=1)
    weight = np.exp(-0.5 * (pairs["v"] / reach) ** 2 - 2 * (aside / reach) ** 2) * agreement**4
    size = len(points)
    matrix = sparse.csr_array((weight, (i, j + size * (agreement < 0))), shape=(size, 2 * size))
    return matrix @ np.vstack([sections, sections[:, ::-1]]) / matrix.sum(axis=1)[:, None]


def match_bars(
    sections: np.ndarray,
    at: np.ndarray,
    radii: np.ndarray,
    shift: float,
    image_blur: float,
    bar: Bar,
) -> tuple[np.ndarray, ...]:
    """The offset, radius and height of the best bar for each cross-section."""
    offsets = np.linspace(-shift, shift, 17)
    offset, radius = (axis.reshape(-1, 1) for axis in np.meshgrid(offsets, radii))
    soft = softness(radius, image_blur)
    bars = bar(np.abs(at - offset), radius, soft)
    window = np.clip((1.35 * radius + 2.5 * soft - np.abs(at - offset)) / (at[1] - at[0]), 0, 1)
    size = window.sum(axis=1, keepdims=True)
    peaks = bars.max(axis=1)
    bars = bars - (bars * window).sum(axis=1, keepdims=True) / size
    norm = np.sqrt((window * bars**2).sum(axis=1))
    scores = sections @ (window * bars / norm[:, None]).T
    # A trace is seldom further from its curve than the tracer's shake and the curve's radius.
    near = np.exp(-0.5 * (offset / (shift + radius / 2)) ** 2).ravel()
    seen_radius = np.hypot(radius.ravel(), 1.3 * image_blur)
    best = np.argmax(scores * near / seen_radius**WIDTH_PENALTY, axis=1)
    score = np.take_along_axis(scores, best[:, None], 1)[:, 0]
    return offset.ravel()[best], radius.ravel()[best], score * (peaks / norm)[best]
