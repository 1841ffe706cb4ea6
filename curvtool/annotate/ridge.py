"""Following a curve between two clicks: the cheapest path over a map of ridge strength."""

from typing import Literal

import cv2
import numpy as np
from skimage.graph import route_through_array

from curvtool.imaging.geometry import blur
from curvtool.imaging.images import to_channels
from curvtool.imaging.pictures import shrunk, viewable, viewing_range

Polarity = Literal["auto", "dark", "bright"]
SIGMAS = (1.0, 1.6, 2.5, 4.0, 6.5)
# The search runs on a copy no longer than this, so that it answers at once on any image.
MAX_SIDE = 560
# An edge bends as a ridge does, but it also slopes, which a ridge's crest does not.
SLOPE_PENALTY = 0.4
# A ridge counts for at most this many times the clicked one, or paths would detour along it.
CAP = 2


def ridge_strengths(plane: np.ndarray) -> dict[str, np.ndarray]:
    """How much each pixel lies on a "dark" and on a "bright" line, at its best width."""
    best = {polarity: np.zeros_like(plane) for polarity in ("dark", "bright")}
    for sigma in SIGMAS:
        smooth = blur(plane, sigma)
        xx, yy, xy = (cv2.Sobel(smooth, -1, x, y, scale=1 / 4) for x, y in ((2, 0), (0, 2), (1, 1)))
        slope = np.hypot(*(cv2.Sobel(smooth, -1, x, 1 - x, scale=1 / 8) for x in (0, 1)))
        mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
        # The power 1.5 (Lindeberg's gamma of 3/4) makes a line answer most at its own width.
        for polarity, bend in (("dark", spread + mean), ("bright", spread - mean)):
            strength = sigma**1.5 * (bend - SLOPE_PENALTY * slope / sigma)
            np.maximum(best[polarity], strength, out=best[polarity])
    return best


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
        room = round(24 + 0.3 * float(np.linalg.norm(ends[1] - ends[0])))
        low, high = np.maximum(ends.min(0) - room, 0), np.minimum(ends.max(0) + room, size)
        every = max(1, int((high - low).max()) // (4 * MAX_SIDE))
        window = self.pixels[low[0] : high[0] : every, low[1] : high[1] : every]
        plane = shrunk(to_channels(viewable(window, self.range).clip(0, 2), 1), MAX_SIDE)[..., 0]
        scale = plane.shape / (high - low)
        inside = ((ends - low + 0.5) * scale).astype(int)

        strengths = ridge_strengths(plane)
        dark, bright = (strengths[kind][tuple(inside.T)] for kind in ("dark", "bright"))
        self.darkness += float(((dark - bright) / (dark + bright + 1e-6)).sum())
        if polarity == "auto":
            polarity = "dark" if self.darkness > 0 else "bright"
        strength = strengths[polarity]

        start, end = (_snapped(strength, point, snap * scale.max()) for point in inside)
        typical = (strength[start] + strength[end]) / 2 + 1e-6
        cost = 1 / (0.1 + np.minimum(strength / typical, CAP)) ** 2
        path, _ = route_through_array(cost, start, end)
        return (np.array(path) + 0.5) / scale - 0.5 + low


def _snapped(strength: np.ndarray, point: np.ndarray, radius: float) -> tuple[int, int]:
    rows, columns = np.ogrid[: len(strength), : strength.shape[1]]
    nearness = 1 - ((rows - point[0]) ** 2 + (columns - point[1]) ** 2) / (radius + 1) ** 2
    row, column = np.unravel_index(np.argmax((strength + 1e-6) * nearness), strength.shape)
    return int(row), int(column)
