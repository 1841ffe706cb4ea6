"""The one reading function: any file or array as a stream of two-dimensional planes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.readers import open_series, reading
from curvtool.imaging.readers.series import CHANNEL, Series, check_size
from curvtool.imaging.selection import (
    DEFAULT,
    RGB,
    Pick,
    Selection,
    describe,
    find_channel,
    pick_planes,
)
from curvtool.utils.files import PathLike

Source = PathLike | np.ndarray


@dataclass(frozen=True, eq=False)
class Plane:
    """Height x width x (1 or 3) pixels in the file's own type, which may hold NaN.

    `label` tells a file's planes apart, as in "z003" or "t007_z002"; that of a lone plane is "".
    `pixel_size` is None unless the file is calibrated.
    """

    pixels: np.ndarray
    label: str = ""
    pixel_size: PixelSize | None = None


@dataclass(frozen=True)
class PlaneInfo:
    """What a file's header tells of a `Plane`. `shape` is its height and width."""

    label: str
    shape: tuple[int, int]
    pixel_size: PixelSize | None


def source_name(source: Source) -> str:
    return "the array" if isinstance(source, np.ndarray) else str(source)


def list_planes(source: Source, selection: Selection = DEFAULT) -> list[PlaneInfo]:
    """What `read_planes` will give, from the file's header alone."""
    with _open(source, selection) as picks:
        return [PlaneInfo(pick.label, pick.series.shape, pick.series.pixel_size) for pick in picks]


def read_planes(source: Source, selection: Selection = DEFAULT) -> Iterator[Plane]:
    """The selected planes of a file or array. Each is decoded only when it is asked for."""
    with _open(source, selection) as picks:
        for pick in picks:
            yield _plane(source_name(source), pick, selection)


def read_plane(source: Source, selection: Selection = DEFAULT, label: str = "") -> Plane:
    """As `read_planes`, where the selection must come to one plane, or `label` must name one."""
    with _open(source, selection) as picks:
        if label and not (picks := [pick for pick in picks if pick.label == label]):
            raise InputError(f"{source_name(source)}: has no plane {label}")
        if len(picks) > 1:
            raise InputError(
                f"{source_name(source)}: gives {len(picks)} planes ({picks[0].label} to "
                f"{picks[-1].label}) where one is needed; save that one as its own image, or "
                "project a single stack with --stack max, min or mean"
            )
        return _plane(source_name(source), picks[0], selection)


def decode(source: Source) -> np.ndarray:
    """The lone plane of a mask or a trace, with its alpha: height x width x (1 to 4)."""
    name = source_name(source)
    with _series(source) as series:
        if held := describe(series):
            raise InputError(f"{name}: holds {held}; save each mask or trace as its own image")
        return _combine(name, pick_planes(name, series, DEFAULT)[0], DEFAULT)


@contextmanager
def _series(source: Source) -> Iterator[list[Series]]:
    if isinstance(source, np.ndarray):
        pixels = _with_channels(source, source_name(source))
        yield [Series(pixels.shape[:2], lambda _: pixels)]
    else:
        with open_series(Path(source)) as series:
            yield series


@contextmanager
def _open(source: Source, selection: Selection) -> Iterator[list[Pick]]:
    with _series(source) as series:
        yield pick_planes(source_name(source), series, selection)


def _plane(name: str, pick: Pick, selection: Selection) -> Plane:
    pixels = _without_alpha(_combine(name, pick, selection))
    is_grey = all(np.array_equal(pixels[..., 0], pixels[..., c]) for c in range(1, pixels.shape[2]))
    return Plane(pixels[..., :1] if is_grey else pixels, pick.label, pick.series.pixel_size)


def _without_alpha(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.shape[2] in (1, 3) else pixels[..., :-1]


def _combine(name: str, pick: Pick, selection: Selection) -> np.ndarray:
    planes = _decode_each(name, pick, selection.channel)
    if len(pick.indices) == 1:
        return next(planes)
    with reading(name):
        return _project(map(_without_alpha, planes), selection.stack)


def _decode_each(name: str, pick: Pick, channel: int | str | None) -> Iterator[np.ndarray]:
    for index in pick.indices:
        with reading(name):
            pixels = _with_channels(pick.series.read(index), name)
            if pixels.shape[:2] != pick.series.shape:
                raise ValueError("its pixels have another size than its header says")
        if channel is not None and pick.series.axes.get(CHANNEL, 1) == 1:
            colours = RGB if pixels.shape[2] >= 3 else pick.series.channel_names[:1] or [""]
            names = [*colours, "alpha"][: pixels.shape[2]]
            pixels = np.ascontiguousarray(pixels[..., find_channel(name, channel, names), None])
        yield pixels


def _project(planes: Iterator[np.ndarray], stack: str | None) -> np.ndarray:
    """One plane at a time. A pixel is NaN only where no plane has a finite value."""
    combine = {"max": np.fmax, "min": np.fmin}.get(stack or "", np.add)
    result: np.ndarray | None = None
    count: np.ndarray | int = 0
    for plane in planes:
        finite = np.isfinite(plane) if plane.dtype.kind == "f" else True
        if not np.all(finite):
            plane = np.where(finite, plane, 0 if stack == "mean" else np.nan)
        count = count + finite
        first = plane.astype(np.float64) if result is None and stack == "mean" else plane
        result = first if result is None else combine(result, plane)
    assert result is not None
    with np.errstate(invalid="ignore"):
        return (result / count).astype(np.float32) if stack == "mean" else result


def _with_channels(array: np.ndarray, name: str) -> np.ndarray:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or pixels.size == 0:
        raise InputError(f"{name}: shape {array.shape} is not height x width (x 1 to 4 channels)")
    check_size(name, *pixels.shape[:2])
    if pixels.dtype.kind not in "buif":
        raise InputError(f"{name}: holds {pixels.dtype}, not numbers")
    # OpenCV and torch take only this machine's byte order.
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
