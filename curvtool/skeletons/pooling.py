"""From snapped traces to the measurements that configure a fit."""

from collections.abc import Sequence

import numpy as np

from curvtool.curves.measurements import QUANTILES, Measurements
from curvtool.skeletons.snap import SnappedTrace


def measure(
    traces: Sequence[SnappedTrace], area: float, width_scale: float = 1.0, brush: float = 0.0
) -> Measurements:
    """`area` is the number of pixels in the traced images' fields of view."""
    radii = np.concatenate([trace.curves.radii for trace in traces])
    contrast = np.concatenate([trace.contrast for trace in traces])
    logs = np.log(np.maximum(contrast, max(0.1 * np.median(contrast), 1e-4)))
    knots = np.quantile(radii, QUANTILES)
    nearness = np.exp(-0.5 * (np.log(radii / knots[:, None]) / 0.2) ** 2) + 1e-12
    typical = nearness @ logs / nearness.sum(axis=1)
    return Measurements(
        bright=traces[0].bright,
        colour=np.mean([trace.colour for trace in traces], axis=0).tolist(),
        edge=float(np.mean([trace.edge for trace in traces])),
        grain=float(np.mean([trace.grain for trace in traces])),
        radii=knots.tolist(),
        contrasts=np.exp(typical).tolist(),
        spread=float(np.std(logs - np.interp(radii, knots, typical))),
        density=len(radii) / area,
        width_scale=width_scale,
        brush=brush,
    )
