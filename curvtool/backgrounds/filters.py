"""The backgrounds of YoloCurvSeg's ablations (section 4.5), which need no skeleton."""

import cv2
import numpy as np
from scipy import fft

from curvtool.backgrounds.base import BackgroundExtractor
from curvtool.errors import InputError
from curvtool.imaging.images import to_uint8
from curvtool.imaging.levels import to_float
from curvtool.registry import BACKGROUNDS


def _odd(size: int) -> int:
    if size < 1 or size % 2 == 0:
        raise InputError(f"background: size must be odd and positive, not {size}")
    return size


@BACKGROUNDS.register_module()
class MedianBackground(BackgroundExtractor):
    def __init__(self, size: int = 31) -> None:
        self.size = _odd(size)

    def __call__(self, image: np.ndarray, skeleton: np.ndarray) -> np.ndarray:
        return to_float(cv2.medianBlur(to_uint8(image), self.size)).reshape(image.shape)


@BACKGROUNDS.register_module()
class GaussianBackground(BackgroundExtractor):
    def __init__(self, size: int = 9, iterations: int = 25) -> None:
        self.size, self.iterations = _odd(size), iterations

    def __call__(self, image: np.ndarray, skeleton: np.ndarray) -> np.ndarray:
        blurred = image
        for _ in range(self.iterations):
            blurred = cv2.GaussianBlur(blurred, (self.size, self.size), 0)
        return blurred.reshape(image.shape)


@BACKGROUNDS.register_module()
class LowPassBackground(BackgroundExtractor):
    """A Gaussian window on the spectrum, of deviation `cutoff` times the highest frequency."""

    def __init__(self, cutoff: float = 0.05) -> None:
        self.cutoff = cutoff

    def __call__(self, image: np.ndarray, skeleton: np.ndarray) -> np.ndarray:
        # The cosine transform, because the Fourier transform wraps each edge onto the opposite one.
        rows, columns = (np.arange(side) / side / self.cutoff for side in image.shape[:2])
        window = np.exp(-0.5 * (rows[:, None] ** 2 + columns**2))[..., None]
        smooth = fft.idctn(fft.dctn(image, axes=(0, 1)) * window, axes=(0, 1))
        return smooth.clip(0, 1).astype(np.float32)


@BACKGROUNDS.register_module()
class NoBackground(BackgroundExtractor):
    """Plain grey: the synthesizer must make the whole image from the curves."""

    def __call__(self, image: np.ndarray, skeleton: np.ndarray) -> np.ndarray:
        return np.full_like(image, 0.5)
