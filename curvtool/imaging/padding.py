"""Rows and columns of one value: padding around a scene, and stitching seams across it."""

from collections.abc import Callable

import numpy as np

from curvtool.imaging.levels import typical_range

Box = tuple[slice, slice]

PROBES = 9
# The share of a flat line that may hold other values, such as hot pixels.
STRAY = 0.01
# A scene has content in each of its first DEPTH lines, over BUSY of their length. A plain ground
# with curves on it has not, even where a straight curve runs along the edge.
DEPTH, BUSY = 32, 0.25
# A step is sharp if this much of it, taken over three pixels, happens in the first.
SHARP = 0.7
# Fewer flat lines than this, beside nearly flat ones, are part of a dim frame.
CHANCE_LINES = 8
# A step below this share of the scene's range may be noise.
FAINT = 0.1
CHUNK = 128


def _differs(lines: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Lines x length: which pixels are not their line's value."""
    unequal = lines != values[..., None, :]
    for channel in range(1, lines.shape[-1]):
        unequal[..., 0] |= unequal[..., channel]
    return unequal[..., 0]


def _flat_lines(lines: np.ndarray, void: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which lines along the first axis hold one value, and each line's value."""
    length = lines.shape[1]
    probes = lines[:, (2 * np.arange(PROBES) + 1) * length // (2 * PROBES)]
    values = np.sort(probes, axis=1)[:, PROBES // 2]
    flat = _differs(probes, values).sum(axis=1) <= 2
    likely = np.flatnonzero(flat)
    for start in range(0, len(likely), CHUNK):
        some = likely[start : start + CHUNK]
        strays = _differs(lines[some], values[some]) & ~void[some]
        flat[some] = strays.sum(axis=1) <= max(STRAY * length, length > 2 * DEPTH)
    return flat, values


def _seams(lines: np.ndarray, flat: np.ndarray, values: np.ndarray) -> list[int]:
    """The flat lines that cut sharply through something, other than the first and the last."""
    found = []
    likely = np.flatnonzero(flat[1:-1]) + 1
    for start in range(0, len(likely), CHUNK):
        some = likely[start : start + CHUNK]
        before, own, after = (_differs(lines[some + step], values[some]) for step in (-1, 0, 1))
        across = before & after
        cuts = (across & ~own).sum(axis=1) >= np.maximum(2, 0.9 * across.sum(axis=1))
        span = np.ptp(typical_range(lines)) if cuts.any() else 0
        for index, where in zip(some[cuts], across[cuts], strict=True):
            beside = np.clip(index + np.array([-1, 1, -3, 3]), 0, len(lines) - 1)
            steps = np.abs(lines[beside][:, where].astype(float) - values[index]).max(axis=2)
            # A drawn line has a plain ground on both sides, and a real one has soft flanks.
            is_even = where.mean() > 0.5 and (steps[0] == np.median(steps[0])).mean() > 0.8
            step = np.median(steps[:2])
            # On a clipped ground, specks of noise may face each other across a line by chance.
            is_plain = where.mean() > BUSY or step > FAINT * span
            if is_plain and not is_even and step >= SHARP * np.median(steps[2:]):
                found.append(int(index))
    return found


def find_seams(pixels: np.ndarray, void: np.ndarray) -> np.ndarray:
    """Lines of one pixel's width and one value, from edge to edge."""
    seams = np.zeros(void.shape, bool)
    for axis in (0, 1):
        lines = pixels.swapaxes(0, axis)
        flat, values = _flat_lines(lines, void.swapaxes(0, axis))
        if found := _seams(lines, flat, values):
            ends = [i for i in (0, -1) if flat[i] and (values[i] == values[found[0]]).all()]
            seams.swapaxes(0, axis)[found + ends] = True
    return seams


def _run(flat: np.ndarray, values: np.ndarray) -> int:
    """How many lines from the start are flat, at the first one's value."""
    return int(np.argmin(np.append(flat & (values == values[0]).all(axis=1), False)))


def _extent(content: np.ndarray) -> int:
    held = np.flatnonzero(content.any(axis=0))
    return int(held[-1] - held[0] + 1) if len(held) else 0


def _padding(lines: np.ndarray, void: np.ndarray, flat: np.ndarray, values: np.ndarray) -> int:
    count = _run(flat, values)
    inside = slice(count, count + DEPTH)
    if not 0 < count <= len(lines) - DEPTH or flat[count:].mean() > 0.9:
        return 0
    if void[0].all():  # A seam along the edge, which is mended already.
        return 0
    # The scene's own lines may be padded at their ends, and seams may lie among them.
    extent = _extent(_differs(lines[count :: len(lines) // DEPTH], values[0]))
    content = _differs(lines[inside], values[0])
    is_busy = (content.sum(axis=1) > BUSY * extent).mean() > 0.9
    # A disc on a plain frame begins with a short line.
    if extent < DEPTH or not is_busy or _extent(content[:1]) < 0.8 * extent:
        return 0
    if content[0].mean() < BUSY:  # Only exactly flat lines are surely no part of a dim frame.
        strays = (_differs(lines[i], values[0]) & ~void[i] for i in range(count))
        count = next((i for i, line in enumerate(strays) if line.any()), count)
        return count if count >= CHANCE_LINES else 0
    seams = _seams(lines, flat, values) if count == 1 else []
    return 0 if any((values[i] == values[0]).all() for i in seams) else count


def _trimmed(pixels: np.ndarray, void: np.ndarray, margin: Callable[..., int]) -> Box:
    """Less the `margin` of each side, until there is none: sides may differ, and pads may nest."""
    box = [slice(0, side) for side in void.shape]
    for _ in range(4):
        before = list(box)
        for axis in (0, 1):
            lines, holes = (array[tuple(box)].swapaxes(0, axis) for array in (pixels, void))
            if not _flat_lines(lines[[0, -1]], holes[[0, -1]])[0].any():
                continue
            flat, values = _flat_lines(lines, holes)
            first, last = (
                margin(*(array[::way] for array in (lines, holes, flat, values))) for way in (1, -1)
            )
            if first + last < len(lines):
                box[axis] = slice(box[axis].start + first, box[axis].stop - last)
        if box == before:
            break
    return box[0], box[1]


def unpadded(pixels: np.ndarray, void: np.ndarray) -> Box:
    """The part inside constant padding of any value. Pixels that are `void` match any."""
    return _trimmed(pixels, void, _padding)


def unframed(pixels: np.ndarray, void: np.ndarray) -> Box:
    """The least box around a solid picture, such as a disc, on a ground of one value.

    Padding of that value cannot be told from the ground, so only this box is the same without it.
    """
    ground = pixels[0, 0]

    def margin(lines: np.ndarray, holes: np.ndarray, flat: np.ndarray, values: np.ndarray) -> int:
        likely = lines[: _run(flat, values)]
        count = next((i for i, line in enumerate(likely) if (line != ground).any()), len(likely))
        return 0 if holes[:count].all() else count  # A seam along the edge is no frame.

    box = _trimmed(pixels, void, margin)
    inside = pixels[box]
    if inside.shape != pixels.shape and min(inside.shape[:2]) >= 2 * DEPTH:
        step = max(inside.shape) // 256 + 1
        if _differs(inside[::step, ::step], ground).mean() > 0.5:
            return box
    return slice(0, void.shape[0]), slice(0, void.shape[1])
