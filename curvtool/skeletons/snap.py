"""Snapping a rough trace to the curves under it, and reading their width and contrast.

Cross-sections along the trace are matched against blurred bars (`cross_section`) of many offsets
and radii. The renderer draws the same bars, so what it draws measures as the real curves do.
"""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from curvtool.curves.shapes import Curves, cross_section
from curvtool.imaging.filling import smooth_fill
from curvtool.imaging.geometry import blur, field_of_view, values_at
from curvtool.skeletons.sections import match_bars, pooled, sections_of
from curvtool.utils.files import atomic

LOG_FLOOR = 0.02
MIN_RADIUS = 0.7
_bar = np.vectorize(cross_section)


@dataclass(frozen=True)
class SnappedTrace:
    """One short segment for each traced pixel.

    `contrast` is each one's peak height, along the unit vector `colour`: in log
    intensity for dark curves, which absorb light, and in intensity for bright ones.
    `peak` is the same with the ground's own level added.
    `edge` is the blur of a typical curve, in pixels. `noise` is how much the ground changes from
    pixel to pixel, and `grain` how much more the curves do, both as shares of their contrast.
    """

    curves: Curves
    contrast: np.ndarray
    peak: np.ndarray
    bright: bool
    colour: np.ndarray
    edge: float
    noise: float
    grain: float

    def save(self, path: Path) -> None:
        arrays = {name: value for name, value in vars(self).items() if name != "curves"}
        arrays |= self.curves.to_arrays()
        with atomic(path) as temporary:
            np.savez(temporary, **arrays)

    @classmethod
    def load(cls, path: Path) -> "SnappedTrace":
        with np.load(path) as file:
            arrays = {name: value if value.ndim else value.item() for name, value in file.items()}
        names = [field.name for field in fields(cls) if field.name != "curves"]
        return cls(Curves.from_arrays(arrays), **{name: arrays[name] for name in names})


def normals_of(points: np.ndarray, reach: float) -> np.ndarray:
    """Unit vectors across the line, from the spread of the points within `reach`."""
    first, second = cKDTree(points).query_pairs(reach, output_type="ndarray").T
    doubled = ((points[second] - points[first]) @ np.array([1j, 1])) ** 2
    total = np.zeros(len(points), complex)
    np.add.at(total, np.append(first, second), np.tile(doubled, 2))
    angle = np.angle(total) / 2
    return np.column_stack([np.cos(angle), -np.sin(angle)])


def _overall(image: np.ndarray, points: np.ndarray) -> tuple[bool, np.ndarray, np.ndarray, float]:
    """Polarity, colour, channel weights and rough radius, where the trace stands out most."""
    scales = 2 ** np.arange(0, np.log2(max(min(image.shape[:2]) / 40, 2)) + 0.1, 0.5)
    normals, logs = normals_of(points, 5), np.log(image + LOG_FLOOR)
    ridges = []
    for scale in scales:
        smooth, at = blur(logs, scale / 2), np.array([-2.0, 0, 2]) * scale
        values = [sections_of(plane, points, normals, at) for plane in np.moveaxis(smooth, 2, 0)]
        ridges.append(np.stack(values, axis=1) @ np.array([-0.5, 1, -0.5]))
    # A ridge's response levels off above its own scale; the divisor turns that into a peak.
    strength = np.linalg.norm(np.mean(ridges, axis=1), axis=1) / scales**0.5
    best = int(np.argmax(strength))
    mean = ridges[best].mean(axis=0)
    colour = np.abs(mean) + 1e-6
    colour /= np.linalg.norm(colour)
    weights = colour**2 / (ridges[best].var(axis=0) + 1e-9) ** 1.5
    return bool(mean.sum() > 0), colour, weights / (weights @ colour), float(scales[best])


def _steadied(
    radius: np.ndarray, contrast: np.ndarray, points: np.ndarray, count: int
) -> np.ndarray:
    """Radii without the wild ones of faint stretches and crossings."""
    order = np.argsort(contrast, kind="stable")
    typical = np.empty_like(radius)
    typical[order] = ndimage.median_filter(radius[order], len(order) // 8 + 1)
    _, around = cKDTree(points).query(points, list(range(1, min(len(points), count) + 1)))
    return np.median(np.minimum(radius, 1.5 * typical)[around], axis=1)


def _edge(signal: np.ndarray, points: np.ndarray, normals: np.ndarray, radii: np.ndarray) -> float:
    """The blur of the bar that best matches the mean cross-section of the middling curves."""
    low, high = np.quantile(radii, [0.3, 0.7], method="nearest")
    middling = (radii >= low) & (radii <= high)
    radius = radii[middling].mean()
    at = np.linspace(-1, 1, 41) * max(3 * radius, 2 * radius + 2)
    profile = sections_of(signal, points[middling], normals[middling], at).mean(axis=0)
    blurs = np.geomspace(0.4, 1.5 * radius, 60)
    bars = _bar(np.abs(at), radius, blurs[:, None])
    bars -= bars.mean(axis=1, keepdims=True)
    return float(blurs[np.argmax(bars @ profile / np.linalg.norm(bars, axis=1))])


def _noise_and_grain(
    signal: np.ndarray, curves: Curves, normals: np.ndarray, contrast: np.ndarray, unit: float
) -> tuple[float, float]:
    """From second differences along the clearer curves, and along the ground beside them."""
    clear = contrast >= np.median(contrast)
    points, normals = (curves.starts + curves.ends)[clear] / 2, normals[clear]
    at = np.linspace(-1, 1, 41) * (2 * curves.radii[clear, None] + 3 * unit)
    step = 2 * unit * normals[:, ::-1] * np.array([-1, 1])
    before, here, after = (sections_of(signal, points + n * step, normals, at) for n in (-1, 0, 1))
    change = (here - (before + after) / 2) / np.maximum(contrast[clear, None], 1e-4)
    power = np.median(change**2, axis=0)
    on, beside = float(power[12:-12].mean()), float(power[np.r_[:4, -4:0]].mean())
    return beside**0.5, max(on - beside, 0) ** 0.5


def snap_trace(image: np.ndarray, skeleton: np.ndarray) -> SnappedTrace:
    points = np.argwhere(skeleton).astype(np.float64)
    view = field_of_view(image)
    if not view.all():  # The black frame would pull dark curves off their line.
        image = np.where(view[..., None], image, smooth_fill(image, view))
    bright, colour, weights, scale = _overall(image, points)
    signal = (image if bright else -np.log(image + LOG_FLOOR)) @ weights.astype(np.float32)
    unit = max(scale / 2, 1.0)
    radii = np.geomspace(MIN_RADIUS, 6 * unit, 24)
    at = np.linspace(-16 * unit, 16 * unit, 97)
    image_blur = 0.72 * unit
    for shift, reach in ((3.0, 2.5), (1.5, 3.0), (0.75, 4.0)):
        normals = normals_of(points, 4 * unit)
        sections = pooled(sections_of(signal, points, normals, at), points, normals, reach * unit)
        offset, radius, contrast = match_bars(sections, at, radii, shift * unit, image_blur, _bar)
        points = points + normals * offset[:, None]
    along = normals[:, ::-1] * np.array([-0.7, 0.7])
    radius = _steadied(radius, contrast, points, round(19 * unit))
    curves = Curves(points - along, points + along, radius, skeleton.shape)
    edge = _edge(signal, points, normals, radius)
    noise, grain = _noise_and_grain(signal, curves, normals, contrast, unit)
    peak = values_at(blur(signal, 0.5 * unit), points)
    return SnappedTrace(curves, contrast, peak, bright, colour, edge, noise, grain)
