"""What every reader makes of a file, and the limits that hold for all of them."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.utils.files import PathLike

MAX_PIXELS = 120_000_000
MAX_PLANES = 100_000
MAX_CHANNELS = 64
PIXEL_LIMIT = f"the limit of {MAX_PIXELS // 10**6} million pixels"
# The axes that a series may have besides its rows and columns, in the order of a plane's label.
AXES = {"s": "scene", "m": "tile", "v": "view", "t": "frame", "z": "slice", "p": "page"}
CHANNEL = "c"

Index = Mapping[str, int]


@dataclass(frozen=True)
class Series:
    """Planes of one size and calibration, known from the file's header. Most files hold one.

    `read` decodes the plane at an index along each of `axes`, which are `CHANNEL` and keys of
    `AXES`. It gives height x width (x grey or RGB, perhaps with alpha) in the file's own type.
    """

    shape: tuple[int, int]
    read: Callable[[Index], np.ndarray]
    axes: Mapping[str, int] = field(default_factory=dict)
    channel_names: Sequence[str] = ()
    pixel_size: PixelSize | None = None


class Grid:
    """A file's own dimensions, each given as one of our axes. Those that share one are merged."""

    def __init__(self, axes: Sequence[str], sizes: Sequence[int]) -> None:
        self._dimensions = list(zip(axes, sizes, strict=True))
        self.axes = {axis: math.prod(n for a, n in self._dimensions if a == axis) for axis in axes}

    def locate(self, index: Index) -> list[int]:
        """The place along each of the file's dimensions."""
        rest, place = dict(index), []
        for axis, size in reversed(self._dimensions):
            rest[axis], number = divmod(rest[axis], size)
            place.append(number)
        return place[::-1]


class WithoutDescriptor:
    """Mixed into a file's class, so that a library can do nothing but read it."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")


def check_size(name: PathLike, height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(f"{name}: {width}x{height} is above {PIXEL_LIMIT}")


def check_planes(name: PathLike, planes: int) -> None:
    if planes > MAX_PLANES:
        raise InputError(
            f"{name}: is above the limit of {MAX_PLANES:,} planes (slices x frames x channels); "
            "save it in parts"
        )


def check_limits(name: PathLike, series: Sequence[Series]) -> None:
    if not series or not all(all((*one.shape, *one.axes.values())) for one in series):
        raise InputError(f"{name}: holds no pixels")
    for one in series:
        check_size(name, *one.shape)
        if (channels := one.axes.get(CHANNEL, 1)) > MAX_CHANNELS:
            raise InputError(f"{name}: has {channels} channels, above the limit of {MAX_CHANNELS}")
    check_planes(name, sum(math.prod(one.axes.values()) for one in series))


def oriented(series: Series, orientation: object) -> Series:
    """Turned by EXIF's orientation. Viewers pass over values outside 1 to 8, as cameras write."""
    if not isinstance(orientation, int) or not 2 <= orientation <= 8:
        return series
    is_turned, flips = orientation >= 5, [(), (1,), (0, 1), (0,)][(orientation - 1) % 4]

    def read(index: Index) -> np.ndarray:
        pixels = series.read(index)
        return np.ascontiguousarray(np.flip(pixels.swapaxes(0, 1) if is_turned else pixels, flips))

    shape, size = series.shape, series.pixel_size
    if is_turned:
        shape, size = (shape[1], shape[0]), size and PixelSize(size.height, size.width, size.unit)
    return Series(shape, read, series.axes, series.channel_names, size)
