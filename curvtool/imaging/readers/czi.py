"""Zeiss CZI, through Zeiss's own library, which puts a mosaic's tiles together."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from pylibCZIrw import czi

from curvtool.imaging.calibration import stated_size
from curvtool.imaging.readers.series import CHANNEL, Grid, Index, Series

_AXES = {"C": CHANNEL, "Z": "z", "T": "t"}


@contextmanager
def open_series(path: Path) -> Iterator[list[Series]]:
    with czi.open_czi(str(path)) as file:
        metadata = ElementTree.fromstring(file.raw_metadata)
        scenes = file.scenes_bounding_rectangle_no_pyramid or {
            None: file.total_bounding_rectangle_no_pyramid
        }
        yield [_series(file, metadata, scene, box) for scene, box in scenes.items()]


def _series(
    file: czi.CziReader, metadata: ElementTree.Element, scene: int | None, box: czi.Rectangle
) -> Series:
    ranges = file.total_bounding_box_no_pyramid
    sizes = {name: end - start for name, (start, end) in ranges.items() if name not in "XY"}
    grid = Grid([_AXES.get(name, "v") for name in sizes], list(sizes.values()))

    def read(index: Index) -> np.ndarray:
        plane = dict(zip(sizes, grid.locate(index), strict=True))
        return np.ascontiguousarray(file.read(box, plane, scene)[..., ::-1])  # Colour is BGR.

    channels = metadata.findall("Metadata/Information/Image/Dimensions/Channels/Channel")
    width, height = (
        1e6 * float(metadata.findtext(f"Metadata/Scaling/Items/Distance[@Id='{axis}']/Value") or 0)
        for axis in "XY"
    )
    names = [channel.get("Name", "") for channel in channels]
    return Series((box.h, box.w), read, grid.axes, names, stated_size(width, height, "um"))
