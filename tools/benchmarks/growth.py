"""Growing a tree, beside space colonization written plainly with NumPy and cKDTree."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from bench import Bench
from plain_growth import plain_grow
from timing import Row, faster

from curvtool.curves.growth import grow, jittered_grid


def canvas(grid: int) -> tuple[np.ndarray, np.ndarray, float, float, float]:
    """The arguments of `grow` for `grid` x `grid` attractors, as dense as the paper's for DRIVE."""
    side = 800 * grid / 85
    attractors = jittered_grid((side, side), side / grid, 30, np.random.default_rng(0))
    return attractors, np.array([[side / 2, side / 8]]), 30, 5, 5


def growth(bench: Bench) -> Iterator[Row]:
    for grid in (27, 85):
        ours, plain = partial(grow, *canvas(grid)), partial(plain_grow, *canvas(grid))
        work = f"Grow a tree of {len(ours().points):,} nodes"
        own, other = bench.timer.medians(ours, plain, warm_up=0)
        yield faster(work, own, "NumPy and cKDTree", other)
