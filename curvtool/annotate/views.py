"""The part of a layer that is on the screen, as a picture for the browser.

The browser never holds a whole large image, and contrast is applied before 16 bits become 8.
"""

import io
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import Image

from curvtool.annotate.strokes import CURVES, NOT_CURVES, Ink, Shape
from curvtool.errors import InputError
from curvtool.imaging.geometry import field_of_view, resize
from curvtool.imaging.images import to_uint8
from curvtool.imaging.levels import to_float
from curvtool.imaging.pictures import GREEN, shrunk, viewable, viewing_range

MAX_VIEW_PIXELS = 50_000_000
THUMBNAIL_SIDE = 240
# As in style.css.
COLOURS = {CURVES: (30, 160, 255), NOT_CURVES: (255, 70, 220)}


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
        small = to_float(next(one for one in self._levels if max(one.shape) <= 256), self._range)
        #: Each channel's usual value. Contrast spreads the others around it, on a dark image too.
        self._ground: Any = np.median(small[field_of_view(small)], axis=0)

    def picture(self, region: Region, contrast: float, brightness: float, local: bool) -> bytes:
        """A BMP, which is the quickest to make. `contrast` and `brightness` run from -1 to 1."""
        part = region.cut(self._levels[min(region.step.bit_length(), len(self._levels)) - 1])
        image, ground = to_float(part, self._range), self._ground
        if local or image.shape[2] == 1:  # Of a colour image, green.
            image, ground = image[..., len(ground) // 2], ground[len(ground) // 2]
        if local:
            image, ground = 0.5 + 3 * (image - cv2.blur(cv2.blur(image, (25, 25)), (25, 25))), 0.5
        gain = 8**contrast
        # The ground nears mid-grey as the gain rises, which leaves room for dark and bright curves.
        shown_ground = 0.5 + (ground - 0.5) / max(gain, 1) + brightness / 2
        return _encoded(Image.fromarray(to_uint8((image - ground) * gain + shown_ground)), "BMP")


def thumbnail(pixels: np.ndarray) -> bytes:
    step = max(1, max(pixels.shape) // (4 * THUMBNAIL_SIDE))
    sample = pixels[::step, ::step]
    picture = to_uint8(shrunk(viewable(sample, viewing_range(sample)), THUMBNAIL_SIDE))
    return _encoded(Image.fromarray(picture if picture.shape[2] == 3 else picture[..., 0]), "JPEG")


def mask_picture(mask: np.ndarray, region: Region) -> bytes:
    """A PNG in one colour, clear where the mask is not."""
    cover = to_uint8(region.cut(mask, region.step))
    for _ in range(region.step.bit_length() - 1):
        cover = _halved(cover)
    return _indexed(cover, GREEN * 256, bytes(range(256)))


def ink_picture(ink: Ink, shape: Shape, region: Region) -> bytes:
    """A PNG of both kinds of stroke, which stay solid however far out the view is."""
    cells = np.zeros([-(-side // region.step) for side in shape], np.uint8)
    for number, kind in enumerate(COLOURS, 1):
        rows, columns = np.unravel_index(ink[kind], shape)
        cells[rows // region.step, columns // region.step] = number
    return _indexed(region.cut(cells), sum(COLOURS.values(), (0, 0, 0)), bytes([0, 255, 255]))


def _indexed(indices: np.ndarray, palette: tuple[int, ...], opacities: bytes) -> bytes:
    image = Image.fromarray(indices)
    image.putpalette(palette)
    return _encoded(image, "PNG", transparency=opacities, compress_level=1)


def _encoded(image: Image.Image, kind: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
