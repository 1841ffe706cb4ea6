"""The settings that `fit` reads from a trace at the image's own size."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from curvtool.errors import InputError
from curvtool.skeletons.snap import SnappedTrace

# The small U-Net sees too little around curves that are much thicker than this.
WORKING_RADIUS = 3.5
# The thin curves' radius and the edges' blur in an image that is as sharp as its pixels allow.
SHARP_RADIUS, SHARP_EDGE = 1.15, 0.9
# Fitted to the masks of training images from five data sets; docs/fitting.md has the reasoning.
OUTSET, INSET, WIDTH_RANGE = 0.35, 0.8, (0.92, 1.25)
SMOOTH_GRAIN, RAGGED_GRAIN, BRUSH = 0.1, 0.15, 1.4
# Bounds on the faintest synthetic curves' contrast, over the traced ones' and over the noise.
FAINTEST_RANGE, ABOVE_NOISE = (0.35, 0.8), 4.5


def read_settings(named: Sequence[tuple[str, SnappedTrace]], width_scale: float) -> dict[str, Any]:
    """From each traced image's name and trace. `width_scale` multiplies the two widths."""
    traces = [trace for _, trace in named]
    for name, trace in named:
        if trace.bright != traces[0].bright:
            raise InputError(
                f"{name}: its traced curves are bright and those of {named[0][0]} dark, "
                "or the reverse"
            )

    def typical(setting: Callable[[SnappedTrace], float]) -> float:
        return float(np.median([setting(trace) for trace in traces]))

    return dict(
        channels=min(len(trace.colour) for trace in traces),
        polarity="bright" if traces[0].bright else "dark",
        zoom=typical(working_zoom),
        label_width=width_scale * typical(drawn_width),
        brush=width_scale * typical(brush),
        wear=typical(raggedness),
        faintest=typical(faintest),
        threshold=typical(threshold),
    )


def resolution(trace: SnappedTrace) -> float:
    """The size of the finest detail, in pixels: both thin curves and sharp edges bound it."""
    thin = float(np.percentile(trace.curves.radii, 25))
    return min(thin / SHARP_RADIUS, trace.edge / SHARP_EDGE)


def working_zoom(trace: SnappedTrace) -> float:
    """The factor, at most 1, that loses no detail, or that thick curves need."""
    zoom = min(1 / resolution(trace), WORKING_RADIUS / np.percentile(trace.curves.radii, 90))
    # In steps of a quarter power of two, so that noise in the trace seldom changes it.
    return min(1.0, round(2 ** (round(4 * np.log2(zoom)) / 4), 3))


def raggedness(trace: SnappedTrace) -> float:
    """From 0 for vessels to 1 for cracks. A bright curve's grain is only the camera's."""
    share = float(np.interp(trace.grain, (SMOOTH_GRAIN, RAGGED_GRAIN), (0, 1)))
    return 0.0 if trace.bright else round(share, 2)


def drawn_width(trace: SnappedTrace) -> float:
    """How wide people would draw these curves, over how wide they measure.

    They take in every pixel that a sharp curve touches, and keep inside a blurred one.
    For a ragged curve, the `brush` takes the place of both.
    """
    outset = (OUTSET - INSET * max(trace.edge - 1, 0)) * (1 - raggedness(trace))
    return round(float(np.clip(1 + outset / trace.curves.radii.mean(), *WIDTH_RANGE)), 2)


def brush(trace: SnappedTrace) -> float:
    """The radius with which people paint over a ragged curve, however thin it is."""
    return round(BRUSH * raggedness(trace), 2)


def threshold(trace: SnappedTrace) -> float:
    """Among smooth dark curves, a model is too ready to take a faint shadow for one."""
    return 0.5 if trace.bright or raggedness(trace) else 0.6


def faintest(trace: SnappedTrace) -> float:
    """The least contrast to train for, as a share of the trace's.

    Ragged curves fade into the noise in other images, however clear the traced one is. Fainter
    smooth lines are more often ones that the tracer left out.
    """
    if not raggedness(trace):
        return FAINTEST_RANGE[1]
    return round(float(np.clip(ABOVE_NOISE * trace.noise, *FAINTEST_RANGE)), 2)
