"""Grounds for drawn curves: textures, and things that are easily taken for curves but are none.

All are H x W. The photographs are those that scikit-image ships as CC0 or in the public domain.
"""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from skimage import data

from curvtool.curves.shapes import Curves
from curvtool.curves.varied import VariedMeshes, VariedTrees, VariedWalks
from curvtool.imaging.geometry import blur, smooth_noise
from curvtool.utils.chance import log_uniform

Shape = tuple[int, int]
Rng = np.random.Generator
PHOTOGRAPHS = ("gravel", "gravel", "grass", "hubble_deep_field", "coins", "immunohistochemistry")


def roughness(plane: np.ndarray) -> float:
    """How strongly a plane varies at the scale of thin curves."""
    return float((blur(plane, 0.8) - blur(plane, 3.0)).std()) + 1e-6


def noise(shape: Shape, cell: float, rng: Rng) -> np.ndarray:
    """As `smooth_noise`, but fine noise shows no trace of its grid."""
    if cell > 6:
        return smooth_noise(shape, cell, rng)
    plane = blur(rng.standard_normal(shape, np.float32), cell / 2.5)
    return plane / plane.std()


def _clouds(shape: Shape, rng: Rng) -> np.ndarray:
    slope = rng.uniform(-0.4, 1.0)
    layers = [c**slope * rng.uniform(0.3, 1) * noise(shape, c, rng) for c in (1.5, 3, 7, 16, 40)]
    return np.array(layers, np.float32).sum(axis=0)


def _speckle(shape: Shape, rng: Rng) -> np.ndarray:
    grains = np.exp(rng.uniform(0.3, 0.9) * noise(shape, rng.uniform(1.2, 4), rng))
    return grains * np.exp(0.3 * rng.random() * noise(shape, 30, rng)) * rng.choice([-1, 1])


def _streaks(shape: Shape, rng: Rng) -> np.ndarray:
    """Short, soft ridges or furrows, packed close."""
    ridges = np.abs(noise(shape, log_uniform(rng, (4, 14)), rng)) ** rng.uniform(0.5, 1)
    return blur(ridges, rng.uniform(0.7, 2.2)) * rng.choice([-1, 1])


def _brushed(shape: Shape, rng: Rng) -> np.ndarray:
    """Noise that is drawn out in one direction."""
    stretch, (height, width) = rng.uniform(1.5, 5), shape
    side = round(1.5 * max(shape))
    plain = noise((side, round(side / stretch)), log_uniform(rng, (1.5, 6)), rng)
    matrix = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 180), 1)
    matrix[:, 2] += np.array([width - side, height - side]) / 2
    return cv2.warpAffine(cv2.resize(plain, (side, side)), matrix, (width, height))


@cache
def _photograph(name: str) -> np.ndarray:
    return np.atleast_3d(getattr(data, name)()).mean(axis=2, dtype=np.float32)


def _photographed(shape: Shape, rng: Rng) -> np.ndarray:
    picture, zoom = _photograph(str(rng.choice(PHOTOGRAPHS))), log_uniform(rng, (0.25, 1.3))
    small = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    side = round(1.5 * max(shape))
    small = np.pad(small, [(0, max(side - length, 0)) for length in small.shape], "symmetric")
    centre = np.array([rng.uniform(side / 2, length - side / 2) for length in small.shape[::-1]])
    matrix = cv2.getRotationMatrix2D(tuple(centre), rng.uniform(0, 360), 1)
    matrix[:, 2] += np.array(shape[::-1]) / 2 - centre
    cut = cv2.warpAffine(small, matrix, shape[::-1], flags=cv2.INTER_CUBIC)
    return cut * rng.choice([-1, 1])


def _scattered(
    shape: Shape, count: int, size: float, tone: Callable[[], float], rng: Rng, boxes: bool = False
) -> np.ndarray:
    """Ellipses or boxes of about `size` pixels, the later over the earlier."""
    plane, heading = np.zeros(shape, np.float32), rng.uniform(0, 180)
    sizes = size * np.exp(rng.normal(0, 0.4, (count, 1))) * rng.uniform(0.45, 1, (count, 2))
    for centre, axes in zip(rng.uniform(0, shape[::-1], (count, 2)), sizes, strict=True):
        if boxes:
            corners = cv2.boxPoints((tuple(centre), tuple(axes), heading + rng.normal(0, 2)))
            cv2.fillConvexPoly(plane, corners.astype(np.int32), (tone(),))
        else:
            cv2.ellipse(plane, (tuple(centre), tuple(axes), rng.uniform(0, 180)), (tone(),), -1)
    return plane


def _bent(plane: np.ndarray, reach: float, cell: float, rng: Rng) -> np.ndarray:
    rows, columns = np.indices(plane.shape, np.float32)
    x, y = (axis + np.float32(reach) * noise(plane.shape, cell, rng) for axis in (columns, rows))
    return cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def rubble(shape: Shape, rng: Rng, boxy: float = 0.25) -> np.ndarray:
    """Stones, cells or roofs, piled on each other."""
    size, boxes = log_uniform(rng, (4, 22)), rng.random() < boxy
    count = min(int(shape[0] * shape[1] / size**2 * rng.uniform(0.3, 2.5)), 900)
    skew = rng.uniform(-0.8, 0.8)

    def tone() -> float:
        return (draw := rng.normal()) + skew * draw**2

    plane = _scattered(shape, count, size, tone, rng, boxes)
    return blur(plane if boxes else _bent(plane, size / 12, size, rng), rng.uniform(0.5, 1.2))


TEXTURES = (_clouds, _clouds, _clouds, _speckle, _streaks, _brushed, _photographed, rubble)


def texture(shape: Shape, rng: Rng) -> np.ndarray:
    """A mix of one to three kinds."""
    kinds = rng.choice(len(TEXTURES), rng.integers(1, 4), replace=False)
    layers = [TEXTURES[kind](shape, rng) for kind in kinds]
    shares = [1, *rng.uniform(0.2, 1, len(layers) - 1)]
    parts = [(a - a.mean()) * (s / roughness(a)) for a, s in zip(layers, shares, strict=True)]
    plane = np.sum(parts, axis=0, dtype=np.float32)
    return plane * np.exp(np.float32(0.35 * rng.random()) * noise(shape, 70, rng))


def bed(shape: Shape, rng: Rng) -> np.ndarray:
    """A dense, broken net of the finest lines, as capillaries lie between larger vessels."""
    kind = VariedMeshes if rng.random() < 0.5 else VariedTrees
    curves = kind(gap=(6, 13), thinnest=(0.5, 0.8), thickest=(0.5, 1), jag=(0, 0.6))(shape, rng)
    ones = np.ones(len(curves.radii))
    lines = curves.draw(ones, rng.uniform(0.5, 0.9) * ones)
    return lines * np.exp(rng.uniform(0.25, 0.6) * noise(shape, rng.uniform(2, 6), rng))


def _spindles(shape: Shape, rng: Rng) -> np.ndarray:
    """Cell bodies that taper to both ends, some with a nucleus or a bright rim."""
    count, along = int(rng.integers(1, 6)), np.linspace(-1, 1, 17)
    half = rng.uniform(12, 40, (count, 1)) * np.exp(2j * np.pi * rng.random((count, 1)))
    middles = rng.uniform(0, shape, (count, 2)) @ [1, 1j]
    spines = middles[:, None] + half * (along + 1j * rng.normal(0, 0.15, (count, 1)) * along**2)
    points = np.stack([spines.real, spines.imag], axis=-1)
    radii = np.abs(half) * rng.uniform(0.2, 0.4, (count, 1)) * (1 - along[1:] ** 2) ** 1.5 + 0.5
    ends = (part.reshape(-1, 2) for part in (points[:, :-1], points[:, 1:]))
    bodies = Curves(next(ends), next(ends), radii.ravel(), shape)
    ones = np.ones(radii.size)
    plane = bodies.draw(ones, rng.uniform(0.7, 2) * ones)
    inner = bodies.with_radii(bodies.radii * rng.uniform(0.3, 0.8))
    plane += rng.uniform(-0.6, 1) * inner.draw(bodies.radii > 3.5, 1.5 * ones)
    return plane * np.exp(0.25 * rng.random() * noise(shape, 4, rng))


def _wisps(shape: Shape, rng: Rng) -> np.ndarray:
    """Short, soft stretches of line that join nothing."""
    curves = VariedWalks(gap=(12, 50), thinnest=(1, 3), thickest=(1, 4))(shape, rng)
    ones = np.ones(len(curves.radii))
    shown = np.clip(noise(shape, rng.uniform(9, 25), rng) - rng.uniform(-0.3, 0.6), 0, 1)
    return curves.draw(ones, rng.uniform(1.2, 3) * ones) * shown


def distractors(shape: Shape, contrast: float, rng: Rng) -> np.ndarray:
    """Spots, cell bodies, edges and dark curves, about as strong as the curves' `contrast`."""
    plane = np.zeros(shape, np.float32)
    lean = rng.uniform(-1, 1)

    def tone() -> float:
        return contrast * rng.uniform(0.3, 2.0) * (1 if rng.uniform(-1, 1) < lean else -1)

    for sizes, counts, chance in (((2.5, 8), (2, 120), 0.45), ((10, 35), (1, 9), 0.35)):
        if rng.random() < chance:
            size = log_uniform(rng, sizes)
            spots = _scattered(shape, int(log_uniform(rng, counts)), size, tone, rng)
            spots = _bent(spots, size * rng.uniform(0, 0.15), size, rng)
            plane += blur(spots, log_uniform(rng, (0.6, 1 + size / 8)))
    if rng.random() < 0.35:
        regions = _scattered(
            shape, int(rng.integers(1, 4)), 150, tone, rng, boxes=rng.random() < 0.4
        )
        regions = _bent(regions, 4 * rng.random() ** 2, log_uniform(rng, (6, 50)), rng)
        plane += blur(regions, log_uniform(rng, (0.6, 5)))
    if rng.random() < 0.25:
        curves = VariedWalks(gap=(25, 200), thickest=(1, 6))(shape, rng)
        ones = np.ones(len(curves.radii))
        plane -= contrast * rng.uniform(0.2, 1.2) * curves.draw(ones, rng.uniform(0.6, 2.5) * ones)
    if rng.random() < 0.12:
        plane += contrast * log_uniform(rng, (0.3, 3)) * _spindles(shape, rng)
    if rng.random() < 0.3:
        plane += contrast * rng.uniform(0.15, 0.6) * _wisps(shape, rng)
    if rng.random() < 0.15:  # Broad, soft shadows, such as ribs cast.
        curves = VariedWalks(gap=(70, 150), bend=(0.01, 0.05))(shape, rng)
        radii = np.full(len(curves.radii), rng.uniform(8, 18))
        plane += tone() * curves.with_radii(radii).draw(0.5 + 0 * radii, radii / rng.uniform(2, 4))
    return plane
