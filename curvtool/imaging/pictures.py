"""Pictures for people to look at."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from curvtool.imaging.geometry import resize, zoomed_shape
from curvtool.imaging.images import to_channels, to_uint8, write_image
from curvtool.imaging.levels import HEADROOM, Range, display_range, to_float
from curvtool.imaging.scene import Scene

GREEN, OPACITY = (0, 255, 120), 0.55


def viewing_range(pixels: np.ndarray) -> Range:
    """The values to show as black and white. 8-bit files are made for viewing as they are."""
    return (0, 255) if pixels.dtype == np.uint8 else display_range(Scene.of(pixels).pixels)


def viewable(pixels: np.ndarray, black_white: Range) -> np.ndarray:
    """As `to_float`, but finite: NaN is black, and no value is far outside the range."""
    image = to_float(pixels, black_white)
    image[np.isnan(image)] = 0
    return image.clip(-HEADROOM, HEADROOM, out=image)


def overlay(pixels: np.ndarray, mask: np.ndarray, opacity: float = OPACITY) -> np.ndarray:
    """8-bit RGB: an image, or pixels of any type, with a mask tinted over it."""
    black_white = viewing_range(pixels)
    tint = np.column_stack([np.eye(3) * (1 - opacity), np.multiply(GREEN, opacity)])
    picture = np.empty((*mask.shape, 3), np.uint8)
    for top in range(0, len(mask), 256):  # In bands, to keep large images out of float32.
        rows = slice(top, top + 256)
        band = pixels[rows]
        picture[rows] = band if band.dtype == np.uint8 else to_uint8(viewable(band, black_white))
        cv2.copyTo(cv2.transform(picture[rows], tint), mask[rows].astype(np.uint8), picture[rows])
    return picture


def write_prediction(folder: Path, name: str, pixels: np.ndarray, mask: np.ndarray) -> None:
    """A test image's mask and overlay, where `curvtool predict` would put them."""
    write_image(folder / "masks" / f"{name}.png", mask)
    write_image(folder / "overlays" / f"{name}.jpg", overlay(pixels, mask))


def shrunk(picture: np.ndarray, side: int) -> np.ndarray:
    """The picture, made smaller if it is longer than `side` pixels."""
    return resize(picture, zoomed_shape(picture.shape, min(1, side / max(picture.shape[:2]))))


def contact_sheet(panels: Sequence[tuple[str, np.ndarray]]) -> np.ndarray:
    """Images or masks in a grid, each under its title."""
    columns, side, title_height, gap = 4, 400, 26, 6
    rows = -(-len(panels) // columns)
    sheet = np.full(
        (rows * (side + title_height) + gap, columns * (side + gap) + gap, 3), 255, np.uint8
    )
    for index, (title, panel) in enumerate(panels):
        picture = to_channels(to_uint8(np.atleast_3d(panel)), 3)
        picture = resize(picture, zoomed_shape(picture.shape, side / max(picture.shape[:2])))
        top = index // columns * (side + title_height) + title_height
        left = index % columns * (side + gap) + gap
        sheet[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
        cv2.putText(
            sheet, title, (left, top - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA
        )
    return sheet
