"""Growing a tree, beside space colonization written plainly with NumPy and cKDTree."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from bench import Bench
from scipy.spatial import cKDTree
from timing import Row, faster

from curvtool.curves.growth import grow, jittered_grid


def plain_grow(
    attractors: np.ndarray, roots: np.ndarray, attraction: float, kill: float, step: float
) -> np.ndarray:
    nodes, newest_child = roots, np.full(roots.shape, np.inf)
    while True:
        distance, nearest = cKDTree(nodes).query(attractors, distance_upper_bound=attraction)
        alive = distance > kill
        attractors, distance, nearest = attractors[alive], distance[alive], nearest[alive]
        near = distance < attraction
        pull = np.zeros_like(nodes)
        np.add.at(
            pull, nearest[near], (attractors[near] - nodes[nearest[near]]) / distance[near, None]
        )
        strength = np.linalg.norm(pull, axis=1)
        parents = np.flatnonzero(strength >= 1e-6)
        children = nodes[parents] + step * pull[parents] / strength[parents, None]
        is_new = np.linalg.norm(children - newest_child[parents], axis=1) >= 1e-3
        if not is_new.any():
            return nodes
        newest_child[parents[is_new]] = children[is_new]
        nodes = np.vstack([nodes, children[is_new]])
        newest_child = np.vstack([newest_child, np.full((is_new.sum(), 2), np.inf)])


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
