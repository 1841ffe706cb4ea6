"""Resizing, growing and framing of images and masks."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

#: One factor, or one for the height and one for the width.
Zoom = float | tuple[float, float]


def zoomed_shape(shape: tuple[int, ...], zoom: Zoom) -> tuple[int, int]:
    down, across = zoom if isinstance(zoom, tuple) else (zoom, zoom)
    return max(1, round(shape[0] * down)), max(1, round(shape[1] * across))


def resize(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Averages when it shrinks, so that thin lines fade rather than vanish."""
    if array.shape[:2] == shape[:2]:
        return array
    shrinks = [new < old for new, old in zip(shape[:2], array.shape, strict=False)]
    if any(shrinks) and (least := tuple(map(min, shape[:2], array.shape))) != shape[:2]:
        return resize(resize(array, least), shape)  # Oblong pixels: one side shrinks, one grows.
    method = cv2.INTER_AREA if any(shrinks) else cv2.INTER_LINEAR
    resized = cv2.resize(array, (shape[1], shape[0]), interpolation=method)
    return resized.reshape(*shape[:2], *array.shape[2:])


def blur(array: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(array, (0, 0), sigma).reshape(array.shape)


def dilate(mask: np.ndarray, radius: float) -> np.ndarray:
    distance = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return distance <= radius


def smooth_noise(shape: tuple[int, ...], cell: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of about unit deviation that changes over `cell` pixels."""
    coarse = rng.standard_normal([int(side / cell) + 2 for side in shape[:2]], dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def field_of_view(image: np.ndarray) -> np.ndarray:
    """All but a dark, flat frame around the picture; the whole image where there is none."""
    brightness = cv2.blur(image.sum(axis=2), (3, 3))
    whole = np.ones(brightness.shape, bool)
    black, white = np.percentile(brightness, [0.5, 90])
    regions, _ = ndimage.label(brightness < black + 0.12 * (white - black))
    corners = regions[[0, 0, -1, -1], [0, -1, 0, -1]]
    frame = np.isin(regions, corners[corners > 0])
    if np.count_nonzero(corners) < 3 or not 0.005 < frame.mean() < 0.6:
        return whole
    # A frame leaves one solid shape; the dark ground of bright curves leaves a ragged one.
    hull = cv2.contourArea(cv2.convexHull(cv2.findNonZero((~frame).astype(np.uint8))))
    return ~dilate(frame, 1 + max(frame.shape) / 200) if (~frame).sum() > 0.95 * hull else whole


def values_at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Interpolate an H x W array at ... x 2 points; those outside take the nearest edge's value."""
    return ndimage.map_coordinates(plane, np.moveaxis(points, -1, 0), order=1, mode="nearest")


def turned(array: np.ndarray, degrees: float, flips: np.ndarray, framed: bool) -> np.ndarray:
    """Mirror along the axes where `flips` is true, then rotate.

    The corners are filled by reflection, or, if the picture is `framed`, with more of the frame.
    """
    height, width = array.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    mirrored = np.ascontiguousarray(np.flip(array, tuple(np.flatnonzero(flips))), np.float32)
    border = cv2.BORDER_REPLICATE if framed else cv2.BORDER_REFLECT
    # Lanczos keeps the grain of the texture, which linear interpolation would smooth away.
    rotated = cv2.warpAffine(
        mirrored, matrix, (width, height), flags=cv2.INTER_LANCZOS4, borderMode=border
    )
    return rotated.clip(0, 1).reshape(array.shape)


def random_corner(
    shape: tuple[int, ...], size: Sequence[int], rng: np.random.Generator
) -> list[int]:
    """Where a window of `size` starts; it is centred on an image that is smaller than itself.

    It is drawn beyond the edges and pushed back, or the image's rim would seldom be seen.
    """
    corner = []
    for side, length in zip(shape[:2], size, strict=True):
        room = side - length
        start = int(rng.integers(-(length // 4), max(room, 0) + length // 4 + 1))
        corner.append(room // 2 if room < 0 else min(max(start, 0), room))
    return corner


def random_window(
    shape: tuple[int, ...], side: int | None, rng: np.random.Generator
) -> tuple[slice, slice]:
    """A window of at most `side` pixels; the whole image for None."""
    size = [min(length, side or length) for length in shape[:2]]
    top, left = random_corner(shape, size, rng)
    return slice(top, top + size[0]), slice(left, left + size[1])


def window(shape: tuple[int, ...], centre: Sequence[float], side: float) -> tuple[slice, slice]:
    """At most `side` pixels around a point, moved to lie inside the image."""
    sizes = [min(round(side), length) for length in shape[:2]]
    top, left = (
        int(np.clip(at - size / 2, 0, length - size))
        for at, size, length in zip(centre, sizes, shape, strict=False)
    )
    return slice(top, top + sizes[0]), slice(left, left + sizes[1])
