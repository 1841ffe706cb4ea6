"""Where one more stroke would teach a model most."""

import cv2
import numpy as np

from curvtool.imaging.geometry import dilate
from curvtool.strokes.likeness import Candidates

SIDE = 41


def most_doubtful(found: Candidates, marked: np.ndarray) -> tuple[int, int, float]:
    """The row and column of the longest stretch that the model is unsure of, and its length."""
    unsure = 4 * found.crest * (1 - found.crest) * (found.lines & ~dilate(marked, SIDE / 4))
    length = cv2.boxFilter(unsure**2, -1, (SIDE, SIDE), normalize=False, borderType=0)
    row, column = np.unravel_index(np.argmax(length * (unsure > 0.5)), length.shape)
    return int(row), int(column), float(length[row, column] * (unsure[row, column] > 0.5))
