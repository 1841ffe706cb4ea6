"""The settings that `fit` reads from a trace at the image's own size."""

import numpy as np

from curvtool.skeletons.snap import SnappedTrace

# The small U-Net sees too little around curves that are much thicker than this.
WORKING_RADIUS = 3.5
# The thin curves' radius and the edges' blur in an image that is as sharp as its pixels allow.
SHARP_RADIUS, SHARP_EDGE = 1.15, 0.9
# Fitted to the masks of training images from five data sets; docs/fitting.md has the reasoning.
INSET, WIDTH_RANGE = 0.7, (0.8, 1.12)
SMOOTH_GRAIN, BAND_FOR_GRAIN, WIDEST_BAND = 0.1, 10, 0.55
# Bounds on the faintest synthetic curves' contrast, over the traced ones' and over the noise.
FAINTEST_RANGE, ABOVE_NOISE = (0.35, 0.8), 4.5


def resolution(trace: SnappedTrace) -> float:
    """The size of the finest detail, in pixels: both thin curves and sharp edges bound it."""
    thin = float(np.percentile(trace.curves.radii, 25))
    return min(thin / SHARP_RADIUS, trace.edge / SHARP_EDGE)


def working_zoom(trace: SnappedTrace) -> float:
    """The factor, at most 1, that loses no detail, or that thick curves need."""
    zoom = min(1 / resolution(trace), WORKING_RADIUS / np.percentile(trace.curves.radii, 90))
    # In steps of a quarter power of two, so that noise in the trace seldom changes it.
    return min(1.0, round(2 ** (round(4 * np.log2(zoom)) / 4), 3))


def _excess_grain(trace: SnappedTrace) -> float:
    """Above 0 for ragged curves, such as cracks. A bright curve's grain is only the camera's."""
    return 0.0 if trace.bright else max(trace.grain - SMOOTH_GRAIN, 0)


def drawn_width(trace: SnappedTrace) -> float:
    """How wide people would draw these curves, over how wide they measure.

    They take in every pixel that a sharp curve touches, keep inside a blurred one, and lay a
    band over a ragged one.
    """
    radius = float(trace.curves.radii.mean())
    smooth = np.clip(1 - INSET * (resolution(trace) - 1) / radius, *WIDTH_RANGE)
    band = min(BAND_FOR_GRAIN * _excess_grain(trace), WIDEST_BAND)
    return round(float(smooth + band / radius), 2)


def faintest(trace: SnappedTrace) -> float:
    """The least contrast to train for, as a share of the trace's.

    Ragged curves fade into the noise in other images, however clear the traced one is. Fainter
    smooth lines are more often ones that the tracer left out.
    """
    if not _excess_grain(trace):
        return FAINTEST_RANGE[1]
    return round(float(np.clip(ABOVE_NOISE * trace.noise, *FAINTEST_RANGE)), 2)
