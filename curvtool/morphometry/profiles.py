"""The width and height of a curve, from one half of its cross-section.

A cross-section is modelled as level ground plus a profile, which the optics and the pixels blur.
The profile lies between a flat bar and the half ellipse of a filled tube. Blur and roundness belong
to the image, so all of its cross-sections choose them together; each has its own radius and height.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import ndtr

MIN_RADIUS = 0.4
# Radii are tried at steps of this share of (radius + 6 px), and interpolated in between.
_RADIUS_STEP = 0.012
_CELLS_PER_PIXEL = 7
_BLURS = np.geomspace(0.3, 6.4, 79)
# A first search tries every so many blurs.
_COARSE = 6
_ROUNDNESSES = np.linspace(0, 1, 5)
_SECTIONS_FOR_SHAPE = 200
# Misfits that differ by less than this share tell little: real blur is not exactly Gaussian.
_TELLING_MISFIT = 0.02
_FWHM = math.sqrt(8 * math.log(2))  # Of a Gaussian, for each unit of its deviation.


def blurred_bar(distance: np.ndarray, radius: np.ndarray, blur: np.ndarray | float) -> np.ndarray:
    return ndtr((radius - distance) / blur) - ndtr((-radius - distance) / blur)


@dataclass(frozen=True)
class Halves:
    """N x M: the `values` at 0, 1, 2... pixels from the middle, and which of them are `valid`."""

    values: np.ndarray
    valid: np.ndarray

    def __getitem__(self, rows: slice | np.ndarray) -> "Halves":
        return Halves(self.values[rows], self.valid[rows])


@dataclass(frozen=True)
class Shape:
    #: The deviation of a Gaussian, in pixels.
    blur: float
    #: 0 for a flat bar, 1 for a filled tube. In between, the tube's top is cut off.
    roundness: float

    @property
    def outer_ratio(self) -> float:
        """The width from edge to edge over that at half the height."""
        return 1 / math.sqrt(1 - self.roundness / 4)


@dataclass(frozen=True)
class Fit:
    """One value for each cross-section."""

    #: At half the height, before the blur. Unlike the radius, it hardly depends on the roundness.
    width: np.ndarray
    #: What the image shows, after the blur.
    height: np.ndarray
    ground: np.ndarray
    #: The sum of the squared differences between the model and the values.
    misfit: np.ndarray


def fit_profiles(halves: Halves, shape: Shape) -> Fit:
    """Least squares for the height and the ground, at every radius."""
    radii, bank = _bank(shape, halves.values.shape[1])
    weights = halves.valid.astype(float)
    weights[:, 0] /= 2  # Every other value stands for both sides.
    count = weights.sum(axis=1, keepdims=True)
    level = (halves.values * weights).sum(axis=1, keepdims=True) / count
    deviations = (halves.values - level) * weights
    means = weights @ bank.T / count
    spreads = weights @ (bank**2).T - count * means**2
    heights = np.maximum(deviations @ bank.T, 0) / np.maximum(spreads, 1e-9)
    explained = heights**2 * spreads * (radii < count)

    rows, best = np.arange(len(count)), explained.argmax(axis=1).clip(1, len(radii) - 2)
    before, here, after = (explained[rows, best + step] for step in (-1, 0, 1))
    # The top of the parabola through the best radius and its neighbours.
    bend = np.minimum(before - 2 * here + after, -1e-300)
    beyond = np.clip((before - after) / 2, bend, -bend) / bend
    top = here + beyond * (after - before) / 2 + beyond**2 * bend / 2
    width = 2 * np.interp(best + beyond, np.arange(len(radii)), radii) / shape.outer_ratio
    height = heights[rows, best]
    total = (deviations * (halves.values - level)).sum(axis=1)
    misfit = np.maximum(total - top, 0) + 1e-4 * total  # No model is exact.
    return Fit(width, height, level[:, 0] - height * means[rows, best], misfit)


def likeliest_shape(halves: Halves) -> tuple[Shape, float]:
    """The mean of all shapes, each weighted by how well it fits, and the doubt that remains.

    The doubt is the deviation of the mean width among those shapes, as a share of that width.
    It is large where all curves are thin, because more blur then looks like more width.
    """
    sample = halves[:: -(-len(halves.values) // _SECTIONS_FOR_SHAPE)]
    costs, _ = _tried(sample, _BLURS[::_COARSE], _ROUNDNESSES[[0, -1]])
    close = _COARSE * np.flatnonzero((costs < costs.min(axis=1, keepdims=True) + 8).any(axis=0))
    blurs = _BLURS[max(close[0] - _COARSE + 1, 0) : close[-1] + _COARSE]
    blurs = blurs[:: -(-len(blurs) // 28)]
    costs, widths = _tried(sample, blurs, _ROUNDNESSES)
    likelihoods = np.exp(costs.min() - costs)
    # Any curve passes for a hairline under more blur, so that is believed only on good evidence.
    weights = likelihoods * np.minimum(widths / (_FWHM * blurs), 1) ** 2
    weights /= weights.sum()
    width = (weights * widths).sum()
    doubt = math.sqrt(np.average((widths - width) ** 2, weights=likelihoods)) / width
    blur, roundness = weights.sum(axis=0) @ blurs, weights.sum(axis=1) @ _ROUNDNESSES
    return Shape(float(blur), float(roundness)), float(doubt)


def _tried(
    sample: Halves, blurs: np.ndarray, roundnesses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Roundnesses x blurs: the cost of each shape, and the mean width that it gives."""
    fits = [[fit_profiles(sample, Shape(b, r)) for b in blurs] for r in roundnesses]
    misfits = np.array([[fit.misfit for fit in row] for row in fits])
    # Each section is judged against its own best, so that a spoilt one counts for little.
    costs = (misfits / misfits.min(axis=(0, 1))).mean(axis=2) / _TELLING_MISFIT
    return costs, np.array([[fit.width.mean() for fit in row] for row in fits])


@lru_cache(maxsize=2 * len(_BLURS) * len(_ROUNDNESSES))
def _bank(shape: Shape, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The radii, and the profile of each, which is 1 in its middle."""
    radii = np.exp(np.arange(np.log(MIN_RADIUS + 6), np.log(steps + 6), _RADIUS_STEP)) - 6
    edges = np.arange((steps + 1) * _CELLS_PER_PIXEL) / _CELLS_PER_PIXEL
    covered = np.clip(radii[:, None] - edges[:-1], 0, edges[1])
    depths = 1 - ((edges[:-1] + covered / 2) / radii[:, None]) ** 2
    sharp = np.sqrt(np.clip(depths / (shape.roundness + 1e-9), 0, 1)) * covered
    cells = np.diff(blurred_bar(np.arange(steps), edges[:, None], shape.blur), axis=0)
    profiles = uniform_filter1d(sharp, _CELLS_PER_PIXEL) @ cells
    return radii, profiles / profiles[:, :1]
