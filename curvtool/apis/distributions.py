"""Histograms of the main measurements over a run's images, for the report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvtool.imaging.calibration import UNITS
from curvtool.morphometry.measure import Row

_UNITS = ("px", *UNITS)
#: Each unit has its own histogram, so that pixels and micrometres never share an axis.
COLUMNS = (
    *(f"{name}_{unit}" for name in ("length", "mean_width") for unit in _UNITS),
    "area_fraction",
    *(f"length_density_per_{unit}" for unit in _UNITS),
    "branch_points",
    "tortuosity",
)
MIN_BINS, MAX_BINS = 8, 30


@dataclass(frozen=True)
class Distribution:
    """Bar i counts the values from `edges[i]` to the next. `lowest` and `highest` number rows."""

    column: str
    counts: list[int]
    edges: list[float]
    median: float
    lowest: int
    highest: int


def distributions(rows: Sequence[Row]) -> list[Distribution]:
    """Of each column that has different values. Rows in which it is undefined do not count."""
    found = []
    for column in COLUMNS:
        values = np.array([row.get(column) for row in rows], float)
        known = values[np.isfinite(values)]
        # Values that differ only by rounding leave no room for bars.
        if len(known) and np.ptp(known) > 1e-9 * abs(known).max():
            bins = int(np.clip(2 * np.sqrt(len(known)), MIN_BINS, MAX_BINS))
            counts, edges = np.histogram(known, bins)
            ends = int(np.nanargmin(values)), int(np.nanargmax(values))
            median = float(np.median(known))
            found.append(Distribution(column, counts.tolist(), edges.tolist(), median, *ends))
    return found
