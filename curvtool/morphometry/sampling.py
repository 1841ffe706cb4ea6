"""Cross-sections of an image along a mask's centre lines, centred on the image's own curves.

The mask says only where to look. Nothing here depends on the image's gain or offset.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from curvtool.morphometry.profiles import Halves, blurred_bar
from curvtool.skeletons.sections import match_bars, pooled, sections_of

#: Sections are averaged along the line, with Gaussian weights of this deviation.
POOLING_PX = 5.0
# Memory stays bounded if no more values than these are sampled at once.
_BATCH_VALUES = 1_000_000


@dataclass(frozen=True)
class Places:
    """N points on centre lines, and the unit vectors across them."""

    points: np.ndarray
    normals: np.ndarray

    def __getitem__(self, rows: slice | np.ndarray) -> "Places":
        return Places(self.points[rows], self.normals[rows])

    def sections(self, plane: np.ndarray, at: np.ndarray) -> np.ndarray:
        return sections_of(plane, self.points, self.normals, at)

    def pooled(self, sections: np.ndarray) -> np.ndarray:
        return pooled(sections, self.points, self.normals, POOLING_PX)

    def marked(self, plane: np.ndarray, at: np.ndarray) -> np.ndarray:
        """The value of `plane` at the nearest pixel, or `_UNSEEN` where the image has ended."""
        places = np.moveaxis(self.points[:, None] + self.normals[:, None] * at[:, None], -1, 0)
        return ndimage.map_coordinates(plane, places, order=0, mode="grid-constant", cval=_UNSEEN)


# What a map of obstacles holds.
_CURVE, _UNSEEN = 1, 2


def batches(count: int, values_each: float) -> list[slice]:
    size = max(int(_BATCH_VALUES / values_each), 1)
    return [slice(start, start + size) for start in range(0, count, size)]


def polarity(signal: np.ndarray, places: Places, widest: float) -> int:
    """1 if the curves are brighter than the ground, at the distance where most of them agree."""
    sample, at = places[:: 1 + len(places.points) // 2000], np.geomspace(2, 1.5 * widest, 8)
    middle, left, right = (sample.sections(signal, side * at) for side in (0, -1, 1))
    votes = (middle > np.maximum(left, right)).sum(0) - (middle < np.minimum(left, right)).sum(0)
    return 1 if votes[np.abs(votes).argmax()] >= 0 else -1


def centred(
    signal: np.ndarray, view: np.ndarray, places: Places, chosen: np.ndarray, widest: float
) -> tuple[Places, np.ndarray]:
    """The chosen places, snapped to the middle of their bright curve, and their rough radii."""
    obstacles = _obstacles(view, places.points, np.full(len(places.points), 1.5))
    places = places[chosen]
    middle, radii = int(_window(widest)), np.geomspace(0.7, widest, 28)
    at = np.arange(-middle, middle + 1.0)
    moved, found = Places(places.points.copy(), places.normals), np.empty(len(places.points))
    for rows in batches(len(found), len(at) + 17 * len(radii)):
        part, others = moved[rows], places[rows].marked(obstacles, at) > 0
        for shift in (3.0, 1.0):
            sections = part.sections(signal, at)
            for side in (np.s_[:, middle:], np.s_[:, middle::-1]):
                _level_beyond_valley(sections[side], others[side])
            matched = match_bars(part.pooled(sections), at, radii, shift, 0.72, blurred_bar)
            part.points[:] += part.normals * matched[0][:, None]
        found[rows] = matched[1]
    return moved, found


def folded(signal: np.ndarray, view: np.ndarray, places: Places, radii: np.ndarray) -> Halves:
    """Each section folded about its middle, which cancels a slope of the ground.

    It is valid up to the next curve or the end of the view, if that leaves ground on both sides.
    """
    obstacles = _obstacles(view, places.points, _extent(radii))
    # Straight interpolation would blur more between two pixels than on one.
    spline = ndimage.spline_filter(signal, output=np.float32)
    # Few different lengths, so that the profiles to compare with can be kept.
    at = np.arange(2.0 ** int(_window(radii.max())).bit_length())
    parts = [
        _folded(spline, obstacles, places[rows], radii[rows, None], at)
        for rows in batches(len(radii), 4 * len(at))
    ]
    return Halves(np.vstack([p.values for p in parts]), np.vstack([p.valid for p in parts]))


def _extent(radii: np.ndarray) -> np.ndarray:
    """Where a curve of a rough radius has faded into the ground."""
    return 1.3 * radii + 1.2


def _window(radii: np.ndarray | float) -> np.ndarray | float:
    """How far a cross-section reaches: over the curve, and some of the ground."""
    return 1.8 * radii + 4


def _obstacles(view: np.ndarray, points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    canvas = np.zeros(view.shape, np.uint8)
    sixteenths = np.rint(16 * np.column_stack([points, radii])).astype(int)
    for row, column, radius in sixteenths.tolist():
        cv2.circle(canvas, (column, row), radius, _CURVE, cv2.FILLED, shift=4)
    canvas[~view] = _UNSEEN
    return canvas


def _level_beyond_valley(halves: np.ndarray, others: np.ndarray) -> None:
    """Flatten a neighbouring curve, so that no wide bar matches the two as one."""
    steps = np.arange(halves.shape[1])
    beyond = np.logical_or.accumulate(others & (steps > 3), axis=1)
    valleys = np.where(beyond, np.inf, halves).argmin(axis=1)[:, None]
    floors = np.take_along_axis(halves, valleys, axis=1)
    np.copyto(halves, floors, where=beyond[:, -1:] & (steps > valleys))


def _folded(
    spline: np.ndarray, obstacles: np.ndarray, places: Places, radii: np.ndarray, at: np.ndarray
) -> Halves:
    is_ground = at > _extent(1.15 * radii) + 1
    met = np.maximum(places.marked(obstacles, at), places.marked(obstacles, -at))
    blocked = (met == _UNSEEN) | (met == _CURVE) & is_ground | (at > _window(radii))
    valid = ~np.logical_or.accumulate(blocked, axis=1)
    valid &= (valid & is_ground).any(axis=1, keepdims=True)
    rows, steps = np.nonzero(valid)
    values = np.zeros(valid.shape)
    for side in (at, -at):
        where = (places.points[rows] + places.normals[rows] * side[steps, None]).T
        values[valid] += ndimage.map_coordinates(spline, where, mode="mirror", prefilter=False) / 2
    # Sections end at different places, so each is taken from its own middle before they are pooled.
    middles = places.pooled(values[:, :1])
    # Mirrored, because pooling turns around the sections of lines that run the other way.
    drops, weights = (
        places.pooled(np.hstack([half[:, ::-1], half]))[:, len(at) :]
        for half in ((values - values[:, :1]) * valid, valid.astype(float))
    )
    weights = np.maximum(weights, 1e-9)
    return Halves(middles / weights[:, :1] + drops / weights, valid)
