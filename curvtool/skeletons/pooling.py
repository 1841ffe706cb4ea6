"""From snapped traces to the measurements that configure a fit."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from curvtool.curves.measurements import QUANTILES, Measurements
from curvtool.skeletons.snap import SnappedTrace, snap_trace
from curvtool.utils.files import PathLike


def snapped_file(folder: PathLike, image: np.ndarray, skeleton: np.ndarray) -> Path:
    """Where a `Snap` stage keeps this trace. It is named by content, in a bank's half precision."""
    content = hashlib.sha256(image.astype(np.float16).tobytes() + np.argwhere(skeleton).tobytes())
    return Path(folder, "traces", f"{content.hexdigest()[:20]}.npz")


def snap_once(image: np.ndarray, skeleton: np.ndarray, folder: PathLike | None) -> SnappedTrace:
    """From the folder of a `Snap` stage, if that holds it."""
    if folder and (path := snapped_file(folder, image, skeleton)).exists():
        return SnappedTrace.load(path)
    return snap_trace(image, skeleton)


def measure(
    traces: Sequence[SnappedTrace], area: float, label_width: float = 1.0, brush: float = 0.0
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
        label_width=label_width,
        brush=brush,
    )
