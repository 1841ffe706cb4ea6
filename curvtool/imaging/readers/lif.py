"""Leica LIF, which holds a whole project: each of its images is a scene."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import liffile
import numpy as np

from curvtool.imaging.calibration import PixelSize, stated_size
from curvtool.imaging.readers.series import CHANNEL, Grid, Index, Series

_WAVELENGTHS = ("\N{GREEK SMALL LETTER LAMDA}", "\N{GREEK CAPITAL LETTER LAMDA}")
_AXES = {"Z": "z", "T": "t", "M": "m", **dict.fromkeys(("C", *_WAVELENGTHS), CHANNEL)}


@contextmanager
def open_series(path: Path) -> Iterator[list[Series]]:
    with path.open("rb") as stream, liffile.LifFile(stream) as file:
        series, read_whole = [], lru_cache(1)(liffile.LifImage.asarray)
        for image in file.images:
            if isinstance(image, liffile.LifImage) and {"X", "Y"} <= set(image.sizes):
                series.append(_series(image, read_whole))
            else:
                message = f"{path}: {image.path} is left out; it is no picture of x by y pixels"
                warnings.warn(message, stacklevel=1)
        yield series


def _series(image: liffile.LifImage, read_whole: Callable[..., np.ndarray]) -> Series:
    sizes = {name: size for name, size in image.sizes.items() if name not in ("Y", "X", "S")}
    grid = Grid([_AXES.get(name, "v") for name in sizes], list(sizes.values()))

    def read(index: Index) -> np.ndarray:
        place = grid.locate(index)
        # Such rows of colour are padded, which liffile heeds only when it reads a whole image.
        if "S" in image.sizes and image.sizes["X"] % 4:
            return read_whole(image)[tuple(place)]
        return image.frame(out=None, **dict(zip(sizes, place, strict=True)))

    # Leica names a channel by the colour in which it is shown.
    names = [one.get("LUTName", "") for one in image.xml_element.iterfind(_described("Channel"))]
    return Series((image.sizes["Y"], image.sizes["X"]), read, grid.axes, names, _pixel_size(image))


def _described(kind: str) -> str:
    return f"Data/Image/ImageDescription/{kind}s/{kind}Description"


def _pixel_size(image: liffile.LifImage) -> PixelSize | None:
    """A length runs from the first pixel's centre to the last one's."""
    sides = []
    for number, name in enumerate("XY", 1):
        axis = image.xml_element.find(f"{_described('Dimension')}[@DimID='{number}']")
        if axis is None or axis.get("Unit") != "m":
            return None
        sides.append(1e6 * abs(float(axis.get("Length", 0))) / (image.sizes[name] - 1))
    return stated_size(sides[0], sides[1], "um")
