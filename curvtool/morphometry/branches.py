"""Each branch as a smooth centre line with a width at every point.

Summing pixel steps overstates a length by up to 8%, depending on its angle, so paths are smoothed
first. A distance transform can be a pixel off in width, so width is area over length instead.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.ndimage import correlate1d
from scipy.spatial import cKDTree

from curvtool.imaging.calibration import PixelSize
from curvtool.morphometry.network import Network, step_lengths, stretched, trace_network
from curvtool.morphometry.tips import find_tip

SMOOTHING_PX = 2.5
# Limits on cutting oblong pixels. Past them, free ends and crossings are placed less well.
MAX_CUTS, MAX_CUT_PIXELS = 16, 120_000_000


@dataclass(frozen=True)
class Branch:
    """A centre line of n x 2 points and its n widths, in pixels until it is scaled."""

    points: np.ndarray
    widths: np.ndarray
    free_ends: int
    component: int

    @cached_property
    def shares(self) -> np.ndarray:
        return _shares(self.points)

    @property
    def length(self) -> float:
        return float(self.shares.sum())

    @cached_property
    def chord(self) -> float:
        return float(np.hypot(*(self.points[-1] - self.points[0])))

    @cached_property
    def tangents(self) -> np.ndarray:
        """A unit vector along the line at each point."""
        steps = np.gradient(self.points, axis=0)
        lengths = np.hypot(*steps.T)[:, None]
        return np.where(lengths > 1e-9, steps / np.maximum(lengths, 1e-9), [0.0, 1.0])

    def stretches(self, pixel: PixelSize) -> np.ndarray:
        """At each point, the true width of a curve that is one pixel wide.

        Oblong pixels shear a curve, but its width is still its area over its length.
        """
        if pixel.width == pixel.height:
            return np.full(len(self.points), float(pixel.width))
        return pixel.width * pixel.height / np.hypot(*(self.tangents * _sides(pixel)).T)

    def scaled(self, pixel: PixelSize) -> "Branch":
        """The same branch in the unit of `pixel`."""
        points, widths = self.points * _sides(pixel), self.widths * self.stretches(pixel)
        return replace(self, points=points, widths=widths)


def _sides(pixel: PixelSize) -> tuple[float, float]:
    return pixel.height, pixel.width


def find_branches(components: np.ndarray, pixel: PixelSize) -> tuple[list[Branch], int]:
    """The branches of an image of a mask's components, in its pixels, and how many junctions.

    Oblong pixels squash ends and crossings, so they are first cut into nearly square ones.
    """
    repeats = _repeats(pixel, components.size)
    network = trace_network(components > 0, repeats)
    branches = _fit_branches(network, stretched(components, repeats))
    if repeats != (1, 1):
        part = PixelSize(1 / repeats[1], 1 / repeats[0])
        shrunk = (branch.scaled(part) for branch in branches)
        branches = [replace(b, points=b.points + np.subtract(_sides(part), 1) / 2) for b in shrunk]
    return branches, int((network.degrees() >= 3).sum())


def _repeats(pixel: PixelSize, size: int) -> tuple[int, int]:
    """Into how many rows and columns each of `size` pixels is cut."""
    aspect = max(_sides(pixel)) / min(_sides(pixel))
    most = max(min(MAX_CUTS, MAX_CUT_PIXELS // size), 1)
    choices = [(many, few) for few in (1, 2) for many in range(1, most // few + 1)]
    many, few = min(choices, key=lambda pair: round(abs(np.log(pair[0] / pair[1] / aspect)), 9))
    return (many, few) if pixel.height > pixel.width else (few, many)


def _fit_branches(network: Network, components: np.ndarray) -> list[Branch]:
    """The network's branches, given the mask as an image of its components' labels."""
    if not network.paths:
        return []
    degrees, grain = network.degrees(), network.grain
    paths = [_trim(network, path, degrees) for path in network.paths]
    lines = [_smooth(network.points[path], degrees[path[0]] == 2, grain) for path in paths]
    # A path may run through a filled pinhole, which has the background's label, 0.
    at_points = components[tuple(network.points.T)]
    labels = [int(at_points[path].max()) for path in paths]
    branches = []
    for whole, path, line, label, (areas, caps) in zip(
        network.paths, paths, lines, labels, _share_out(components, lines, labels), strict=True
    ):
        ends = degrees[whole[0]], degrees[whole[-1]]
        widths = _widths(line, areas, network.radii[path], ends, grain)
        if ends[0] == 1:
            tip = find_tip(line, widths[0], caps[0], components.shape, grain)
            line, widths = np.vstack([tip, line]), np.append(widths[0], widths)
        if ends[1] == 1:
            tip = find_tip(line[::-1], widths[-1], caps[1], components.shape, grain)
            line, widths = np.vstack([line, tip]), np.append(widths, widths[-1])
        branches.append(Branch(line, widths, ends.count(1), label))
    return branches


@cache
def _kernels(grain: int) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian, and one that adds its smoothed residual back, so that bends do not shrink."""
    sigma = SMOOTHING_PX * grain
    radius = round(4 * sigma)
    gaussian = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    gaussian /= gaussian.sum()
    return gaussian, 2 * np.pad(gaussian, radius) - np.convolve(gaussian, gaussian)


def _shares(line: np.ndarray) -> np.ndarray:
    """The length that each point stands for: half of the step on either side."""
    return np.convolve(step_lengths(line), [0.5, 0.5])


def _trim(network: Network, path: list[int], degrees: np.ndarray) -> list[int]:
    """Cut off the path's free ends, where thinning veers into a corner of the mask."""
    limit = (len(path) - 1) // 3
    for _ in range(2):
        if degrees[path[0]] == 1:
            in_cap = (
                np.arange(limit + 1) <= 1.5 * network.radii[path[: limit + 1]] + 2 * network.grain
            )
            path = path[np.flatnonzero(in_cap)[-1] :]
        path = path[::-1]
    return path


def _smooth(points: np.ndarray, ring: bool, grain: int) -> np.ndarray:
    """Remove the pixel staircase. The ends stay where they are."""
    _, kernel = _kernels(grain)
    margin, last = len(kernel) // 2, len(points) - 1
    turns, index = np.divmod(np.arange(-margin, last + margin + 1), last if ring else 2 * last)
    # A ring repeats. An open line is continued by turning it about each end, again and again.
    cycle = points if ring else np.concatenate([points, 2 * points[-1] - points[-2::-1]])
    padded = cycle[index] + turns[:, None] * (cycle[-1] - cycle[0])
    smooth = correlate1d(padded, kernel, axis=0, output=float)[margin:-margin]
    if ring:
        smooth[-1] = smooth[0]
    return smooth


def _share_out(
    components: np.ndarray, lines: list[np.ndarray], labels: list[int]
) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
    """For each line: the count of pixels nearest to each point, and those nearest to each end."""
    counts = np.array([len(line) for line in lines])
    stops = counts.cumsum()
    # A third coordinate keeps the components apart, so that none takes another's pixels.
    apart = float(sum(components.shape))
    places = np.column_stack([np.vstack(lines), np.repeat(labels, counts) * apart])
    tree = cKDTree(places)
    has_line, is_end = np.zeros(components.max() + 1, bool), np.zeros(tree.n, bool)
    has_line[labels] = is_end[stops - counts] = is_end[stops - 1] = True
    has_line[0] = False
    areas, at_ends = np.zeros(tree.n), []
    for top in range(0, len(components), 512):  # In bands, to bound the memory.
        band = components[top : top + 512]
        rows, columns = np.nonzero(has_line[band])
        _, owners = tree.query(np.column_stack([rows + top, columns, band[rows, columns] * apart]))
        np.add.at(areas, owners, 1.0)
        at_ends.append(np.column_stack([rows + top, columns, owners])[is_end[owners]])
    caps = np.vstack(at_ends)
    caps = caps[np.argsort(caps[:, 2])]
    first = np.searchsorted(caps[:, 2], np.arange(tree.n + 1))
    for start, stop in zip(stops - counts, stops, strict=True):
        yield areas[start:stop], [caps[first[n] : first[n + 1], :2] for n in (start, stop - 1)]


def _widths(
    line: np.ndarray, areas: np.ndarray, radii: np.ndarray, degrees: tuple[int, int], grain: int
) -> np.ndarray:
    """Area over length around each point. Caps and junctions take the nearest clear width."""
    clear = np.ones(len(line), bool)
    for end, degree in zip((0, -1), degrees, strict=True):
        if degree != 2:
            clear &= np.hypot(*(line - line[end]).T) > (1.5 * radii[end] + 1 if degree > 2 else 0)
    if clear.sum() < 2:
        return 2.0 * radii
    area, length = correlate1d(np.array([areas, _shares(line)])[:, clear], _kernels(grain)[0])
    return np.interp(np.arange(len(line)), np.flatnonzero(clear), area / length)
