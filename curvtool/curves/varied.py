"""Trees, wandering lines and meshes whose density, widths and wiggle change from draw to draw.

Each pair of numbers is a range, in pixels. `thinnest` is that of the finest curves' radius, and
`thickest` that of the widest curves' radius.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy.spatial import Voronoi

from curvtool.curves.growth import grow
from curvtool.curves.shapes import Curves
from curvtool.imaging.geometry import smooth_noise, values_at
from curvtool.registry import CURVES
from curvtool.utils.chance import log_uniform

Range = tuple[float, float]
#: Segments' starts and ends, and where each lies from the thinnest (0) to the thickest (1).
Segments = tuple[np.ndarray, np.ndarray, np.ndarray]
STEP = 2.5


def _joined(parts: Sequence[Segments]) -> Segments:
    starts, ends, ranks = (np.concatenate(column) for column in zip(*parts, strict=True))
    return starts, ends, ranks


class VariedCurves(ABC):
    """`wiggle` is the largest sideways wander, and `jag` the same from one step to the next."""

    def __init__(
        self,
        gap: Range = (18, 90),
        thinnest: Range = (0.7, 1.6),
        thickest: Range = (1.3, 7.0),
        wiggle: float = 1.0,
        jag: Range = (0, 0),
    ) -> None:
        self.gap, self.thinnest, self.thickest = gap, thinnest, thickest
        self.wiggle, self.jag = wiggle, jag

    @abstractmethod
    def segments(self, size: np.ndarray, gap: float, rng: np.random.Generator) -> Segments: ...

    def __call__(self, shape: tuple[int, int], rng: np.random.Generator) -> Curves:
        gap = log_uniform(rng, self.gap)
        starts, ends, ranks = self.segments(np.array(shape, float), gap, rng)
        thin = min(log_uniform(rng, self.thinnest), gap / 7)
        thick = float(np.clip(log_uniform(rng, self.thickest), thin, max(gap / 5, thin)))
        radii = thin * (thick / thin) ** ranks
        radii *= np.exp(rng.uniform(0, 0.15) * values_at(smooth_noise(shape, 12, rng), ends))
        jag, wiggle = rng.uniform(*self.jag), self.wiggle * min(1, gap / 25)
        reaches = {45: 5 * wiggle * rng.random(), 15: 2.2 * wiggle * rng.random() ** 2 + 1.5 * jag}
        for cell, reach in (reaches | {4: jag}).items():
            fields = [reach * smooth_noise(shape, cell, rng) for _ in range(2)]
            starts, ends = (
                points + np.column_stack([values_at(field, points) for field in fields])
                for points in (starts, ends)
            )
        return Curves(starts, ends, radii, shape).moved(np.eye(2), np.zeros(2), shape)


@CURVES.register_module()
class VariedTrees(VariedCurves):
    """One or two crossing forests, grown by space colonization, with branches `gap` apart."""

    def segments(self, size: np.ndarray, gap: float, rng: np.random.Generator) -> Segments:
        count = int(rng.integers(1, 3))
        starts, ends, murray = _joined(
            [self._forest(size, gap * count**0.7, rng) for _ in range(count)]
        )
        ranks = np.searchsorted(np.sort(murray), murray) / max(len(murray), 1)
        return starts, ends, ranks ** rng.uniform(0.8, 2.5)

    def _forest(self, size: np.ndarray, gap: float, rng: np.random.Generator) -> Segments:
        area = size + 2 * gap
        attractors = rng.uniform(0, area, (int(area.prod() * 2.2 / gap**2) + 3, 2))
        roots = rng.uniform(0, area, (1 + int(area.prod() / (12 * gap) ** 2), 2))
        roots[0, rng.integers(2)] = 0
        tree = grow(attractors, roots, attraction=8 * gap, kill=gap / 6, step=STEP)
        tree = tree.without_twigs(3).smoothed(int(rng.integers(3, 25)))
        curves = tree.curves(tree.murray_radii(), (0, 0))
        return curves.starts - gap, curves.ends - gap, curves.radii


@CURVES.register_module()
class VariedWalks(VariedCurves):
    """Lines that wander, cross, taper, fork and run side by side, `gap` apart on average.

    Args:
        bend: the range of the deviation of a line's turn at each step, in radians.
        fork: the range of the angle at which a branch leaves, in degrees.
    """

    def __init__(self, bend: Range = (0.01, 0.2), fork: Range = (20, 90), **look: Range) -> None:
        super().__init__(**look)  # type: ignore[arg-type]
        self.bend, self.fork = bend, fork

    def segments(self, size: np.ndarray, gap: float, rng: np.random.Generator) -> Segments:
        bend, owed = log_uniform(rng, self.bend), size.prod() / gap / STEP
        lines: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        while owed > 0:
            lines.append(self._line(size, bend, lines, rng))
            owed -= 3 + ((lines[-1][0] > 0) & (lines[-1][0] < size)).all(axis=1).sum()
        return _joined([(points[:-1], points[1:], ranks[1:]) for points, _, ranks in lines])

    def _line(
        self, size: np.ndarray, bend: float, others: Sequence[Segments], rng: np.random.Generator
    ) -> Segments:
        """Its points, their headings and their ranks."""
        steps = int(size.max() / STEP * rng.uniform(0.3, 1.8)) + 8
        turns = np.convolve(rng.normal(0, bend, steps + 6), np.hanning(7) / 2.2, "valid")
        headings = np.cumsum(turns * rng.uniform(0.5, 1.5))
        anchor, at, heading = rng.uniform(0, size), steps // 2, rng.uniform(0, 2 * np.pi)
        rank, kind = rng.random() ** 1.5 if others else rng.uniform(0.6, 1), rng.random()
        if others and kind < 0.5:
            points, along, ranks = others[int(rng.integers(len(others)))]
            index = rng.integers(len(points))
            anchor, heading, side = points[index], along[index], rng.choice([-1, 1])
            if kind < 0.08:
                anchor = anchor + rng.normal(0, 6, 2)
            else:
                at, rank = 0, ranks[index] * rng.uniform(0.1, 1)
                heading += side * np.radians(rng.uniform(*self.fork))
        headings += heading - headings[at]
        points = np.cumsum(STEP * np.column_stack([np.sin(headings), np.cos(headings)]), axis=0)
        ranks = rank * np.linspace(1, rng.uniform(0, 1), steps)
        return points + anchor - points[at], headings, ranks


@CURVES.register_module()
class VariedMeshes(VariedCurves):
    """The borders of cells about `gap` across, from regular to random, with some missing."""

    def segments(self, size: np.ndarray, gap: float, rng: np.random.Generator) -> Segments:
        half = np.hypot(*size) / 2 + 2 * gap
        rows, columns = np.mgrid[-half:half:gap, -half:half:gap]
        columns[::2] += gap / 2
        centres = np.column_stack([rows.ravel(), columns.ravel()])
        cells = Voronoi(centres + rng.normal(0, gap * rng.uniform(0.08, 0.45), centres.shape))
        edges = np.array(cells.ridge_vertices)
        kept = rng.random(len(edges)) > max(rng.uniform(-0.3, 0.45), 0)
        corners = cells.vertices[edges[(edges >= 0).all(axis=1) & kept]]
        corners = corners[(np.abs(corners) < half).all(axis=(1, 2))]
        turned = (corners @ [1, 1j]) * np.exp(2j * np.pi * rng.random())
        steps = np.linspace(0, 1, int(gap / 2 / STEP) + 2)
        points = turned[:, :1] + steps * (turned[:, 1:] - turned[:, :1])
        lines = np.stack([points.real, points.imag], axis=-1) + size / 2
        ranks = np.repeat(rng.random(len(lines)) * rng.random(), len(steps) - 1)
        return lines[:, :-1].reshape(-1, 2), lines[:, 1:].reshape(-1, 2), ranks
