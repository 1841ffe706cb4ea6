"""Following a curve between two clicks: the cheapest path over a map of ridge strength."""

from typing import Literal

import cv2
import numpy as np
from skimage.graph import route_through_array

from curvtool.imaging.geometry import blur, resize, zoomed_shape
from curvtool.imaging.images import to_channels
from curvtool.imaging.pictures import shrunk, viewable, viewing_range

Polarity = Literal["auto", "dark", "bright"]
SIGMAS = (1.0, 1.6, 2.5, 4.0, 6.5, 10.0, 16.0, 25.0)
# A path keeps to scales from this many below the clicked curve's, where its edges would answer,
# to one above it. These first few are always allowed, since thin curves lead into wider ones.
SCALES_BELOW, USUAL_SCALES = 2, 5
# The search runs on a copy no longer than this, so that it answers at once on any image.
MAX_SIDE = 560
# An edge bends as a ridge does, but it also slopes, which a ridge's crest does not.
# Judging a curve's width must be rid of edges; a path may run over a ridge on a slope.
SLOPE_PENALTY, STRICT_SLOPE_PENALTY = 0.4, 1.2
# A ridge counts for at most this many times the clicked one, or paths would detour along it.
CAP = 2


class _Scale:
    """How the plane bends and slopes when it is blurred by `sigma`."""

    def __init__(self, plane: np.ndarray, sigma: float) -> None:
        self.sigma, zoom = sigma, min(1, 4 / sigma)  # Wide blurs are quicker on a smaller copy.
        smooth = blur(resize(plane, zoomed_shape(plane.shape, zoom)), sigma * zoom)
        xx, yy, xy = (cv2.Sobel(smooth, -1, x, y, scale=1 / 4) for x, y in ((2, 0), (0, 2), (1, 1)))
        slope = np.hypot(*(cv2.Sobel(smooth, -1, x, 1 - x, scale=1 / 8) for x in (0, 1)))
        parts = ((xx + yy) / 2 * zoom**2, np.hypot((xx - yy) / 2, xy) * zoom**2, slope * zoom)
        self.mean, self.spread, self.slope = (resize(part, plane.shape) for part in parts)

    def strength(self, polarity: str, penalty: float = SLOPE_PENALTY) -> np.ndarray:
        """How much each pixel lies on a line of this scale."""
        bend = self.spread + (self.mean if polarity == "dark" else -self.mean)
        # The power 1.5 (Lindeberg's gamma of 3/4) makes a line answer most at its own width.
        return np.maximum(self.sigma**1.5 * (bend - penalty * self.slope / self.sigma), 0)

    def score(self, polarity: str, points: np.ndarray, snap: float) -> float:
        """How far the weaker of two clicks stands out from the noise."""
        strength, radius = self.strength(polarity, STRICT_SLOPE_PENALTY), max(snap, self.sigma / 2)
        weaker = min(strength[_snapped(strength, point, radius)] for point in points)
        return float(weaker - 3 * strength[::3, ::3].mean())


class Follower:
    """Follows curves in one image's pixels, from `images.read_pixels`.

    One click can land on the flank of a curve, which is a ridge of the opposite polarity. So
    "auto" is a vote among all the clicks so far.
    """

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels, self.range = pixels, viewing_range(pixels)
        self.darkness = 0.0

    def follow(self, ends: np.ndarray, polarity: Polarity = "auto", snap: float = 3) -> np.ndarray:
        """The N x 2 points between 2 x 2 `ends`, which move by up to `snap` px onto the curve."""
        size = np.array(self.pixels.shape[:2])
        ends = np.clip(np.rint(ends), 0, size - 1).astype(int)
        room = round(max(3 * SIGMAS[-1], 24 + 0.3 * float(np.linalg.norm(ends[1] - ends[0]))))
        low, high = np.maximum(ends.min(0) - room, 0), np.minimum(ends.max(0) + room, size)
        every = max(1, int((high - low).max()) // (4 * MAX_SIDE))
        window = self.pixels[low[0] : high[0] : every, low[1] : high[1] : every]
        plane = shrunk(to_channels(viewable(window, self.range).clip(0, 2), 1), MAX_SIDE)[..., 0]
        scale = plane.shape / (high - low)
        inside = ((ends - low + 0.5) * scale).astype(int)

        scales, snap = [_Scale(plane, sigma) for sigma in SIGMAS], snap * scale.max()
        scores = {
            kind: [one.score(kind, inside, snap) for one in scales] for kind in ("dark", "bright")
        }
        dark, bright = (max(*scores[kind], 0) for kind in ("dark", "bright"))
        self.darkness += (dark - bright) / (dark + bright + 1e-6)
        if polarity == "auto":
            polarity = "dark" if self.darkness > 0 else "bright"
        best = int(np.argmax(scores[polarity]))
        used = scales[max(best - SCALES_BELOW, 0) : max(best + 2, USUAL_SCALES)]
        strength = np.max([one.strength(polarity) for one in used], axis=0)

        start, end = (_snapped(strength, point, max(snap, SIGMAS[best])) for point in inside)
        typical = (strength[start] + strength[end]) / 2 + 1e-6
        cost = 1 / (0.1 + np.minimum(strength / typical, CAP)) ** 2
        path, _ = route_through_array(cost, start, end)
        return (np.array(path) + 0.5) / scale - 0.5 + low


def _snapped(strength: np.ndarray, point: np.ndarray, radius: float) -> tuple[int, int]:
    top, left = np.maximum(point - int(radius) - 1, 0)
    near = strength[top : point[0] + int(radius) + 2, left : point[1] + int(radius) + 2]
    rows, columns = np.ogrid[top : top + len(near), left : left + near.shape[1]]
    nearness = 1 - ((rows - point[0]) ** 2 + (columns - point[1]) ** 2) / (radius + 1) ** 2
    row, column = np.unravel_index(np.argmax((near + 1e-6) * nearness), near.shape)
    return int(top + row), int(left + column)
