"""A stack whose every plane differs, and the check that a file gives it back."""

import numpy as np

from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.planes import list_planes, read_planes
from curvtool.imaging.selection import Selection

STACK = np.random.default_rng(0).integers(0, 4096, (4, 3, 2, 9, 13), "u2")  # t, z, c, y, x
NAMES = ["DAPI", "CD31"]
OBLONG = PixelSize(2, 6, "um")


def planes(path, channel=None, stack=None):
    """By label. On the way, the header must tell the same as the pixels."""
    selection = Selection(channel, stack)
    read = list(read_planes(path, selection))
    told = [(info.label, info.shape, info.pixel_size) for info in list_planes(path, selection)]
    assert told == [(plane.label, plane.pixels.shape[:2], plane.pixel_size) for plane in read]
    return {plane.label: plane.pixels.squeeze() for plane in read}


def assert_holds_the_stack(path, name="cd31", size=OBLONG):
    each = {f"t{t + 1:03}_z{z + 1:03}": STACK[t, z, 1] for t in range(4) for z in range(3)}
    np.testing.assert_equal(planes(path, name, "each"), each)
    assert list(planes(path, 2, "each")) == list(each)
    projected = {f"t{t + 1:03}": STACK[t, :, 0].max(axis=0) for t in range(4)}
    np.testing.assert_equal(planes(path, 1, "max"), projected)
    assert list_planes(path, Selection(1, "max"))[0].pixel_size == size
