"""Width and contrast, read from the image across a mask's centre lines."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from curvtool.morphometry.branches import Branch
from curvtool.morphometry.profiles import Shape, fit_profiles, likeliest_shape
from curvtool.morphometry.sampling import Places, batches, centred, folded, polarity

#: A cross-section is taken every so many pixels along a centre line.
SPACING_PX = 2
#: The radius that is always searched for. A mask that is drawn wider widens the search.
SEARCHED_RADIUS_PX = 24.0
#: A curve must be this many times as high as its section's misfit, or there is none to read.
MIN_CLARITY = 5.0
#: A curve keeps its width for so many widths. A blob or a shadow that the line crosses does not.
MIN_ELONGATION = 1.5
# A running median over this many sections removes what one hot pixel or one speck does.
_STEADYING = 9


@dataclass(frozen=True)
class Readings:
    """For each branch, 3 x points: width in pixels; contrast and ground in the image's values.

    All three are NaN where the image shows no clear curve with ground on both sides.
    """

    branches: list[np.ndarray]
    #: None if nothing was read.
    shape: Shape | None = None
    #: How much of a width is in doubt because the blur is.
    doubt: float = 0.0


def read_branches(grey: np.ndarray, view: np.ndarray, branches: list[Branch]) -> Readings:
    """Only the finite pixels within `view` count."""
    unread = Readings([np.full((3, len(branch.points)), np.nan) for branch in branches])
    view = view & np.isfinite(grey)
    if not branches or not view.any():
        return unread
    stations = [_stations(branch) for branch in branches]
    chosen = [(branch, first) for branch, (first, _) in zip(branches, stations, strict=True)]
    points = np.vstack([branch.points[first] for branch, first in chosen])
    normals = np.vstack([branch.tangents[first] for branch, first in chosen])[:, ::-1] * [1, -1]
    stops = np.cumsum([len(first) for first, _ in stations])[:-1]
    drawn = np.percentile(np.concatenate([branch.widths for branch in branches]), 99)
    widest = max(SEARCHED_RADIUS_PX, float(drawn))

    # A large offset would cost float32 its digits.
    level = float(np.median(grey[view][:: 1 + grey.size // 100_000]))
    signal = np.where(view, grey - level, 0).astype(np.float32)
    places = Places(points, normals)
    sign = polarity(signal, places, widest)
    signal *= sign
    places, radii = _snapped(signal, view, places, stops, widest)
    halves = folded(signal, view, places, radii)

    is_uneven = (halves.valid & (halves.values != halves.values[:, :1])).any(axis=1)
    # At the search's limit, the curve may be wider still.
    rows = np.flatnonzero(is_uneven & (radii < widest))
    if not len(rows):
        return unread
    shape, doubt = likeliest_shape(halves[rows])
    values = np.full((4, len(points)), np.nan)
    for batch in (rows[part] for part in batches(len(rows), 300)):
        fit = fit_profiles(halves[batch], shape)
        # Width, height, ground and position were all fitted to these few values.
        free = np.maximum(halves.valid[batch].sum(axis=1) - 4, 1)
        clarity = fit.height / np.sqrt(fit.misfit / free)
        values[:, batch] = fit.width, sign * fit.height, level + sign * fit.ground, clarity
    parts = zip(np.split(values, stops, axis=1), stations, strict=True)
    read = [_curves_only(part)[:, nearest] for part, (_, nearest) in parts]
    return Readings(read, shape, doubt) if np.isfinite(np.hstack(read)).any() else unread


def _stations(branch: Branch) -> tuple[np.ndarray, np.ndarray]:
    """The points at which sections are taken, and which section stands for each point."""
    stretches = branch.shares.cumsum() // SPACING_PX
    _, first, nearest = np.unique(stretches, return_index=True, return_inverse=True)
    return first, nearest


def _snapped(
    signal: np.ndarray, view: np.ndarray, places: Places, stops: np.ndarray, widest: float
) -> tuple[Places, np.ndarray]:
    """A faint curve first matches the shadows around it. There the search is made narrower."""
    moved, radii = centred(signal, view, places, np.arange(len(places.points)), widest)
    for limit in widest / np.array([2, 4, 8]):
        lasting = np.concatenate([_lasts(2 * _steadied(part)) for part in np.split(radii, stops)])
        rows = np.flatnonzero(~lasting & (radii > limit))
        again, radii[rows] = centred(signal, view, places, rows, limit)
        moved.points[rows] = again.points
    return moved, np.concatenate([_steadied(part) for part in np.split(radii, stops)])


def _steadied(values: np.ndarray) -> np.ndarray:
    return ndimage.median_filter(values, _STEADYING, mode="mirror")


def _curves_only(values: np.ndarray) -> np.ndarray:
    """One branch's fits, without those that show no curve."""
    fitted = ~np.isnan(values[0])
    for row in values:
        row[fitted] = _steadied(row[fitted])
    widths, clarities = values[0], values[3]
    is_curve = (clarities > MIN_CLARITY) & _lasts(widths)
    return np.where(is_curve, values[:3], np.nan)


def _lasts(widths: np.ndarray) -> np.ndarray:
    """For each section of a branch, whether enough of the line around it has about its width."""
    reach = int(MIN_ELONGATION * np.nanmax(widths, initial=0) / SPACING_PX) + 1
    around = sliding_window_view(np.pad(widths, reach, constant_values=np.nan), 2 * reach + 1)
    near = SPACING_PX * abs(np.arange(-reach, reach + 1)) <= MIN_ELONGATION * widths[:, None]
    alike = abs(around - widths[:, None]) < 0.25 * widths[:, None]
    return SPACING_PX * (near & alike).sum(axis=1) >= MIN_ELONGATION * widths
