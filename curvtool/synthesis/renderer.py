"""Draws curves with the polarity, colour, contrast and blur that were measured along the trace."""

from collections.abc import Sequence
from typing import ClassVar

import cv2
import numpy as np

from curvtool.curves.measurements import Measurements
from curvtool.curves.shapes import Curves, cross_section
from curvtool.imaging.geometry import blur, smooth_noise, values_at
from curvtool.registry import SYNTHESIZERS
from curvtool.skeletons.sections import ROUNDNESS, softness
from curvtool.skeletons.snap import LOG_FLOOR
from curvtool.synthesis.base import Synthesizer

# Thinner curves are too few pixels across to show a reflex.
REFLEX_RADIUS = 1.3


def _peak(radii: np.ndarray, soft: np.ndarray) -> np.ndarray:
    """What blur leaves of a bar's height."""
    return np.vectorize(cross_section, [float])(0.0, radii, soft)


@SYNTHESIZERS.register_module()
class FittedRenderer(Synthesizer):
    """Each image varies about the measurements, since other images will.

    Args:
        contrast: the range of a factor on the measured contrast.
        reflex: the share of dark trees that have a strong central stripe, as arteries do.
        distractors: blobs and step edges, which are no curves, for every 10,000 pixels.
    """

    references: ClassVar = dict(measurement="@measurement")

    def __init__(
        self,
        measurement: str,
        contrast: Sequence[float] = (0.8, 1.6),
        reflex: float = 0.5,
        distractors: float = 2.0,
    ) -> None:
        self.measured = Measurements.load(measurement)
        self.contrast, self.reflex, self.distractors = contrast, reflex, distractors
        roundness = ROUNDNESS * np.median(self.measured.radii)
        self.blur = max(self.measured.edge**2 - roundness**2, 0.25) ** 0.5

    def __call__(
        self,
        backgrounds: Sequence[np.ndarray],
        curves: Sequence[Curves],
        rngs: Sequence[np.random.Generator],
    ) -> list[np.ndarray]:
        return [self._render(*item) for item in zip(backgrounds, curves, rngs, strict=True)]

    def label(self, curves: Curves) -> np.ndarray:
        return self.measured.label(curves)

    def _render(
        self, background: np.ndarray, curves: Curves, rng: np.random.Generator
    ) -> np.ndarray:
        measured = self.measured
        soft = softness(curves.radii, self.blur * rng.uniform(0.6, 1.25))
        to_peak = 1 / _peak(curves.radii, soft)
        signal = self._signal(curves, soft, to_peak, rng)
        clutter = self._clutter(curves.shape, rng)
        colour = np.array(measured.colour) * np.exp(rng.normal(0, 0.15, len(measured.colour)))
        colour = colour.astype(np.float32)

        if measured.bright:
            # A bright curve outshines what lies behind it, and has some grain of its own.
            hidden = curves.draw(0.7 * to_peak, soft)[..., None]
            behind = background + hidden * (blur(background, 3) - background)
            image = behind * np.exp(clutter[..., None] * colour) + signal[..., None] * colour
        else:
            absorbed = (signal + clutter)[..., None] * colour
            image = (background + LOG_FLOOR) * np.exp(-absorbed) - LOG_FLOOR
        return image.clip(0, 1)

    def _signal(
        self, curves: Curves, soft: np.ndarray, to_peak: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        measured = self.measured
        variation = sum(values_at(smooth_noise(curves.shape, c, rng), curves.ends) for c in (50, 9))
        peaks = np.interp(curves.radii, measured.radii, measured.contrasts)
        peaks *= np.exp(0.6 * measured.spread * variation + rng.uniform(*np.log(self.contrast)))
        if measured.bright:
            signal = curves.draw(peaks * to_peak, soft)
        else:
            signal = self._with_reflexes(curves, peaks * to_peak, soft, rng)
        grain = measured.grain * rng.uniform(0.6, 3.3) * smooth_noise(curves.shape, 2.5, rng)
        return signal * np.exp(grain.clip(max=0.7))

    def _with_reflexes(
        self, curves: Curves, heights: np.ndarray, soft: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Wide curves have a light stripe. In arteries, which are paler, it can leave two walls."""
        trees = curves.trees()

        def by_tree(low: float, high: float) -> np.ndarray:
            return rng.uniform(low, high, trees.max(initial=0) + 1)[trees]

        is_artery = by_tree(0, 1) < self.reflex
        wide = np.clip(curves.radii - REFLEX_RADIUS, 0, 1)
        heights = heights * (1 - is_artery * wide * by_tree(0, 0.5))
        soft = np.where(is_artery, (soft + 0.8 * self.blur) / 2, soft)
        depth = by_tree(-0.3, 0.3) + 0.6 * is_artery
        depth += 0.25 * values_at(smooth_noise(curves.shape, 20, rng), curves.ends)
        aside = rng.normal(0, 0.12, 2) * curves.radii[:, None]
        radii = curves.radii * by_tree(0.2, 0.45)
        stripes = Curves(curves.starts + aside, curves.ends + aside, radii, curves.shape)
        sharp = np.full(len(radii), self.blur * rng.uniform(0.6, 1))
        depth = depth.clip(0, 1.1) * wide / np.maximum(_peak(radii, sharp), 0.6)
        return curves.draw(heights, soft) - stripes.draw(heights * depth, sharp)

    def _clutter(self, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
        """Log-intensity changes as strong as the curves: uneven light, blobs and step edges."""
        strength = min(self.measured.contrasts[-1], 0.4)
        clutter = smooth_noise(shape, rng.uniform(20, 80), rng) * np.float32(
            0.3 * strength * rng.random()
        )
        for sigma in (1.0, 2.5):
            layer = np.zeros(shape, np.float32)
            for _ in range(rng.poisson(self.distractors * shape[0] * shape[1] / 20_000)):
                centre = tuple(rng.uniform(0, shape[::-1]))
                is_edge = rng.random() < 0.2
                size = rng.uniform(50, 150) if is_edge else rng.uniform(2, 7) * sigma
                axes = (size, size * rng.uniform(0.6, 1))
                # Blobs of the other polarity, such as exudates, can be much stronger.
                level = strength * rng.uniform(-1.5, 0.8) * (-1 if self.measured.bright else 1)
                cv2.ellipse(
                    layer, (centre, axes, rng.uniform(0, 180)), (level / (1 + is_edge),), -1
                )
            clutter += blur(layer, sigma)
        return clutter
