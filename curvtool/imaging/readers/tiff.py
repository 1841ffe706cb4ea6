"""TIFF and BigTIFF: plain pages, and the axes that ImageJ, OME and microscopes describe."""

import logging
import math
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from curvtool.errors import InputError
from curvtool.imaging.readers.colours import cmyk_to_rgb, is_display_table
from curvtool.imaging.readers.series import (
    CHANNEL,
    MAX_PLANES,
    Grid,
    Index,
    Series,
    check_planes,
    check_size,
    oriented,
)
from curvtool.imaging.readers.tiff_metadata import Metadata
from curvtool.imaging.selection import RGB

# tifffile's letters for axes. Any other is a view, such as an angle or a phase.
_AXES = {"C": CHANNEL, "E": CHANNEL, "Z": "z", "T": "t", "I": "p", "Q": "p", "M": "m", "R": "s"}
_COLOUR_SAMPLES = {PHOTOMETRIC.RGB: 3, PHOTOMETRIC.YCBCR: 3, PHOTOMETRIC.SEPARATED: 4}
_SLIDE_EXTRAS = ("thumbnail", "label", "macro", "overview")

# What matters among its complaints is raised below, in one line.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


@contextmanager
def open_series(path: Path) -> Iterator[list[Series]]:
    with TiffFile(path) as tiff:
        _check_pages(path, tiff)
        metadata = Metadata(tiff)
        if not tiff.pages.is_multipage:
            # Or each of a data set's thousand files would open all the others.
            tiff.is_ome = tiff.is_mmstack = False
        stacks = _stacks(tiff)
        if (tiff.imagej_metadata or {}).get("images", 1) > 1 and tiff.series[0].kind == "generic":
            raise ValueError("it holds fewer slices than its header says")
        found = (_series(path, tiff, *stack, metadata) for stack in stacks)
        yield [series for series in found if series]


def _check_pages(path: Path, tiff: TiffFile) -> None:
    """Before tifffile parses every page, and since it reads a file that was cut short in part."""
    with suppress(IndexError):
        tiff.pages[MAX_PLANES]
        check_planes(path, MAX_PLANES + 1)
    if tiff.pages.is_multipage or tiff.is_shaped or tiff.is_imagej or tiff.is_ome:
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        link = tiff.filehandle.read(tiff.tiff.offsetsize)
        if struct.unpack(tiff.tiff.offsetformat, link)[0]:
            raise ValueError(f"it is cut short after page {len(tiff.pages)}")


def _stacks(tiff: TiffFile) -> list[tuple[TiffPageSeries, int]]:
    """The series that are images in their own right, each with its number among tifffile's."""
    found = []
    for number, series in enumerate(tiff.series):
        if series.kind in ("svs", "qpi", "ndpi", "bif") and series.name.lower() in _SLIDE_EXTRAS:
            continue
        # In a plain file tifffile takes any page of half the size for a level of a pyramid.
        for level in series.levels if series.kind == "generic" else [series]:
            if not (level.keyframe.is_reduced or level.keyframe.is_mask):
                found.append((level, number))
    kinds = {(series.shape, series.dtype) for series, _ in found}
    are_pages = all(s.kind != "ome" and s.size == s.keyframe.size for s, _ in found)
    if len(found) > 1 and len(kinds) == 1 and are_pages:  # A stack that was written page by page.
        first, pages = found[0][0], [series.keyframe for series, _ in found]
        return [(TiffPageSeries(pages, (len(pages), *first.shape), axes="I" + first.axes), 0)]
    return found or [(tiff.series[0], 0)]


def _series(
    path: Path, tiff: TiffFile, stack: TiffPageSeries, number: int, metadata: Metadata
) -> Series | None:
    page = stack.keyframe
    _check_layout(path, page)
    check_planes(path, stack.size // max(page.size, 1))
    letters, numbers = _page_numbers(tiff, stack)
    if not numbers.size:
        return None
    channels = _sample_channels(page)
    axes = [_AXES.get(letter, "v") for letter in letters]
    grid = Grid([*axes, CHANNEL], [*numbers.shape, channels])

    def read(index: Index) -> np.ndarray:
        *place, sample = grid.locate(index)
        samples = _samples(tiff, stack, int(numbers[tuple(place)]))
        if channels > 1:
            return np.ascontiguousarray(samples[..., sample])
        return _picture(samples, page, tiff)

    names = metadata.channel_names(number, stack)
    if channels > 3 and page.photometric == PHOTOMETRIC.RGB:
        names = names or [*RGB, *[""] * (channels - 3)]
    shape = (page.imagelength, page.imagewidth)
    series = Series(shape, read, grid.axes, names, metadata.pixel_size(number, page))
    return oriented(series, page.tags.valueof("Orientation"))


def _check_layout(path: Path, page: TiffPage) -> None:
    check_size(f"{path}, in tiles", page.tilelength * page.tiledepth, page.tilewidth)
    if page.imagedepth > 1:
        raise InputError(f"{path}: holds a volume in one page; save it as a stack of pages")
    is_jpeg = page.compression == tifffile.COMPRESSION.JPEG  # Whose decoder gives RGB.
    if page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB) or (
        page.photometric == PHOTOMETRIC.YCBCR and not is_jpeg
    ):
        raise InputError(f"{path}: is Lab or YCbCr; save it as RGB or grey")


def _page_numbers(tiff: TiffFile, stack: TiffPageSeries) -> tuple[Sequence[str], np.ndarray]:
    """The axes that run across pages, and along them the number of each page in the series."""
    count = stack.size // max(stack.keyframe.size, 1)
    rank = next(n for n in range(stack.ndim + 1) if math.prod(stack.shape[:n]) == count)
    numbers = np.arange(count).reshape(stack.shape[:rank])
    if stack.kind in ("ome", "mmstack", "ndtiff"):
        # These describe a whole experiment, with its other files and the frames that were never
        # taken. A file stands for its own planes, so that a folder gives each plane once.
        held = np.reshape([p is not None and p.parent is tiff for p in stack], numbers.shape)
        if not held.all():
            numbers = np.where(held, numbers, -1)[np.ix_(*map(np.unique, np.nonzero(held)))]
    return stack.axes[:rank], numbers


def _sample_channels(page: TiffPage) -> int:
    """How many channels a page's samples are. Colours, with or without alpha, make one picture."""
    extra = page.samplesperpixel - _COLOUR_SAMPLES.get(PHOTOMETRIC(page.photometric), 1)
    # OpenCV writes alpha without a tag.
    is_alpha = all(page.extrasamples) and (page.extrasamples or page.samplesperpixel == 4)
    return 1 if extra <= 0 or (extra == 1 and is_alpha) else page.samplesperpixel


def _samples(tiff: TiffFile, stack: TiffPageSeries, number: int) -> np.ndarray:
    """Height x width x samples."""
    first = stack.keyframe
    if number < 0:
        raise ValueError("a plane that its header lists is missing")
    if stack.is_truncated:  # Above 4 GB, ImageJ describes only the first page.
        start = first.dataoffsets[0] + number * first.nbytes
        pixels = tiff.filehandle.read_array(tiff.byteorder + stack.dtype.char, first.size, start)
    else:
        page = stack[number]
        assert page is not None
        pixels, first = page.asarray(), page.keyframe or first
    planar, _, height, width, _ = first.shaped
    return np.moveaxis(pixels.reshape(planar, height, width, -1), 0, 2).reshape(height, width, -1)


def _picture(samples: np.ndarray, page: TiffPage, tiff: TiffFile) -> np.ndarray:
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return cmyk_to_rgb(samples)
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        table = page.colormap.T
        if not is_display_table(table / max(table.max(), 1)):
            return table[samples[..., 0].astype(np.uint16)]
    if page.photometric == PHOTOMETRIC.MINISWHITE and samples.dtype.kind == "u":
        grey = samples[..., :1]
        # ImageJ means an inverting display table by this tag, and tifffile puts it on masks.
        is_mask = not tiff.pages.is_multipage and not ((grey > 0) & (grey < grey.max())).any()
        if not (tiff.is_imagej or is_mask):
            return (2**page.bitspersample - 1 - grey).astype(grey.dtype)
    return samples
