"""The two settings that `fit` reads from a trace at the image's own size: zoom and label width."""

import numpy as np

from curvtool.skeletons.snap import SnappedTrace

# The small U-Net sees too little around curves that are much thicker than this.
WORKING_RADIUS = 3.5
# The thin curves' radius and the edges' blur in an image that is as sharp as its pixels allow.
SHARP_RADIUS, SHARP_EDGE = 1.15, 0.9
# Fitted to the masks of training images from five data sets; docs/fitting.md has the reasoning.
INSET, WIDTH_RANGE = 0.7, (0.8, 1.12)
SMOOTH_GRAIN, BAND_FOR_GRAIN, WIDEST_BAND = 0.1, 10, 0.55


def resolution(trace: SnappedTrace) -> float:
    """The size of the finest detail, in pixels: both thin curves and sharp edges bound it."""
    thin = float(np.percentile(trace.curves.radii, 25))
    return min(thin / SHARP_RADIUS, trace.edge / SHARP_EDGE)


def working_zoom(trace: SnappedTrace) -> float:
    """The factor, at most 1, that loses no detail, or that thick curves need."""
    zoom = min(1 / resolution(trace), WORKING_RADIUS / np.percentile(trace.curves.radii, 90))
    # In steps of a quarter power of two, so that noise in the trace seldom changes it.
    return min(1.0, round(2 ** (round(4 * np.log2(zoom)) / 4), 3))


def drawn_width(trace: SnappedTrace) -> float:
    """How wide people would draw these curves, over how wide they measure.

    They take in every pixel that a sharp curve touches, keep inside a blurred one, and lay a
    band over a ragged one. A bright curve's grain is the camera's, and says nothing of its shape.
    """
    radius = float(trace.curves.radii.mean())
    smooth = np.clip(1 - INSET * (resolution(trace) - 1) / radius, *WIDTH_RANGE)
    band = np.clip(BAND_FOR_GRAIN * (trace.grain - SMOOTH_GRAIN), 0, WIDEST_BAND)
    return round(float(smooth + (0 if trace.bright else band / radius)), 2)
