"""The one image reader and writer: what decoded pixels mean, as images and as masks."""

import gzip
import io
import math
import warnings
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from PIL import ExifTags, Image, UnidentifiedImageError

from curvtool.errors import InputError
from curvtool.imaging.levels import to_float, value_range
from curvtool.utils.files import PathLike, atomic

MAX_PIXELS = 120_000_000
MAX_LABEL = 31
COUNTED_PAGES = 100
TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (
    *TIFF_SUFFIXES,
    *(".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".ppm", ".pgm", ".pbm"),
    *(".ppm.gz", ".pgm.gz"),
)
# Left to itself Pillow tries every reader, whatever the suffix, and one of them runs Ghostscript.
PILLOW_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "PPM", "WEBP")
ORIENTATION = ExifTags.Base.Orientation
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class _Unpacked(gzip.GzipFile):
    def fileno(self) -> int:
        # Or Pillow takes the packed file's length for that of its content, and stops reading there.
        raise io.UnsupportedOperation("fileno")


def decode(path: PathLike) -> np.ndarray:
    """The pixels as a viewer shows them: height x width x (1 to 4), in the file's own type."""
    path = Path(path)
    if not path.is_file():
        cause = "is a folder, not an image" if path.is_dir() else "no such file"
        raise InputError(f"{path}: {cause}")
    try:
        with path.open("rb") as file:
            start = file.read(2)  # Not the suffix, which may be wrong.
            file.seek(0)
            if start in (b"II", b"MM"):
                pixels, orientation = _decode_tiff(file, path)
            elif start == b"\x1f\x8b":
                with _Unpacked(fileobj=file) as unpacked:
                    pixels, orientation = _decode_other(unpacked, path, ("PPM",))
            else:
                pixels, orientation = _decode_other(file, path, PILLOW_FORMATS)
    except InputError:
        raise
    except Image.DecompressionBombError as error:  # Pillow's own limit, which is above ours.
        raise InputError(f"{path}: is above the limit of {_limit()}") from error
    except UnidentifiedImageError as error:
        known = "PNG, JPEG, TIFF, GIF, BMP, WebP or PPM"
        raise InputError(f"{path}: cannot be read as an image (it is no {known})") from error
    except Exception as error:  # decoders raise many unrelated types on damaged files
        raise InputError(f"{path}: cannot be read as an image ({error})") from error
    return _upright(_with_channels(pixels, str(path)), orientation)


def _limit() -> str:
    return f"{MAX_PIXELS // 10**6} million pixels"


def check_size(name: PathLike, height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(f"{name}: {width}x{height} is above the limit of {_limit()}")


def _check_pages(path: Path, pages: int) -> None:
    if pages > 1:
        count = f"{COUNTED_PAGES} or more" if pages >= COUNTED_PAGES else pages
        raise InputError(f"{path}: is a stack of {count} pages; save each as its own image")


def _upright(pixels: np.ndarray, orientation: object) -> np.ndarray:
    """By EXIF's orientation. Viewers pass over values outside 1 to 8, which cameras do write."""
    if not isinstance(orientation, int) or not 2 <= orientation <= 8:
        return pixels
    turned = pixels.swapaxes(0, 1) if orientation >= 5 else pixels
    return np.ascontiguousarray(np.flip(turned, [(), (1,), (0, 1), (0,)][(orientation - 1) % 4]))


def _decode_tiff(file: BinaryIO, path: Path) -> tuple[np.ndarray, object]:
    kinds = tifffile.PHOTOMETRIC
    with tifffile.TiffFile(file) as tiff:
        whole = (page for other in tiff.pages if not (page := other.aspage()).is_reduced)
        pages = list(islice(whole, COUNTED_PAGES)) or [tiff.pages.first]
        page = pages[0]
        # ImageJ describes only the first page of a large stack.
        planes = (tiff.imagej_metadata or {}).get("images", 1)
        _check_pages(path, max(len(pages), page.imagedepth, planes))
        check_size(path, page.imagelength, page.imagewidth)
        check_size(f"{path}, in tiles", page.tilelength * page.tiledepth, page.tilewidth)
        if page.samplesperpixel > 4:
            raise InputError(f"{path}: has {page.samplesperpixel} channels; save it as RGB or grey")
        is_jpeg = page.compression == tifffile.COMPRESSION.JPEG  # Whose decoder gives RGB.
        if page.photometric in (kinds.SEPARATED, kinds.CIELAB, kinds.ICCLAB, kinds.ITULAB) or (
            page.photometric == kinds.YCBCR and not is_jpeg
        ):
            raise InputError(f"{path}: is CMYK, Lab or YCbCr; save it as RGB or grey")
        pixels = page.asarray()
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        if page.photometric == kinds.PALETTE and page.colormap is not None:
            pixels = page.colormap.T[pixels.astype(np.uint16)]
        elif page.photometric == kinds.MINISWHITE and pixels.dtype.kind in "bu":  # noqa: SIM102
            # Fiji and tifffile tag their masks so, yet mean the high value as foreground.
            if ((pixels > 0) & (pixels < pixels.max())).any():
                pixels = (2**page.bitspersample - 1 - pixels).astype(pixels.dtype)
        return pixels, page.tags.valueof("Orientation")


def _decode_other(file: Any, path: Path, formats: tuple[str, ...]) -> tuple[np.ndarray, object]:
    quiet = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
    with quiet, Image.open(file, formats=formats) as image:
        check_size(path, image.height, image.width)
        # The further frames of a camera's JPEG are previews.
        _check_pages(path, 1 if image.format == "MPO" else getattr(image, "n_frames", 1))
        tile: Any = image.tile[0] if image.tile else None
        # Pillow cuts colour of more than 8 bits to 8, and unpacks such a PPM in a Python loop.
        if image.format == "PPM" and tile.codec_name == "ppm" and tile.args[-1] > 255:
            file.seek(tile.offset)
            shape = (image.height, image.width, len(image.getbands()))
            return np.frombuffer(file.read(2 * math.prod(shape)), ">u2").reshape(shape), None
        if image.format == "PNG" and ";16" in str(tile.args):
            # Without any, Pillow would decode the pixels to look for EXIF behind them.
            orientation = image.getexif().get(ORIENTATION) if "exif" in image.info else None
            file.seek(0)
            return imagecodecs.png_decode(file.read()), orientation
        orientation = image.getexif().get(ORIENTATION)
        if image.mode in ("P", "PA", "CMYK", "YCbCr"):
            mode = "RGBA" if image.has_transparency_data else "RGB"
            return np.asarray(image.convert(mode)), orientation
        pixels = np.asarray(image)
        # Pillow's True is the byte 255, on which compiled code goes wrong.
        return pixels.view(np.uint8) > 0 if pixels.dtype == bool else pixels, orientation


def _with_channels(array: np.ndarray, name: str) -> np.ndarray:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or pixels.size == 0:
        raise InputError(f"{name}: shape {array.shape} is not height x width (x 1 to 4 channels)")
    check_size(name, *pixels.shape[:2])
    if pixels.dtype.kind not in "buif":
        raise InputError(f"{name}: holds {pixels.dtype}, not numbers")
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError(f"{name}: holds NaN or infinite values")
    # OpenCV and torch take only this machine's byte order.
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def source_name(source: PathLike | np.ndarray) -> str:
    return "the array" if isinstance(source, np.ndarray) else str(source)


def split_alpha(source: PathLike | np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The colour channels of a file or array, and its alpha if any pixel's differs."""
    is_array = isinstance(source, np.ndarray)
    pixels = _with_channels(source, "the array") if is_array else decode(source)  # type: ignore[arg-type]
    if pixels.shape[2] in (1, 3):
        return pixels, None
    alpha = pixels[..., -1]
    return pixels[..., :-1], alpha if alpha.min() < alpha.max() else None


def read_pixels(source: PathLike | np.ndarray) -> np.ndarray:
    """Grey or RGB pixels in their own type, which is a quarter of an image's memory at 8 bits."""
    pixels, _ = split_alpha(source)
    is_grey = all(np.array_equal(pixels[..., 0], pixels[..., c]) for c in range(1, pixels.shape[2]))
    return pixels[..., :1] if is_grey else pixels


def read_image(source: PathLike | np.ndarray, channels: int | None = None) -> np.ndarray:
    """A file or array as an image, with its own number of channels unless one is given."""
    image = to_float(read_pixels(source))
    return image if channels is None else to_channels(image, channels)


def to_channels(image: np.ndarray, channels: int) -> np.ndarray:
    if image.shape[2] == channels:
        return image
    return (image @ LUMA)[..., None] if channels == 1 else image.repeat(3, axis=2)


def brightest(pixels: np.ndarray) -> np.ndarray:
    """Each pixel's largest channel. Pairwise, which is ten times as fast as `max(axis=2)`."""
    return reduce(np.maximum, np.moveaxis(pixels, 2, 0))


def sample_grid(array: np.ndarray) -> np.ndarray:
    """About 256 x 256 evenly spaced pixels, for statistics whose cost must not grow."""
    return array[:: -(-array.shape[0] // 256), :: -(-array.shape[1] // 256)]


def is_photograph(pixels: np.ndarray) -> bool:
    """Whether the pixels are continuous tones, and not marks on a plain ground."""
    sample = np.atleast_3d(sample_grid(pixels)).mean(axis=2)
    levels, counts = np.unique(sample, return_counts=True)
    if len(levels) <= 16:
        return False
    # JPEG and smoothing leave a mask's pixels near its two extremes, and many exactly on one.
    margin = 0.15 * (levels[-1] - levels[0])
    extreme = (sample < levels[0] + margin) | (sample > levels[-1] - margin)
    return bool(extreme.mean() < 0.55 or counts.max() < 0.15 * sample.size)


def read_mask(source: PathLike | np.ndarray) -> np.ndarray:
    """Foreground is what is brighter than half the range, or opaque on a transparent layer.

    In a label image, which holds small integers, it is every label above the lowest.
    """
    pixels, alpha = split_alpha(source)
    if alpha is not None and (opaque := alpha == alpha.max()).mean() > 0.5:
        shown = brightest(pixels)[opaque]
        if shown.min() < shown.max():  # A canvas with holes, such as the corners of a rotation.
            pixels, alpha = np.where(opaque[..., None], pixels, shown.min()), None
    values = brightest(pixels) if alpha is None else alpha
    if values.min() == values.max() and pixels.shape[2] == 3:
        colour = brightest(values[..., None] != pixels)  # such as red on white
        if colour.any():
            return colour
    low, high = float(values.min()), float(values.max())
    if low == high:
        return np.full(values.shape, high == 1 or high > value_range(values)[1] / 2)
    if values.dtype.kind in "iu" and high <= MAX_LABEL:
        return values > low
    if is_photograph(pixels if alpha is None else alpha):
        raise InputError(f"{source_name(source)}: looks like a photograph, not a mask")
    return values > (low + high) / 2


def to_uint8(image: np.ndarray) -> np.ndarray:
    if image.dtype == np.uint8:
        return image
    if image.dtype == bool:
        return image.astype(np.uint8) * np.uint8(255)
    return (np.clip(image, 0, 1) * 255 + 0.5).astype(np.uint8)


def write_image(path: Path, image: np.ndarray) -> None:
    """Write an image, a mask (as 0/255) or 8-bit pixels, in the format of the path's suffix."""
    pixels = to_uint8(image)
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    with atomic(path) as temporary:
        Image.fromarray(pixels).save(temporary, compress_level=1, quality=90)


def size_text(array: np.ndarray) -> str:
    return f"{array.shape[1]}x{array.shape[0]}"
