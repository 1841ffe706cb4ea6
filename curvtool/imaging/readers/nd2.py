"""Nikon ND2."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nd2
import numpy as np

from curvtool.imaging.calibration import PixelSize, stated_size
from curvtool.imaging.readers.series import CHANNEL, Grid, Index, Series, WithoutDescriptor

_AXES = {"Z": "z", "T": "t", "P": "s"}


class _Unmapped(WithoutDescriptor, io.BufferedReader):
    """Or nd2 maps the file, and every frame that was read stays in the process's memory."""


@contextmanager
def open_series(path: Path) -> Iterator[list[Series]]:
    with _Unmapped(io.FileIO(path)) as stream, nd2.ND2File(stream) as file:
        loops = {name: size for name, size in file.sizes.items() if name not in "CYXS"}
        shape = (file.sizes.get("Y", 1), file.sizes.get("X", 1))
        channels = file.attributes.channelCount or 1
        grid = Grid(
            [*(_AXES.get(name, "v") for name in loops), CHANNEL], [*loops.values(), channels]
        )

        def read(index: Index) -> np.ndarray:
            *place, channel = grid.locate(index)
            frame = file.read_frame(np.ravel_multi_index(place, [*loops.values()]) if place else 0)
            samples = frame.reshape(channels, *shape, -1)[channel]
            return np.ascontiguousarray(samples[..., 2::-1])  # Colour is BGR.

        described = file.metadata.channels or []
        names = [one.channel.name for one in described]
        size = _pixel_size(described[0].volume) if described else None
        yield [Series(shape, read, grid.axes, names, size)]


def _pixel_size(volume: nd2.structures.Volume) -> PixelSize | None:
    """Without a calibration the library still gives 1 um."""
    width, height, _ = volume.axesCalibration
    return stated_size(width, height, "um") if all(volume.axesCalibrated[:2]) else None
