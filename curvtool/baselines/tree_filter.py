"""Smoothing along the minimum spanning tree of an image's pixels, in linear time.

The affinity of two pixels is exp(-D), where D sums the costs of the tree's edges between them.
The tree is built and walked on the CPU, whatever the device.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor


def edge_costs(features: Tensor) -> Tensor:
    """The squared difference of batch x C x H x W features over each edge: batch x edges."""
    return torch.cat([features.diff(dim=axis).square().sum(1).flatten(1) for axis in (2, 3)], 1)


@cache
def _edge_ends(height: int, width: int) -> np.ndarray:
    """Edges x 2 pixel numbers, in the order of `edge_costs`."""
    pixel = np.arange(height * width).reshape(height, width)
    pairs = (pixel[:-1], pixel[1:]), (pixel[:, :-1], pixel[:, 1:])
    return np.concatenate([np.stack(pair, -1).reshape(-1, 2) for pair in pairs])


def tree_filter(values: Tensor, costs: Tensor) -> Tensor:
    """Each pixel's mean of the batch x 1 x H x W `values`, weighted by affinity to it.

    Gradients reach the values and the costs.
    """
    batch, _, height, width = values.shape
    cheapest = np.argsort(costs.detach().cpu().numpy(), axis=1)
    trees = _spanning_trees(cheapest, _edge_ends(height, width), height * width)
    children, parents, edges = trees
    passing = (-costs.gather(1, torch.from_numpy(edges).to(costs.device))).exp()
    planes = torch.stack([values.view(batch, -1), values.new_ones(batch, height * width)], -1)
    sums = _AffinitySum.apply(planes.cpu(), passing.cpu(), children, parents).to(values.device)
    return (sums[..., 0] / sums[..., 1]).view_as(values)


class _AffinitySum(torch.autograd.Function):
    """A x for batch x pixels x planes, where A multiplies `passing` over the edges of a path."""

    @staticmethod
    def forward(
        context: Any, planes: Tensor, passing: Tensor, children: np.ndarray, parents: np.ndarray
    ) -> Tensor:
        context.tree = passing.detach().numpy(), children, parents
        context.below, context.whole = _sums(planes.detach().numpy(), *context.tree)
        return torch.tensor(context.whole)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        below, whole = _sums(gradient.contiguous().numpy(), *context.tree)  # A is symmetric.
        slopes = _slopes(context.below, context.whole, below, whole, *context.tree)
        return torch.from_numpy(whole), torch.from_numpy(slopes), None, None


@njit(cache=True)
def _root(leaders: np.ndarray, pixel: int) -> int:
    while leaders[pixel] != pixel:
        leaders[pixel] = leaders[leaders[pixel]]
        pixel = leaders[pixel]
    return pixel


@njit(cache=True)
def _spanning_trees(cheapest: np.ndarray, ends: np.ndarray, pixels: int) -> np.ndarray:
    """Kruskal's algorithm. Gives (child, parent, edge) x batch x edges, from the leaves inwards."""
    trees = np.empty((3, len(cheapest), pixels - 1), np.int64)
    for item in range(len(cheapest)):
        leaders = np.arange(pixels)
        # XOR stands in for a list of a pixel's edges: once it is a leaf, only the last one is left.
        degrees, linked = np.zeros(pixels, np.int64), np.zeros(pixels, np.int64)
        for edge in cheapest[item]:
            first, second = _root(leaders, ends[edge, 0]), _root(leaders, ends[edge, 1])
            if first != second:
                leaders[max(first, second)] = min(first, second)
                for side in range(2):
                    degrees[ends[edge, side]] += 1
                    linked[ends[edge, side]] ^= edge
        done = 0
        for start in range(pixels):
            leaf = start
            while degrees[leaf] == 1:
                edge = linked[leaf]
                parent = ends[edge, 0] + ends[edge, 1] - leaf
                trees[0, item, done], trees[1, item, done] = leaf, parent
                trees[2, item, done] = edge
                done += 1
                degrees[leaf] = 0
                degrees[parent] -= 1
                linked[parent] ^= edge
                leaf = parent
    return trees


@njit(cache=True)
def _sums(
    planes: np.ndarray, passing: np.ndarray, children: np.ndarray, parents: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """At each pixel, the affinity-weighted sums over its subtree and over the whole tree."""
    below = planes.copy()
    batch, edges = passing.shape
    for item in range(batch):
        for edge in range(edges):
            child, parent, share = children[item, edge], parents[item, edge], passing[item, edge]
            for plane in range(planes.shape[2]):
                below[item, parent, plane] += share * below[item, child, plane]
    whole = below.copy()
    for item in range(batch):
        for edge in range(edges - 1, -1, -1):
            child, parent, share = children[item, edge], parents[item, edge], passing[item, edge]
            for plane in range(planes.shape[2]):
                beyond = whole[item, parent, plane] - share * below[item, child, plane]
                whole[item, child, plane] += share * beyond
    return below, whole


@njit(cache=True)
def _slopes(
    x_below: np.ndarray,
    x_whole: np.ndarray,
    g_below: np.ndarray,
    g_whole: np.ndarray,
    passing: np.ndarray,
    children: np.ndarray,
    parents: np.ndarray,
) -> np.ndarray:
    """The derivative of g A x by each edge's `passing`: the pairs whose path crosses that edge."""
    slopes = np.zeros_like(passing)
    for item in range(len(passing)):
        for edge in range(passing.shape[1]):
            child, parent, share = children[item, edge], parents[item, edge], passing[item, edge]
            for plane in range(x_below.shape[2]):
                x, g = x_below[item, child, plane], g_below[item, child, plane]
                slopes[item, edge] += g * (x_whole[item, parent, plane] - share * x)
                slopes[item, edge] += x * (g_whole[item, parent, plane] - share * g)
    return slopes
