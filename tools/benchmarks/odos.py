"""`curvtool.odos` beside a plain SciPy version of it and scikit-image's Frangi filter."""

from collections.abc import Iterator

import numpy as np
import torch
from bench import Bench
from scipy import ndimage
from skimage.filters import frangi
from timing import Row, compare

import curvtool
from curvtool.features.odos import ODoS, sticks
from curvtool.imaging.levels import to_float


def scipy_sticks(plane: np.ndarray, module: ODoS, step: int) -> Iterator[tuple[np.ndarray, ...]]:
    """For each direction: the middle stick's lead over each side stick, and its penalty."""
    radius = module.length // 2
    centre = radius + step
    squares = plane**2
    for stick in sticks(module.length):
        kernel = np.zeros((2 * centre + 1,) * 2, np.float32)
        kernel[tuple(np.transpose(stick) + centre)] = 1 / module.length
        axis = 0 if abs(stick[0][1]) == radius else 1
        left, middle, right = (
            ndimage.correlate(plane, np.roll(kernel, shift, axis), mode="nearest")
            for shift in (-step, 0, step)
        )
        variance = ndimage.correlate(squares, kernel, mode="nearest") - middle**2
        yield middle - left, middle - right, module.kappa * np.sqrt(np.maximum(variance, 0))


def scipy_odos(grey: np.ndarray, module: ODoS) -> np.ndarray:
    """The steps and the orientation of `module`, for dark lines."""
    channels = []
    for index, step in enumerate(module.steps):
        plane = 0.5 - grey
        for turn, kind in enumerate(module.cascade.split("-")):
            combine = np.maximum if kind == "max" else np.minimum
            orients = turn == 0 and index == len(module.steps) // 2
            best, for_orientation = np.zeros_like(plane), []
            for left, right, penalty in scipy_sticks(plane, module, step):
                best = np.maximum(best, combine(left, right) - penalty)
                if orients:
                    for_orientation.append(np.maximum(left, right) - penalty)
            if orients:
                stack = np.stack(for_orientation)
                orientation = np.where(stack.max(0) > 0, stack.argmax(0) + 1, 0) / len(stack)
            plane = best
        channels.append(plane * module.gain)
    return np.dstack([*channels, orientation])


def odos(bench: Bench) -> Iterator[Row]:
    image, module = to_float(bench.image), ODoS(3)
    grey = image[..., 1].copy()
    gap = np.abs(curvtool.odos(image)[..., 3:] - scipy_odos(grey, module))
    # The orientation differs where sticks tie.
    assert gap[..., :-1].max() < 1e-3 * module.gain and (gap[..., -1] > 1e-6).mean() < 0.02
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # SciPy and scikit-image use no more.
    ours, plain, peer = bench.timer.medians(
        lambda: curvtool.odos(image),
        lambda: scipy_odos(grey, module),
        lambda: frangi(grey, sigmas=(1, 2, 3)),
        warm_up=0,
    )
    torch.set_num_threads(threads)
    work = "ODoS of a DRIVE image, one thread"
    yield compare(work, ours, "plain SciPy", plain)
    yield compare(work, ours, "`frangi` at three scales", peer)
