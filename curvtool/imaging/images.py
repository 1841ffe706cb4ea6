"""Reading one image or mask, converting it, and writing it. `planes` reads whole stacks."""

from pathlib import Path

import numpy as np
from PIL import Image

from curvtool.imaging.masks import read_mask as read_mask
from curvtool.imaging.masks import sample_grid as sample_grid
from curvtool.imaging.planes import Source, read_plane
from curvtool.imaging.planes import decode as decode
from curvtool.imaging.planes import source_name as source_name
from curvtool.imaging.readers.series import check_size as check_size
from curvtool.imaging.scene import Scene
from curvtool.imaging.selection import DEFAULT, Selection
from curvtool.utils.files import atomic

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def read_pixels(source: Source, selection: Selection = DEFAULT) -> np.ndarray:
    """Grey or RGB pixels in their own type, which is a quarter of an image's memory at 8 bits."""
    return read_plane(source, selection).pixels


def read_image(
    source: Source,
    channels: int | None = None,
    selection: Selection = DEFAULT,
    stretched: bool = False,
) -> np.ndarray:
    """A file or array as an image, with its own number of channels unless one is given.

    Padding and other voids are filled in; `Scene` tells where. `value_range` explains `stretched`.
    """
    image = Scene.of(read_pixels(source, selection)).image(stretched)
    return image if channels is None else to_channels(image, channels)


def to_channels(image: np.ndarray, channels: int) -> np.ndarray:
    if image.shape[2] == channels:
        return image
    return (image @ LUMA)[..., None] if channels == 1 else image.repeat(3, axis=2)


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
