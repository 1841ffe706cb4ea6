"""The pieces of a mask, with what their outlines show: how abruptly the image changes there."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from curvtool.imaging.padding import SHARP

CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
DIRECTIONS = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])
# An outline longer than this share of the pixels, or than this, is the grain of the image.
GRAIN, MAX_OUTLINE = 0.1, 1_000_000
# The squared perimeter of a stroke over its area, if it is eight times as long as it is thick.
STRINGY = 40


def near(pixels: np.ndarray, colour: tuple, reach: float) -> np.ndarray:
    """As uint8: the pixels that are within `reach` of a colour in every channel."""
    lower, upper = (tuple(float(value + way * reach) for value in colour) for way in (-1, 1))
    return cv2.inRange(pixels, lower, upper)


@dataclass(frozen=True)
class Outline:
    """The sides of a mask's pixels that face the rest of the image. Each array has one a side."""

    mask: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    #: The change in value across the side, in the channel where it is largest.
    steps: np.ndarray
    #: Whether the step is sharp, as no lens leaves it.
    abrupt: np.ndarray
    #: Whether the side's pixel is a corner of the mask.
    at_corner: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray, pixels: np.ndarray, least_step: float) -> "Outline | None":
        """`mask` is uint8. None if the outline has no sharp step of `least_step`, or is grain."""
        rim = mask ^ np.asarray(cv2.erode(mask, CROSS))
        if not 0 < cv2.countNonZero(rim) <= min(GRAIN * mask.size, MAX_OUTLINE):
            return None
        points = cv2.findNonZero(rim).reshape(-1, 2)[:, ::-1]
        last = np.array(mask.shape) - 1
        beside = np.clip(points[:, None] + DIRECTIONS, 0, last)
        is_open = mask[beside[..., 0], beside[..., 1]] == 0
        which, way = np.nonzero(is_open)
        rows, columns = points[which].T
        own = pixels[rows, columns].astype(float)
        near, far = (
            np.abs(pixels[*np.clip(points[which] + n * DIRECTIONS[way], 0, last).T] - own).max(1)
            for n in (1, 3)
        )
        abrupt = (near > least_step) & (near >= SHARP * far)
        at_corner = is_open.sum(axis=1)[which] > 1
        return cls(mask, rows, columns, near, abrupt, at_corner) if abrupt.any() else None


class Pieces:
    """Each attribute has one entry for each connected piece. Entry 0 is the rest of the image."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        _, labels, stats, _ = cv2.connectedComponentsWithStats(outline.mask)
        self.labels: np.ndarray = labels
        self.left, self.top, self.width, self.height, self.area = stats.astype(np.int64).T
        self._owners = self.labels[outline.rows, outline.columns]
        self.perimeter = np.maximum(self._total(None), 1)
        self.corners = self._total(outline.at_corner) / 2
        self.step = self._total(outline.steps) / self.perimeter
        self.abruptness = self._total(outline.abrupt) / self.perimeter

    def _total(self, values: np.ndarray | None) -> np.ndarray:
        return np.bincount(self._owners, values, len(self.area))

    @cached_property
    def contact(self) -> np.ndarray:
        """The length that lies along the image's edge, which `perimeter` leaves out."""
        edge = np.concatenate([self.labels[[0, -1]].ravel(), self.labels[:, [0, -1]].ravel()])
        return np.bincount(edge, minlength=len(self.area))

    @cached_property
    def stringy(self) -> np.ndarray:
        return self.perimeter**2 > STRINGY * self.area

    @cached_property
    def spanning(self) -> np.ndarray:
        """Whether the piece reaches over half of the image."""
        height, width = self.labels.shape
        return (2 * self.height > height) | (2 * self.width > width)

    def boxes(self, chosen: np.ndarray) -> np.ndarray:
        """N x (top, left, height, width)."""
        return np.column_stack([self.top, self.left, self.height, self.width])[1:][chosen[1:]]

    def paint(self, target: np.ndarray, chosen: np.ndarray) -> None:
        """Set `target` where the chosen pieces lie."""
        table = np.append(False, chosen[1:])
        for top in range(0, len(target) * table.any(), 256):
            target[top : top + 256] |= table[self.labels[top : top + 256]]
