"""Space colonization as one first writes it, as the reference for the fast one."""

import numpy as np
from scipy.spatial import cKDTree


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
