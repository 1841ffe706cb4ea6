"""Which values of a file mean black and white."""

import numpy as np


def value_range(pixels: np.ndarray) -> tuple[float, float]:
    """The values that mean black and white. A 16-bit file often holds only 10, 12 or 14 bits."""
    if pixels.dtype == np.uint8:
        return 0.0, 255.0
    low, high = min(float(pixels.min()), 0.0), float(pixels.max())
    if high - low <= 2:
        return low, max(high, low + 1)
    depths = (2.0**bits - 1 for bits in (8, 10, 12, 14, 16))
    return low, low + next((depth for depth in depths if depth >= high - low), high - low)


def to_float(pixels: np.ndarray, black_white: tuple[float, float] | None = None) -> np.ndarray:
    black, white = black_white or value_range(pixels)
    image = pixels.astype(np.float32, order="C")
    image -= black
    image /= white - black
    return image
