"""A mask's centre lines as a graph of branches, cleared of what thinning invents."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from skimage.morphology import skeletonize

PINHOLE_PX = 4
MIN_TWIG_PX = 3.0
CROSSING_SLACK_PX = 3.0


@dataclass(frozen=True)
class Network:
    """Branches as paths of skeleton pixels. Two that meet share the pixel at which they end.

    `points` is n x 2, and `radii` holds each point's distance to the mask's edge, in pixels.
    A path lists indices into both, and a ring's path ends where it starts.
    `grain` is the size of the steps in the mask's outline, which is above 1 if it was stretched.
    """

    points: np.ndarray
    radii: np.ndarray
    paths: list[list[int]]
    grain: int = 1

    def degrees(self) -> np.ndarray:
        """How many branch ends meet at each point: 1 at a free end, 3 or more at a junction."""
        ends = [node for path in self.paths for node in (path[0], path[-1])]
        return np.bincount(np.array(ends, int), minlength=len(self.points))

    def span(self, path: list[int]) -> float:
        return float(step_lengths(self.points[path]).sum())


def step_lengths(line: np.ndarray) -> np.ndarray:
    steps = line[1:] - line[:-1]
    return np.hypot(steps[:, 0], steps[:, 1])


def stretched(array: np.ndarray, repeats: tuple[int, int]) -> np.ndarray:
    """Each row, and each column, so many times."""
    return array if repeats == (1, 1) else array.repeat(repeats[0], 0).repeat(repeats[1], 1)


def trace_network(mask: np.ndarray, repeats: tuple[int, int] = (1, 1)) -> Network:
    """Thin a mask, once it is `stretched`; prune its spurs; make one junction of each crossing."""
    solid = stretched(_fill_pinholes(mask), repeats)
    # Zhang's thinning, the default, eats diagonal lines that are two pixels wide.
    skeleton = skeletonize(solid, method="lee")
    if not skeleton.any():
        return Network(np.empty((0, 2), int), np.empty(0), [])
    points = np.argwhere(skeleton)
    radii = _depth(solid)[tuple(points.T)] - 0.5
    network = Network(points, radii, list(_walk(_pixel_graph(points))), max(repeats))
    while spurs := _spurs(network):
        kept = [path for index, path in enumerate(network.paths) if index not in spurs]
        network = replace(network, paths=_splice(kept))
    return replace(network, paths=_merge_crossings(network))


def _fill_pinholes(mask: np.ndarray) -> np.ndarray:
    """Thinning would make a ring and two junctions of each."""
    outside = np.pad(~mask, 1, constant_values=True).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(outside, connectivity=4)
    is_pinhole = stats[:, cv2.CC_STAT_AREA] <= PINHOLE_PX
    return mask | is_pinhole[np.asarray(labels, np.int32)[1:-1, 1:-1]]


def _depth(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the background, which also lies all around the image."""
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]


def _pixel_graph(points: np.ndarray) -> csr_array:
    """Links the 8-neighbours among `points`, which are in reading order.

    Junction pixels that touch keep only their shortest spanning tree, so that they form no ring.
    """
    width = points[:, 1].max() + 2  # The spare column keeps a row's end from the next row's start.
    places = points @ [width, 1]
    wanted = places[:, None] + [1, width - 1, width, width + 1]
    found = np.searchsorted(places, wanted).clip(max=len(places) - 1)
    starts, steps = np.nonzero(places[found] == wanted)
    links = np.stack([starts, found[starts, steps]]).astype(np.int32)
    lengths, shape = np.sqrt([1, 2, 1, 2])[steps], (len(points), len(points))
    in_junction = (np.bincount(links.ravel()) >= 3)[links].all(axis=0)
    junctions, rest = (
        csr_array((lengths[chosen], tuple(links[:, chosen])), shape)
        for chosen in (in_junction, ~in_junction)
    )
    one_way = rest + minimum_spanning_tree(junctions)
    return (one_way + one_way.T).astype(bool).sorted_indices()


def _walk(graph: csr_array) -> Iterator[list[int]]:
    """The paths between ends and junctions, then the rings."""
    passes = np.diff(graph.indptr) == 2
    # Along a path, the next pixel is the sum of both neighbours less the one just left.
    sums = np.where(passes, graph @ np.arange(len(passes)), -1).tolist()
    arrivals: set[tuple[int, int]] = set()
    pending = passes.copy()

    def follow(start: int, step: int) -> list[int]:
        path = [start, step]
        while sums[path[-1]] >= 0 and path[-1] != start:
            path.append(sums[path[-1]] - path[-2])
        arrivals.add((path[-1], path[-2]))
        pending[path] = False
        return path

    def neighbours(node: int) -> list[int]:
        return graph.indices[graph.indptr[node] : graph.indptr[node + 1]].tolist()[::-1]

    for start in np.flatnonzero(~passes).tolist():
        yield from (follow(start, n) for n in neighbours(start) if (start, n) not in arrivals)
    for start in np.flatnonzero(pending).tolist():
        if pending[start]:
            yield follow(start, neighbours(start)[0])


def _spurs(network: Network) -> set[int]:
    """The free branches that stand out from their parent by less than its radius, or 3 px."""
    degrees, radii = network.degrees(), network.radii
    by_junction = defaultdict(list)
    for index, path in enumerate(network.paths):
        tip, base = sorted((path[0], path[-1]), key=lambda node: degrees[node])
        if degrees[tip] == 1 and degrees[base] >= 3:
            protrusion = network.span(path) + radii[tip] - radii[base]
            if protrusion < max(MIN_TWIG_PX * network.grain, radii[base]):
                by_junction[base].append((protrusion, index))
    # A blob that is all spurs keeps its longest two, as one short branch.
    return {
        index
        for base, spurs in by_junction.items()
        for _, index in (sorted(spurs)[:-2] if len(spurs) == degrees[base] else spurs)
    }


def _splice(paths: list[list[int]]) -> list[list[int]]:
    """Join the paths that meet in twos, as they do where a spur was pruned."""
    joined = dict(enumerate(paths))
    meeting = defaultdict(list)
    for index, path in joined.items():
        meeting[path[0]].append(index)
        meeting[path[-1]].append(index)
    for node, indices in meeting.items():
        if len(indices) == 2 and indices[0] != indices[1]:
            keep, drop = indices
            head, tail = joined[keep], joined.pop(drop)
            head = head if head[-1] == node else head[::-1]
            tail = tail if tail[0] == node else tail[::-1]
            joined[keep] = head + tail[1:]
            far = meeting[tail[-1]]
            far[far.index(drop)] = keep
    return list(joined.values())


def _merge_crossings(network: Network) -> list[list[int]]:
    """Thinning splits an X into two Ys whose inscribed discs overlap. Join those at the middle."""
    degrees, radii = network.degrees(), network.radii
    to_middle: dict[int, list[int]] = {}
    kept = []
    for path in sorted(network.paths, key=network.span):
        a, b = path[0], path[-1]
        # A junction merges once, so that a dense mesh cannot collapse link by link.
        is_link = a != b and all(degrees[n] >= 3 and n not in to_middle for n in (a, b))
        if (
            is_link
            and network.span(path) <= radii[a] + radii[b] + CROSSING_SLACK_PX * network.grain
        ):
            middle = len(path) // 2
            to_middle[a], to_middle[b] = path[1 : middle + 1], path[middle:-1][::-1]
        else:
            kept.append(path)
    return [to_middle.get(p[0], [])[::-1] + p + to_middle.get(p[-1], []) for p in kept]
