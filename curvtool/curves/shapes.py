"""Curves as straight segments with radii, and their rasterising."""

import math
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numba import njit
from scipy import sparse


@dataclass(frozen=True)
class Curves:
    """N segments on a canvas of `shape`. `starts` and `ends` are N x 2; `radii` are in pixels."""

    starts: np.ndarray
    ends: np.ndarray
    radii: np.ndarray
    shape: tuple[int, int]

    def coverage(self) -> np.ndarray:
        """How much of each pixel the curves cover, from 0 to 1: a soft label."""
        ones = np.ones(len(self.radii))
        return self.draw(ones, 0.25 * ones)

    def mask(self) -> np.ndarray:
        return self.coverage() > 0.5

    def draw(self, heights: np.ndarray, softness: np.ndarray) -> np.ndarray:
        """The highest `heights` x `cross_section` of any segment at each pixel."""
        table = np.column_stack([self.starts, self.ends, self.radii, heights, softness])
        return _draw(np.ascontiguousarray(table, np.float64), *self.shape)

    def moved(self, matrix: np.ndarray, offset: np.ndarray, shape: tuple[int, int]) -> "Curves":
        """Points become `matrix @ point + offset` on a new canvas. Radii stay."""
        starts, ends = self.starts @ matrix.T + offset, self.ends @ matrix.T + offset
        reach = (np.linalg.norm(ends - starts, axis=1) + 3 * self.radii + 3)[:, None]
        seen = ((starts > -reach) & (starts < np.array(shape) + reach)).all(axis=1)
        return Curves(starts[seen], ends[seen], self.radii[seen], shape)

    def inside(self, region: np.ndarray) -> "Curves":
        """The segments whose middle lies in a mask of the canvas."""
        middles = np.clip(np.rint((self.starts + self.ends) / 2), 0, np.array(self.shape) - 1)
        keep = region[tuple(middles.astype(int).T)]
        return Curves(self.starts[keep], self.ends[keep], self.radii[keep], self.shape)

    def trees(self) -> np.ndarray:
        """For each segment, the number of the tree that it belongs to by shared end points."""
        points, joints = np.unique(np.vstack([self.starts, self.ends]), axis=0, return_inverse=True)
        first, second = joints.reshape(2, -1)
        links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(len(points),) * 2)
        return sparse.csgraph.connected_components(links, directed=False)[1][first]

    def with_radii(self, radii: np.ndarray) -> "Curves":
        return replace(self, radii=radii)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return dict(
            starts=self.starts, ends=self.ends, radii=self.radii, shape=np.array(self.shape)
        )

    @staticmethod
    def from_arrays(arrays: dict) -> "Curves":
        height, width = (int(side) for side in arrays["shape"])
        return Curves(arrays["starts"], arrays["ends"], arrays["radii"], (height, width))


class CurveGenerator(Protocol):
    """The contract of `CURVES`. All randomness comes from `rng`."""

    def __call__(self, shape: tuple[int, int], rng: np.random.Generator) -> Curves: ...


@njit(cache=True, fastmath=True)
def _edge(z: float) -> float:
    """A smooth step, within 0.02 of the normal distribution's, that needs no exponential."""
    t = min(max(z / 4.4 + 0.5, 0.0), 1.0)
    return t * t * t * (t * (6 * t - 15) + 10)


@njit(cache=True, fastmath=True)
def cross_section(distance: float, radius: float, softness: float) -> float:
    """A bar of height 1 and half-width `radius`, blurred by about `softness` pixels."""
    return _edge((radius - distance) / softness) - _edge((-radius - distance) / softness)


@njit(cache=True, fastmath=True)
def _draw(segments: np.ndarray, height: int, width: int) -> np.ndarray:
    canvas = np.zeros((height, width), np.float32)
    for y0, x0, y1, x1, radius, level, softness in segments:
        reach = radius + 2.2 * softness
        dy, dx = y1 - y0, x1 - x0
        per_length = 1 / (dy * dy + dx * dx + 1e-9)
        left, right = max(int(min(x0, x1) - reach), 0), min(int(max(x0, x1) + reach) + 2, width)
        for y in range(max(int(min(y0, y1) - reach), 0), min(int(max(y0, y1) + reach) + 2, height)):
            for x in range(left, right):
                along = min(max(((y - y0) * dy + (x - x0) * dx) * per_length, 0.0), 1.0)
                distance = math.sqrt((y - y0 - along * dy) ** 2 + (x - x0 - along * dx) ** 2)
                value = level * cross_section(distance, radius, softness)
                if value > canvas[y, x]:
                    canvas[y, x] = value
    return canvas
