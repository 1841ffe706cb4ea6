"""A mask's measurements, as rows of a table. A column's name ends in its unit."""

from dataclasses import dataclass

import cv2
import numpy as np

from curvtool.imaging.images import read_mask
from curvtool.morphometry.branches import Branch, fit_branches
from curvtool.morphometry.network import trace_network
from curvtool.morphometry.units import PixelSize
from curvtool.utils.files import PathLike

Row = dict[str, str | int | float | None]

_WIDTH_PERCENTILES = {"p5": 5, "median": 50, "p95": 95}
_BRANCH_KINDS = ("inner", "terminal", "isolated")  # by the number of free ends


@dataclass(frozen=True)
class Morphology:
    """The curves of one mask, in pixels."""

    mask: np.ndarray
    branches: list[Branch]
    branch_points: int
    components: int

    @classmethod
    def of(cls, source: PathLike | np.ndarray) -> "Morphology":
        mask = np.ascontiguousarray(read_mask(source))
        network = trace_network(mask)
        count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=8)
        junctions = int((network.degrees() >= 3).sum())
        return cls(mask, fit_branches(network, labels), junctions, count - 1)

    def row(self, pixel: PixelSize) -> Row:
        """The whole image's measurements. None stands for undefined."""
        length, area = sum(b.length for b in self.branches), int(self.mask.sum())
        return {
            **_size_columns(self.branches, pixel),
            f"area_{pixel.unit}2": area * pixel.value**2,
            "area_fraction": area / self.mask.size,
            f"length_density_per_{pixel.unit}": length / self.mask.size / pixel.value,
            "branches": len(self.branches),
            "branch_points": self.branch_points,
            "end_points": sum(branch.free_ends for branch in self.branches),
            "components": self.components,
            "tortuosity": _tortuosity(self.branches),
            "fractal_dimension": _fractal_dimension(self.branches),
        }

    def branch_rows(self, pixel: PixelSize) -> list[Row]:
        """A row for each branch, the longest first."""
        ordered = sorted(self.branches, key=lambda branch: -branch.length)
        return [
            {
                "branch": number,
                "component": branch.component,
                "kind": _BRANCH_KINDS[branch.free_ends] if branch.chord else "loop",
                **_size_columns([branch], pixel),
                "tortuosity": _tortuosity([branch]),
                "start_x_px": float(branch.points[0, 1]),
                "start_y_px": float(branch.points[0, 0]),
                "end_x_px": float(branch.points[-1, 1]),
                "end_y_px": float(branch.points[-1, 0]),
            }
            for number, branch in enumerate(ordered, 1)
        ]


def measure_mask(mask: PathLike | np.ndarray, pixel_size: str | None = None) -> Row:
    """One mask's row of measurements, in pixels or in the unit of a size such as "6um"."""
    pixel = PixelSize.parse(pixel_size)
    return Morphology.of(mask).row(pixel)


def _size_columns(branches: list[Branch], pixel: PixelSize) -> Row:
    """Length, and the statistics of width along it."""
    statistics = ("mean", *_WIDTH_PERCENTILES)
    names = [f"length_{pixel.unit}", *(f"{name}_width_{pixel.unit}" for name in statistics)]
    if not branches:
        return {**dict.fromkeys(names), names[0]: 0.0}
    widths = np.concatenate([branch.widths for branch in branches])
    shares = np.concatenate([branch.shares for branch in branches])
    levels = list(_WIDTH_PERCENTILES.values())
    percentiles = np.percentile(widths, levels, weights=shares, method="inverted_cdf")
    values = (shares.sum(), np.average(widths, weights=shares), *percentiles)
    return {name: float(value) * pixel.value for name, value in zip(names, values, strict=True)}


def _tortuosity(branches: list[Branch]) -> float | None:
    """Length over the straight distance between the ends. A loop has none."""
    unclosed = [branch for branch in branches if branch.chord]
    if not unclosed:
        return None
    return sum(branch.length for branch in unclosed) / sum(branch.chord for branch in unclosed)


def _fractal_dimension(branches: list[Branch]) -> float | None:
    """Box counting on the centre lines, with sides from 4 px to a quarter of their extent."""
    if not branches:
        return None
    points = np.vstack([branch.points for branch in branches])
    points -= points.min(axis=0)
    extent = points.max() + 1
    # Whole numbers of boxes across the extent: a part-filled last box would flatten the slope.
    divisions = 2 ** np.arange(2, int(np.log2(extent / 4)) + 1)
    if len(divisions) < 3:
        return None
    counts = [len(np.unique((points * (n / extent)).astype(int) @ [n, 1])) for n in divisions]
    return float(np.polyfit(np.log(divisions), np.log(counts), 1)[0])
