"""Space colonization whose density and widths come from the trace."""

from typing import ClassVar

import numpy as np

from curvtool.curves.growth import grow
from curvtool.curves.measurements import QUANTILES, Measurements
from curvtool.curves.shapes import Curves
from curvtool.imaging.geometry import smooth_noise, values_at
from curvtool.registry import CURVES

# The largest deviation of log radius along a branch.
BEADING = 0.12


@CURVES.register_module()
class FittedCurves:
    """Two crossing forests, as of arteries and veins, with the measured distribution of radii.

    Murray's law orders the branches by thickness; the trace gives the thickness at each rank.

    Args:
        min_cover: the least share of the image that curves cover, so that patches are seldom empty.
        wiggle: the largest sideways wander, in pixels.
        trunks: how often the thicker curves are up to twice as thick as any that was traced.
    """

    references: ClassVar = dict(measurement="@measurement")

    def __init__(
        self, measurement: str, min_cover: float = 0.05, wiggle: float = 2.0, trunks: float = 0.25
    ) -> None:
        self.measured = Measurements.load(measurement)
        mean_width = 2 * float(np.mean(self.measured.radii))
        self.density = float(
            np.clip(self.measured.density, *np.array([min_cover, 0.25]) / mean_width)
        )
        self.wiggle, self.trunks = wiggle, trunks

    def __call__(self, shape: tuple[int, int], rng: np.random.Generator) -> Curves:
        forests = [self._forest(shape, rng) for _ in range(2)]
        starts, ends, murray = (
            np.concatenate([getattr(forest, name) for forest in forests])
            for name in ("starts", "ends", "radii")
        )
        # Ties are broken by place, so that a twig keeps one width along its length.
        order = np.log(murray) + 0.1 * values_at(smooth_noise(shape, 40, rng), ends)
        ranks = (np.argsort(np.argsort(order)) + 0.5) / max(len(order), 1)
        radii = np.interp(ranks, QUANTILES, self.measured.radii) * rng.uniform(0.85, 1.3)
        if rng.random() < self.trunks:
            thickness = np.clip(radii / np.median(self.measured.radii) - 1, 0, 1)
            radii *= 1 + rng.uniform(0.2, 1.2) * thickness
        radii *= np.exp(BEADING * rng.random() * values_at(smooth_noise(shape, 7, rng), ends))
        return Curves(starts, ends, radii, shape)

    def _forest(self, shape: tuple[int, int], rng: np.random.Generator) -> Curves:
        gap = 2 / self.density * rng.uniform(0.75, 1.3)
        size = np.array(shape) + 2 * gap
        attractors = rng.uniform(0, size, (int(size.prod() * 2.2 / gap**2) + 3, 2))
        roots = rng.uniform(0, size, (1 + int(size.prod() / (16 * gap) ** 2), 2))
        roots[0, rng.integers(2)] = 0
        tree = grow(attractors, roots, attraction=8 * gap, kill=gap / 6, step=2.5)
        tree = tree.without_twigs(3).smoothed(6)
        curves = tree.curves(tree.murray_radii(), shape).moved(np.eye(2), np.full(2, -gap), shape)

        starts, ends = curves.starts, curves.ends
        for cell, reach in ((45, 2.5 * self.wiggle), (14, 0.7 * self.wiggle)):
            fields = [smooth_noise(shape, cell, rng) for _ in range(2)]
            amount = reach * rng.uniform(0.2, 1)
            starts, ends = (
                points + amount * np.column_stack([values_at(field, points) for field in fields])
                for points in (starts, ends)
            )
        return Curves(starts, ends, curves.radii, shape)
