"""Everyday formats: PNG, JPEG, JPEG 2000, GIF, BMP, WebP and PPM."""

import gzip
import math
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from curvtool.errors import InputError
from curvtool.imaging.calibration import resolution_size
from curvtool.imaging.readers.colours import is_display_table
from curvtool.imaging.readers.series import PIXEL_LIMIT, Index, Series, WithoutDescriptor, oriented

# Left to itself Pillow tries every reader, whatever the suffix, and one of them runs Ghostscript.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "PPM", "WEBP", "JPEG2000")


class _Unpacked(WithoutDescriptor, gzip.GzipFile):
    """Or Pillow takes the packed file's length for that of its content, and stops reading there."""


@contextmanager
def open_series(path: Path) -> Iterator[list[Series]]:
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("rb"))
        is_packed = file.peek(2).startswith(b"\x1f\x8b")
        if is_packed:
            file = stack.enter_context(_Unpacked(fileobj=file))
        image = stack.enter_context(_open(file, path, ("PPM",) if is_packed else FORMATS))
        # The further frames of a camera's JPEG are previews.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)

        def read(index: Index) -> np.ndarray:
            if frames == 1:
                return _decode(image, file)
            image.seek(index["t"])
            return _decode_frame(image)

        x, y = image.info.get("dpi", (0, 0))
        size = resolution_size(float(x), float(y), "inch")
        series = Series((image.height, image.width), read, {"t": frames}, pixel_size=size)
        # PNG's own `getexif` decodes the pixels to look behind them, where viewers do not.
        yield [oriented(series, Image.Image.getexif(image).get(ExifTags.Base.Orientation))]


def _open(file: Any, path: Path, formats: tuple[str, ...]) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(file, formats=formats)
    except Image.DecompressionBombError as error:  # Pillow's own limit, which is above ours.
        raise InputError(f"{path}: is above {PIXEL_LIMIT}") from error
    except UnidentifiedImageError as error:
        known = "PNG, JPEG, TIFF, GIF, BMP, WebP, PPM, DICOM, CZI, ND2 or LIF"
        raise InputError(f"{path}: cannot be read as an image (it is no {known})") from error


def _decode(image: Any, file: Any) -> np.ndarray:
    tile: Any = image.tile[0] if image.tile else None
    # Pillow cuts colour of more than 8 bits to 8, and unpacks such a PPM in a Python loop.
    if image.format == "PPM" and tile.codec_name == "ppm" and tile.args[-1] > 255:
        file.seek(tile.offset)
        shape = (image.height, image.width, len(image.getbands()))
        return np.frombuffer(file.read(2 * math.prod(shape)), ">u2").reshape(shape)
    if image.format == "PNG" and ";16" in str(tile.args):
        file.seek(0)
        return imagecodecs.png_decode(file.read())
    if image.format == "JPEG2000":
        file.seek(0)
        return imagecodecs.jpeg2k_decode(file.read())
    return _decode_frame(image)


def _decode_frame(image: Image.Image) -> np.ndarray:
    # GIF stores every picture with a table, so there even a smooth one may be a sorted palette.
    if image.mode == "P" and image.format != "GIF" and not image.has_transparency_data:
        table = np.reshape(image.getpalette() or [], (-1, 3)) / 255
        if is_display_table(table):
            return np.asarray(image)
    if image.mode in ("P", "PA", "CMYK", "YCbCr"):
        return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    pixels = np.asarray(image)
    # Pillow's True is the byte 255, on which compiled code goes wrong.
    return pixels.view(np.uint8) > 0 if pixels.dtype == bool else pixels
