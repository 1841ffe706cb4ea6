"""The branch of a mask that a click means, and the mask as the newest strokes would have it."""

import itertools
import math
from collections import defaultdict

import cv2
import numpy as np
from skimage.morphology import skeletonize

from curvtool.annotate.strokes import CURVES, NOT_CURVES, Ink

# A branch runs this share of the image to each side of the click, within these bounds in pixels.
REACH, MIN_REACH, MAX_REACH = 1 / 5, 60, 400
# It passes a junction only if it turns by less than this, and its width changes by less than that.
MAX_TURN, MAX_WIDTH_RATIO = math.radians(35), 1.7
# Directions are taken over this many pixels, and twice the curve's radius.
LOOK = 8
Pixel = tuple[int, int]


def _radii(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]


def branch_at(mask: np.ndarray, point: np.ndarray, snap: float) -> np.ndarray:
    """The N x 2 middle of the mask's curve within `snap` pixels of a point. N is 0 without one."""
    reach = int(np.clip(REACH * max(mask.shape), MIN_REACH, MAX_REACH))
    centre, room = np.rint(point).astype(int), round(1.25 * reach)
    low, high = np.maximum(centre - room, 0), np.maximum(centre + room, 0)
    window = mask[low[0] : high[0], low[1] : high[1]]
    if not window.any():
        return np.zeros((0, 2), int)
    radii, middle = _radii(window), np.argwhere(skeletonize(window))
    gaps = np.linalg.norm(middle + low - point, axis=1) - radii[tuple(middle.T)]
    if gaps.min(initial=np.inf) > snap:
        return np.zeros((0, 2), int)
    tree = _Tree(middle, tuple(middle[gaps.argmin()].tolist()), radii)
    arms = [tree.walk(first, reach) for first in tree.children[tree.root][:2]] + [[], []]
    return np.array([*arms[0][::-1], tree.root, *arms[1]]) + low


class _Tree:
    """A skeleton as it spreads from one pixel. Each pixel's children are sorted, longest first."""

    def __init__(self, skeleton: np.ndarray, root: Pixel, radii: np.ndarray) -> None:
        self.root, self.radii = root, radii
        self.children: dict[Pixel, list[Pixel]] = defaultdict(list)
        unseen, order = set(map(tuple, skeleton.tolist())) - {root}, [root]
        for row, column in order:
            for near in itertools.product(
                (row, row - 1, row + 1), (column, column - 1, column + 1)
            ):
                if near in unseen:
                    unseen.remove(near)
                    self.children[row, column].append(near)
                    order.append(near)
        self.length: dict[Pixel, int] = {}
        for pixel in reversed(order):
            self.children[pixel].sort(key=self.length.__getitem__, reverse=True)
            self.length[pixel] = 1 + max(
                map(self.length.__getitem__, self.children[pixel]), default=0
            )

    def walk(self, first: Pixel, reach: int) -> list[Pixel]:
        path = [self.root, first]
        while len(path) <= reach and (ways := self.children[path[-1]]):
            look = LOOK + round(2 * self.radii[path[-1]])
            ways = [way for way in ways if self.length[way] > look / 2] or ways[:1]  # No spurs.
            if len(ways) > 1:
                turn, way = min((self._turn(path[-look:], self._ahead(w, look)), w) for w in ways)
                if turn > MAX_TURN:  # It ends at the other curve's edge, and not in its middle.
                    return path[1 : -2 - round(self.radii[path[-1]])]
                ways = [way]
            path.append(ways[0])
        return path[1:]

    def _ahead(self, pixel: Pixel, count: int) -> list[Pixel]:
        path = [pixel]
        while len(path) < count and self.children[path[-1]]:
            path.append(self.children[path[-1]][0])
        return path

    def _turn(self, behind: list[Pixel], ahead: list[Pixel]) -> float:
        """The angle between two stretches, or a half turn if they differ in width."""
        thin, thick = sorted(min(self.radii[p] for p in part) + 0.5 for part in (behind, ahead))
        before, after = (complex(*np.subtract(p[-1], p[0])) for p in (behind, ahead))
        return (
            math.pi if thick > MAX_WIDTH_RATIO * thin else abs(np.angle(after * before.conjugate()))
        )


def corrected(mask: np.ndarray, ink: Ink) -> np.ndarray:
    """The mask without the curves under not-curve strokes, and with the strokes that it lacks."""
    if not any(map(len, ink.values())):
        return mask
    radii, result = _radii(mask), mask.astype(np.uint8)
    # Half of a band's pixels lie within half its radius of an edge.
    usual = round(2 * float(np.median(radii[mask])) - 1) if mask.any() else 1
    for row, column in zip(*np.unravel_index(ink[NOT_CURVES], mask.shape), strict=True):
        if mask[row, column]:
            near = radii[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4]
            cv2.circle(result, (int(column), int(row)), math.ceil(near.max()) + 1, (0,), -1)
    for row, column in zip(*np.unravel_index(ink[CURVES], mask.shape), strict=True):
        radius = int(radii[row, column]) - 1 if mask[row, column] else usual
        cv2.circle(result, (int(column), int(row)), max(radius, 0), (1,), -1)
    return result.view(bool)
