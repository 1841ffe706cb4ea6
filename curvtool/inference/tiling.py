"""Prediction of an image of any size in bounded memory."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from curvtool.imaging.geometry import Zoom, resize, zoomed_shape
from curvtool.imaging.images import to_channels
from curvtool.imaging.levels import HEADROOM, Range, to_float, value_range
from curvtool.imaging.scene import Scene
from curvtool.imaging.voids import wide_voids
from curvtool.inference.contract import Predictable
from curvtool.utils.device import autocast, to_numpy, to_tensor

# With margins of 64 or 120, a large image takes at most 1.23 or 1.51 times the work of its pixels.
TILE = 1280
# Smaller tiles repeat more work, but leave room for a huge image's own pixels.
HUGE_PIXELS, HUGE_TILE = 25_000_000, 640
# A margin holds the preprocessor's reach, and the part of a network's that has any weight.
MARGIN, NETWORK_REACH = 64, 40
WHITE_16 = 65535


def stride(tile: int, margin: int, multiple: int = 1) -> int:
    """The longest step from one window to the next."""
    return max(multiple, (tile - 2 * min(margin, tile // 4)) // multiple * multiple)


def spans(
    length: int, tile: int, margin: int, multiple: int = 1, shrink: bool = False
) -> Iterator[tuple[slice, slice]]:
    """Cover one axis with (window to read, part of the axis that it answers for).

    Windows start on a `multiple`, so that pooling sees the grid that it would in the whole image.
    `shrink` makes them as short as their number allows, where the last would repeat much work.
    """
    if length <= tile:
        yield slice(0, length), slice(0, length)
        return
    step = stride(tile, margin, multiple)
    if shrink:
        overlap = tile - step
        count = math.ceil((length - overlap) / step)
        step = math.ceil((length - overlap) / (count * multiple)) * multiple
        tile = step + overlap
    last = math.ceil((length - tile) / multiple) * multiple
    starts = [*range(0, last, step), last]
    edges = [0, *((before + tile + after) // 2 for before, after in pairwise(starts)), length]
    for start, part in zip(starts, pairwise(edges), strict=True):
        yield slice(start, min(start + tile, length)), slice(*part)


def tiles(
    shape: tuple[int, ...], tile: int, margin: int, multiple: int = 1, shrink: bool = False
) -> Iterator[tuple[tuple[slice, ...], tuple[slice, ...], tuple[slice, ...]]]:
    """(window to read, part of the image that it answers for, that part within the window)."""
    for axes in product(*(list(spans(side, tile, margin, multiple, shrink)) for side in shape[:2])):
        window, part = zip(*axes, strict=True)
        inner = tuple(slice(p.start - w.start, p.stop - w.start) for w, p in axes)
        yield window, part, inner


class Tiling(NamedTuple):
    """The arguments of `tiles` that a model needs."""

    tile: int
    margin: int
    multiple: int
    shrink: bool

    @classmethod
    def of(cls, model: Predictable, tile: int = TILE) -> "Tiling":
        # A network with a limit attends across its whole window, so all windows keep one size.
        limit = model.network.max_tile
        margin = max(MARGIN, model.preprocessor.reach + NETWORK_REACH)
        return cls(min(tile, limit or tile), margin, model.size_multiple, shrink=limit is None)


def _zoomed(
    pixels: np.ndarray, black_white: Range, shape: tuple[int, int]
) -> tuple[np.ndarray, Range]:
    """In 16 bits, a channel at a time: float32 takes too much memory, and 8 bits round too much.

    Also the values that now mean black and white. Those beyond them are kept.
    """
    extremes = to_float(np.array([pixels.min(), pixels.max()]), black_white)
    least, most = extremes.clip([-HEADROOM, 1], [0, HEADROOM]).tolist()
    gain = WHITE_16 / (most - least)
    zoomed = np.empty((*shape, pixels.shape[2]), np.uint16)
    plane = np.empty(pixels.shape[:2], np.uint16)
    for channel in range(pixels.shape[2]):
        for top in range(0, len(plane), 256):
            band = to_float(pixels[top : top + 256, :, channel], black_white)
            plane[top : top + 256] = np.rint((band.clip(least, most) - least) * gain)
        zoomed[..., channel] = resize(plane, shape)
    return zoomed, (-least * gain, (1 - least) * gain)


def mean_probability(model: Callable[[Tensor], Tensor], image: Tensor, flips: bool) -> Tensor:
    total = model(image).sigmoid()
    if not flips:
        return total
    for axes in ([2], [3], [2, 3]):
        total = total + model(image.flip(axes)).sigmoid().flip(axes)
    return total / 4


@torch.inference_mode()
def tiled_probability(
    model: Predictable,
    pixels: np.ndarray,
    prepared: Callable[[np.ndarray], np.ndarray],
    flips: bool,
    tile: int = TILE,
    float32: bool = False,
) -> np.ndarray:
    """At the size of `pixels`. `prepared` turns a window of them into the model's input."""
    device, flips = next(model.parameters()).device, flips and not model.flips
    probability = np.empty(pixels.shape[:2], np.float32)
    for window, part, inner in tiles(pixels.shape, *Tiling.of(model, tile)):
        image = to_tensor(prepared(pixels[window])[None], device)
        with autocast(device, enabled=not float32):
            result = mean_probability(model, image, flips)
        probability[part] = result[0, 0][inner].cpu().numpy()
    return probability


def scene_probability(
    model: Predictable,
    scene: Scene,
    zoom: Zoom,
    flips: bool = False,
    tile: int | None = None,
    float32: bool = False,
) -> np.ndarray:
    """The foreground probability (float32) at the file's size. It is 0 in padding and wide voids.

    The network runs in bfloat16 where the processor has it, unless `float32` is set.
    """
    pixels, stretched = scene.pixels, model.preprocessor.stretched
    black_white, shape = value_range(pixels, stretched), zoomed_shape(pixels.shape, zoom)
    if tile is None:
        is_huge = max(scene.void.size, math.prod(shape)) > HUGE_PIXELS
        tile = HUGE_TILE + 4 * (Tiling.of(model).margin - MARGIN) if is_huge else TILE
    if shape != scene.void.shape:
        pixels, black_white = _zoomed(pixels, black_white, shape)

    def prepared(window: np.ndarray) -> np.ndarray:
        image = to_float(window, black_white)
        # Preprocessors of plain levels may take a logarithm.
        np.clip(image, -HEADROOM if stretched else 0, HEADROOM, out=image)
        return to_channels(image, model.channels)

    probability = tiled_probability(model, pixels, prepared, flips, tile, float32)
    del pixels
    probability = resize(probability, scene.void.shape)
    if scene.void.any():
        probability[wide_voids(scene.void)] = 0
    return scene.placed(probability)


def predict_probability(
    model: Predictable,
    pixels: np.ndarray,
    flips: bool = False,
    tile: int | None = None,
    float32: bool = False,
    zoom: Zoom | None = None,
) -> np.ndarray:
    """As `scene_probability`, of pixels from `read_pixels`. `zoom` replaces the model's own."""
    return scene_probability(model, model.scene(pixels), zoom or model.zoom, flips, tile, float32)


def blend_tiles(
    draw: Callable[[Tensor], Tensor],
    planes: np.ndarray,
    tile: int | None,
    multiple: int,
    device: torch.device,
) -> np.ndarray:
    """Run a generator over H x W x C `planes` in cross-faded tiles that overlap by a quarter.

    Generators normalise over their whole input, so they do best at the size that they trained on.
    """
    height, width = planes.shape[:2]
    padding = [(0, max(-side % multiple, 2 * multiple - side)) for side in (height, width)]
    planes = np.pad(planes, [*padding, (0, 0)], mode="symmetric")
    sizes = [min(tile or side, side) for side in planes.shape[:2]]
    windows = [window for window, _, _ in tiles(planes.shape, max(sizes), max(sizes) // 8)]
    fade = np.outer(*(np.hanning(size + 2)[1:-1] for size in sizes))[..., None]
    at_once = max(1, 2**16 // fade.size)
    drawn = np.concatenate([
        to_numpy(draw(to_tensor(np.stack([planes[w] for w in windows[i : i + at_once]]), device)))
        for i in range(0, len(windows), at_once)
    ])  # fmt: skip
    total = np.zeros((*planes.shape[:2], drawn.shape[-1]))
    weight = np.zeros((*planes.shape[:2], 1))
    for window, piece in zip(windows, drawn, strict=True):
        total[window] += piece * fade
        weight[window] += fade
    return (total / weight)[:height, :width].astype(np.float32)
