import cv2
import numpy as np
import pytest

from curvtool.imaging.geometry import blur
from curvtool.imaging.images import write_image


@pytest.fixture
def waves():
    """The points of three wavy curves that cross a 120 x 160 image."""
    columns = np.arange(160)
    return [np.column_stack([row + 9 * np.sin(columns / 14), columns]) for row in (22, 60, 98)]


@pytest.fixture
def image(waves, tmp_path):
    """The curves, dark on grey, as `a.png`."""
    lines = np.zeros((120, 160), np.float32)
    cv2.polylines(lines, [np.rint(wave[:, ::-1]).astype(np.int32) for wave in waves], False, 1, 2)
    noise = np.random.default_rng(0).normal(0, 0.02, lines.shape)
    write_image(tmp_path / "a.png", 0.65 - 0.4 * blur(lines, 0.8) + noise)
    return tmp_path / "a.png"
