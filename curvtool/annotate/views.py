"""The part of a layer that is on the screen, as a picture for the browser.

The browser never holds a whole large image, and contrast is applied before 16 bits become 8.
"""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from curvtool.errors import InputError
from curvtool.imaging.geometry import resize
from curvtool.imaging.images import to_uint8
from curvtool.imaging.levels import to_float
from curvtool.imaging.pictures import viewable, viewing_range

MAX_VIEW_PIXELS = 50_000_000


@dataclass(frozen=True)
class Region:
    """In a grid whose cells are `step` x `step` pixels of the image; `step` is a power of two."""

    top: int
    left: int
    height: int
    width: int
    step: int

    def __post_init__(self) -> None:
        is_sound = min(self.top, self.left) >= 0 and min(self.height, self.width) > 0
        is_small = self.height * self.width <= MAX_VIEW_PIXELS and 0 < self.step <= 2**16
        if not (is_sound and is_small and self.step.bit_count() == 1):
            raise InputError(f"{self} cannot be shown")

    def cut(self, array: np.ndarray, step: int = 1) -> np.ndarray:
        rows = slice(self.top * step, (self.top + self.height) * step)
        part = array[rows, self.left * step : (self.left + self.width) * step]
        if not part.size:
            raise InputError(f"{self} is outside the image")
        return part


def _halved(array: np.ndarray) -> np.ndarray:
    """Means of 2 x 2 cells. An odd side repeats its edge, so that cells stay on their grid."""
    height, width = array.shape[:2]
    if height % 2 or width % 2:
        padding = [(0, height % 2), (0, width % 2), (0, 0)][: array.ndim]
        array = np.pad(array, padding, mode="edge")
    return resize(array, (array.shape[0] // 2, array.shape[1] // 2))


class Photograph:
    """Pixels from `images.read_pixels`, and their halvings."""

    def __init__(self, pixels: np.ndarray) -> None:
        self._range = viewing_range(pixels)
        if pixels.dtype not in (np.uint8, np.uint16):  # These take less memory as they are.
            pixels, self._range = viewable(pixels, self._range), (0, 1)
        self._levels = [pixels]
        while max(self._levels[-1].shape[:2]) > 1:
            self._levels.append(_halved(self._levels[-1]))

    def picture(self, region: Region, contrast: float, brightness: float, local: bool) -> bytes:
        """A BMP, which is the quickest to make. `contrast` and `brightness` run from -1 to 1."""
        part = region.cut(self._levels[min(region.step.bit_length(), len(self._levels)) - 1])
        image = to_float(part, self._range)
        if local or image.shape[2] == 1:
            image = image[..., image.shape[2] // 2]  # Of a colour image, green.
        if local:
            image = 0.5 + 3 * (image - cv2.blur(cv2.blur(image, (25, 25)), (25, 25)))
        gain = 8**contrast
        picture = to_uint8(image * gain + (0.5 + gain * (brightness - 1) / 2))
        return _encoded(Image.fromarray(picture), "BMP")


def mask_picture(mask: np.ndarray, region: Region, colour: tuple[int, ...], solid: bool) -> bytes:
    """A PNG in one colour, clear where the mask is not. `solid` keeps thin lines from fading."""
    cover = to_uint8(region.cut(mask, region.step))
    for _ in range(region.step.bit_length() - 1):
        cover = _halved(cover)
        cover = to_uint8(cover > 0) if solid else cover
    image = Image.fromarray(cover)
    image.putpalette(colour * 256)
    return _encoded(image, "PNG", transparency=bytes(range(256)), compress_level=1)


def _encoded(image: Image.Image, kind: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
