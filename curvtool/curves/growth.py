"""Space colonization (Runions et al. 2005; YoloCurvSeg, section 3.1)."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from curvtool.curves.shapes import Curves

MAX_ROUNDS = 2000


@dataclass(frozen=True)
class Tree:
    """N x 2 `points`, each with the index of its parent: an earlier point, or -1 for a root."""

    points: np.ndarray
    parents: np.ndarray

    def murray_radii(self, exponent: float = 3.0) -> np.ndarray:
        """Equation 1: tips have radius 1, and radius ** `exponent` adds up at each fork."""
        return _count_tips(self.parents) ** (1 / exponent)

    def without_twigs(self, min_nodes: int) -> "Tree":
        """Drop side branches that end within fewer than `min_nodes` nodes."""
        keep = _outside_twigs(self.parents, min_nodes)
        new_index = np.append(np.cumsum(keep) - 1, -1)
        return Tree(self.points[keep], new_index[self.parents[keep]])

    def smoothed(self, rounds: int) -> "Tree":
        """Pull each node towards its parent and its children, of which the thick ones pull most."""
        child = np.flatnonzero(self.parents >= 0)
        parent, weight = self.parents[child], _count_tips(self.parents)[child]
        total = np.bincount(parent, weight, len(self.parents))
        inner = child[total[child] > 0]
        points = self.points.copy()
        for _ in range(rounds):
            for axis in points.T:
                ahead = np.bincount(parent, weight * axis[child], len(axis))[inner] / total[inner]
                axis[inner] = (axis[self.parents[inner]] + 2 * axis[inner] + ahead) / 4
        return Tree(points, self.parents)

    def curves(self, radii: np.ndarray, shape: tuple[int, int]) -> Curves:
        child = self.parents >= 0
        return Curves(self.points[self.parents[child]], self.points[child], radii[child], shape)


def jittered_grid(
    size: tuple[float, float], spacing: float, jitter: float, rng: np.random.Generator
) -> np.ndarray:
    axes = [np.arange(spacing / 2, side, spacing) for side in size]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    return points + rng.uniform(-jitter, jitter, points.shape)


def grow(
    attractors: np.ndarray,
    roots: np.ndarray,
    attraction: float,
    kill: float,
    step: float,
    max_nodes: int = 200_000,
) -> Tree:
    """Grow from `roots` until no attractor pulls, or a limit is reached.

    Each round, every attractor within `attraction` of a node pulls its nearest one, every pulled
    node sprouts a child one `step` along its mean pull, and attractors within `kill` of a node go.
    """
    attractors, roots = (np.array(a, np.float64).reshape(-1, 2) for a in (attractors, roots))
    if not len(attractors):
        return Tree(roots, np.full(len(roots), -1))
    # Cells as wide as the attraction distance: a node reaches only the nine around it.
    origin = attractors.min(axis=0)
    cells = ((attractors - origin) / attraction).astype(np.int64)
    rows, columns = cells.max(axis=0) + 1
    index = cells[:, 0] * columns + cells[:, 1]
    first = np.append(0, np.cumsum(np.bincount(index, minlength=rows * columns)))
    ordered = attractors[np.argsort(index, kind="stable")] - origin
    distances = float(attraction), float(kill), float(step)
    limits = max(max_nodes, len(roots)), MAX_ROUNDS
    points, parents = _grow(ordered, first, rows, columns, roots - origin, *distances, *limits)
    return Tree(points + origin, parents)


@njit(cache=True, fastmath=True)
def _grow(
    attractors: np.ndarray,
    first_in_cell: np.ndarray,
    rows: int,
    columns: int,
    roots: np.ndarray,
    attraction: float,
    kill: float,
    step: float,
    max_nodes: int,
    max_rounds: int,
) -> tuple[np.ndarray, np.ndarray]:
    # Nodes never move, so only a new node can change an attractor's nearest; and a node whose
    # attractors have not changed would only sprout the same child again. A round therefore costs
    # as much as its growing front, not as the whole tree.
    points, pull = np.empty((max_nodes, 2)), np.empty((max_nodes, 2))
    parents, pullers = np.empty(max_nodes, np.int64), np.empty(max_nodes, np.int64)
    touched_in, touched = np.empty(max_nodes, np.int64), np.empty(max_nodes, np.int64)
    newest_child = np.empty(max_nodes, np.int64)
    nearest = np.full(len(attractors), -1)
    squared = np.full(len(attractors), attraction * attraction)
    towards = np.zeros((len(attractors), 2))
    count, seen = len(roots), 0
    for node in range(count):
        points[node, 0], points[node, 1], parents[node] = roots[node, 0], roots[node, 1], -1

    for round_ in range(max_rounds):
        changes = 0
        for node in range(seen, count):
            pull[node, 0], pull[node, 1], pullers[node], newest_child[node] = 0.0, 0.0, 0, -1
            touched_in[node], touched[changes] = round_, node
            changes += 1
            y, x = points[node, 0], points[node, 1]
            row, column = math.floor(y / attraction), math.floor(x / attraction)
            left, right = min(max(column - 1, 0), columns), min(max(column + 2, 0), columns)
            for r in range(max(row - 1, 0), min(row + 2, rows)):
                for a in range(
                    first_in_cell[r * columns + left], first_in_cell[r * columns + right]
                ):
                    dy, dx = attractors[a, 0] - y, attractors[a, 1] - x
                    distance = dy * dy + dx * dx
                    if distance >= squared[a]:
                        continue
                    loser = nearest[a]
                    if loser >= 0:
                        pull[loser, 0] -= towards[a, 0]
                        pull[loser, 1] -= towards[a, 1]
                        pullers[loser] -= 1
                        if touched_in[loser] != round_:
                            touched_in[loser], touched[changes] = round_, loser
                            changes += 1
                    if distance <= kill * kill:
                        squared[a] = -1.0
                        continue
                    nearest[a], squared[a] = node, distance
                    per_length = 1 / math.sqrt(distance)
                    towards[a, 0], towards[a, 1] = dy * per_length, dx * per_length
                    pull[node, 0] += towards[a, 0]
                    pull[node, 1] += towards[a, 1]
                    pullers[node] += 1
        seen = count
        for change in range(changes):
            node = touched[change]
            strength = math.sqrt(pull[node, 0] ** 2 + pull[node, 1] ** 2)
            if pullers[node] == 0 or strength < 1e-6 or count == max_nodes:
                continue
            y = points[node, 0] + step * pull[node, 0] / strength
            x = points[node, 1] + step * pull[node, 1] / strength
            twin = newest_child[node]
            if twin >= 0 and (points[twin, 0] - y) ** 2 + (points[twin, 1] - x) ** 2 < 1e-6:
                continue
            points[count, 0], points[count, 1], parents[count] = y, x, node
            newest_child[node] = count
            count += 1
        if count == seen:
            break
    return points[:count].copy(), parents[:count].copy()


@njit(cache=True)
def _count_tips(parents: np.ndarray) -> np.ndarray:
    tips = np.zeros(len(parents))
    for node in range(len(parents) - 1, -1, -1):
        tips[node] = max(tips[node], 1.0)
        if parents[node] >= 0:
            tips[parents[node]] += tips[node]
    return tips


@njit(cache=True)
def _outside_twigs(parents: np.ndarray, min_nodes: int) -> np.ndarray:
    depth, deepest = np.ones(len(parents), np.int64), np.full(len(parents), -1)
    for node in range(len(parents) - 1, -1, -1):
        parent = parents[node]
        if parent >= 0 and depth[node] >= depth[parent]:
            depth[parent], deepest[parent] = depth[node] + 1, node
    keep = np.ones(len(parents), np.bool_)
    for node, parent in enumerate(parents):
        if parent >= 0:
            keep[node] = keep[parent] and (deepest[parent] == node or depth[node] >= min_nodes)
    return keep
