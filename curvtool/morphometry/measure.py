"""A mask's measurements, as rows of a table. A column's name ends in its unit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.images import read_mask, read_pixels, size_text, to_channels
from curvtool.imaging.planes import Source, source_name
from curvtool.morphometry.branches import Branch, find_branches
from curvtool.morphometry.readings import Readings, read_branches

Row = dict[str, str | int | float | None]

_WIDTH_PERCENTILES = {"p5": 5, "median": 50, "p95": 95}
_BRANCH_KINDS = ("inner", "terminal", "isolated")  # by the number of free ends


@dataclass(frozen=True)
class Morphology:
    """The curves of one mask within its field of view. Only its rows are in `pixel`'s unit."""

    mask: np.ndarray
    pixel: PixelSize
    #: The number of pixels in the field of view.
    view_size: int
    branches: list[Branch]
    branch_points: int
    components: int
    #: What the image shows of each branch, if it was given.
    readings: Readings | None = None

    @classmethod
    def of(
        cls,
        mask: np.ndarray,
        pixel: PixelSize,
        view: np.ndarray | None = None,
        pixels: np.ndarray | None = None,
    ) -> "Morphology":
        """`view` is the field of view, and `pixels` is the image, in its own values."""
        mask = np.ascontiguousarray(mask if view is None else mask & view)
        count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=8)
        (branches, junctions), readings = find_branches(labels, pixel), None
        del labels
        if pixels is not None:
            seen = np.ones_like(mask) if view is None else view
            readings = read_branches(to_channels(pixels, 1)[..., 0], seen, branches)
        view_size = mask.size if view is None else int(np.count_nonzero(view))
        return cls(mask, pixel, view_size, branches, junctions, count - 1, readings)

    def row(self) -> Row:
        """The whole image's measurements. None stands for undefined."""
        pixel = self.pixel
        scaled, unit = [branch.scaled(pixel) for branch in self.branches], pixel.unit
        area, view = (
            n * pixel.width * pixel.height for n in (int(self.mask.sum()), self.view_size)
        )
        length = sum(branch.length for branch in scaled)
        row = {
            **_size_columns(scaled, unit),
            f"area_{unit}2": float(area),
            "area_fraction": area / view if view else None,
            f"length_density_per_{unit}": length / view if view else None,
            "branches": len(scaled),
            "branch_points": self.branch_points,
            "end_points": sum(branch.free_ends for branch in scaled),
            "components": self.components,
            "tortuosity": _tortuosity(scaled),
            "fractal_dimension": _fractal_dimension(scaled, pixel),
            f"field_of_view_{unit}2": float(view),
        }
        if self.readings:
            shape, side = self.readings.shape, math.sqrt(pixel.width * pixel.height)
            row |= _image_columns(self.branches, self.readings, range(len(scaled)), pixel)
            row[f"image_blur_{unit}"] = shape.blur * side if shape else None
            row["image_width_doubt"] = self.readings.doubt if shape else None
        return row

    def branch_rows(self) -> list[Row]:
        """A row for each branch, the longest first."""
        pixel = self.pixel
        scaled = [branch.scaled(pixel) for branch in self.branches]
        rows: list[Row] = []
        for index in sorted(range(len(scaled)), key=lambda index: -scaled[index].length):
            branch, (start, end) = scaled[index], self.branches[index].points[[0, -1]].tolist()
            row: Row = {
                "branch": len(rows) + 1,
                "component": branch.component,
                "kind": _BRANCH_KINDS[branch.free_ends] if branch.chord else "loop",
                **_size_columns([branch], pixel.unit),
                "tortuosity": _tortuosity([branch]),
                "start_x_px": start[1],
                "start_y_px": start[0],
                "end_x_px": end[1],
                "end_y_px": end[0],
                "angle_deg": _angle(branch),
            }
            if self.readings:
                row |= _image_columns(self.branches, self.readings, [index], pixel)
            rows.append(row)
        return rows


def measure_mask(
    mask: Source,
    pixel_size: str | None = None,
    fov: Source | None = None,
    image: Source | None = None,
) -> Row:
    """One mask's row of measurements, in pixels or in the unit of a size such as "6um" or "2x6um".

    Args:
        fov: a mask of the field of view, over which densities are taken. By default, everything.
        image: adds the width and the contrast that its cross-sections show.

    >>> from curvtool.morphometry.measure import measure_mask
    >>> "length_um" in measure_mask("mask.png", "6um")
    True
    """
    pixel, curves = PixelSize.parse(pixel_size), read_mask(mask)
    view = None if fov is None else of_size(curves, read_mask(fov), source_name(fov))
    pixels = None if image is None else of_size(curves, read_pixels(image), source_name(image))
    return Morphology.of(curves, pixel, view, pixels).row()


def of_size(mask: np.ndarray, array: np.ndarray, name: str) -> np.ndarray:
    """The array, which must be of the mask's size."""
    if array.shape[:2] != mask.shape:
        raise InputError(f"{name}: is {size_text(array)}, but its mask is {size_text(mask)}")
    return array


def _joined(parts: list[np.ndarray], rows: int = 1) -> np.ndarray:
    return np.hstack([np.empty((rows, 0)), *map(np.atleast_2d, parts)])


def _size_columns(branches: list[Branch], unit: str) -> Row:
    """Length, and the statistics of width along it."""
    [widths], [shares] = (
        _joined([b.widths for b in branches]),
        _joined([b.shares for b in branches]),
    )
    return {f"length_{unit}": float(shares.sum()), **_statistics(widths, shares, f"width_{unit}")}


def _statistics(widths: np.ndarray, shares: np.ndarray, suffix: str) -> Row:
    names = [f"{name}_{suffix}" for name in ("mean", *_WIDTH_PERCENTILES)]
    if not shares.any():
        return dict.fromkeys(names)
    levels = list(_WIDTH_PERCENTILES.values())
    percentiles = np.percentile(widths, levels, weights=shares, method="inverted_cdf")
    return dict(zip(names, [_mean(widths, shares), *percentiles.tolist()], strict=True))


def _mean(values: np.ndarray, shares: np.ndarray) -> float | None:
    return float(np.average(values, weights=shares)) if shares.any() else None


def _image_columns(
    branches: list[Branch], readings: Readings, chosen: Sequence[int], pixel: PixelSize
) -> Row:
    """What the image shows of the chosen branches, over the length at which it could be read."""
    values = _joined([readings.branches[index] for index in chosen], rows=3)
    [shares] = _joined([branches[index].scaled(pixel).shares for index in chosen])
    values[0] *= _joined([branches[index].stretches(pixel) for index in chosen])[0]
    read = np.isfinite(values[0])
    fraction = _mean(read, shares)
    (widths, contrasts, grounds), shares = values[:, read], shares[read]
    outer = widths * (readings.shape.outer_ratio if readings.shape else 1)
    relative = _mean(contrasts / grounds, shares) if (grounds > 0).all() else None
    return {
        **_statistics(widths, shares, f"image_width_{pixel.unit}"),
        f"mean_image_outer_width_{pixel.unit}": _mean(outer, shares),
        "image_contrast": _mean(contrasts, shares),
        "image_relative_contrast": relative,
        "image_read_fraction": fraction,
    }


def _angle(branch: Branch) -> float | None:
    """Of the straight line between the ends: from 0, which is level, anticlockwise up to 180."""
    down, right = branch.points[-1] - branch.points[0]
    return round(math.degrees(math.atan2(-down, right)), 3) % 180 if branch.chord else None


def _tortuosity(branches: list[Branch]) -> float | None:
    """Length over the straight distance between the ends. A loop has none."""
    unclosed = [branch for branch in branches if branch.chord]
    if not unclosed:
        return None
    return sum(branch.length for branch in unclosed) / sum(branch.chord for branch in unclosed)


def _fractal_dimension(branches: list[Branch], pixel: PixelSize) -> float | None:
    """Box counting on the centre lines, with sides from 4 px to a quarter of their extent."""
    if not branches:
        return None
    points = np.vstack([branch.points for branch in branches]) / max(pixel.width, pixel.height)
    points -= points.min(axis=0)
    extent = points.max() + 1
    # Whole numbers of boxes across the extent: a part-filled last box would flatten the slope.
    divisions = 2 ** np.arange(2, int(np.log2(extent / 4)) + 1)
    if len(divisions) < 3:
        return None
    counts = [len(np.unique((points * (n / extent)).astype(int) @ [n, 1])) for n in divisions]
    return float(np.polyfit(np.log(divisions), np.log(counts), 1)[0])
