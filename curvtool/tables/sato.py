"""The floor of a comparison: Sato's ridge filter and a threshold, with nothing learned."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from skimage.filters import sato

from curvtool.imaging.filling import smooth_fill
from curvtool.imaging.geometry import dilate, field_of_view

SIGMAS = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0)
# The rim of a round field of view is a stronger edge than any curve; this many pixels go.
RIM = 4


def ridges(image: np.ndarray, sigmas: Sequence[float], dark: bool) -> np.ndarray:
    """Scales x H x W, from the green or grey channel, and 0 outside the field of view."""
    grey, outside = image[..., image.shape[2] // 2], dilate(~field_of_view(image), RIM)
    if outside.any():
        grey = np.where(outside, smooth_fill(grey[..., None], ~outside)[..., 0], grey)
    return np.stack([sato(grey, [sigma], black_ridges=dark) for sigma in sigmas]) * ~outside


def strength(planes: np.ndarray) -> np.ndarray:
    """The strongest scale, over its mean, so that one threshold suits images of any contrast."""
    response = planes.max(axis=0)
    return response / response[response > 0].mean() if response.any() else response


@dataclass(frozen=True)
class SatoFilter:
    sigmas: Sequence[float]
    threshold: float
    dark: bool

    @classmethod
    def chosen_on(
        cls, images: Sequence[np.ndarray], masks: Sequence[np.ndarray], dark: bool
    ) -> "SatoFilter":
        """The run of neighbouring `SIGMAS`, and the threshold, with the best Dice on these."""
        planes = [ridges(image, SIGMAS, dark) for image in images]
        truth = np.concatenate([mask.ravel() for mask in masks])
        candidates = []
        for first, last in combinations_with_replacement(range(len(SIGMAS)), 2):
            response = np.concatenate([strength(p[first : last + 1]).ravel() for p in planes])
            order = np.argsort(-response)
            dice = 2 * np.cumsum(truth[order]) / (np.arange(1, len(order) + 1) + truth.sum())
            threshold = float(response[order[dice.argmax()]])
            candidates.append((dice.max(), cls(SIGMAS[first : last + 1], threshold, dark)))
        return max(candidates, key=lambda candidate: candidate[0])[1]

    def predict(self, image: np.ndarray) -> np.ndarray:
        return strength(ridges(image, self.sigmas, self.dark)) > self.threshold
