"""Where a curve really ends. Thinning stops short of a free end, by more the wider it is."""

import numpy as np

# The strokes that are tried: turned (radians), moved sideways and widened (pixels).
_TURN, _SHIFT, _GROWTH = (
    grid.reshape(-1, 1)
    for grid in np.meshgrid(np.linspace(-0.4, 0.4, 11), np.linspace(-0.6, 0.6, 5), (-0.25, 0, 0.25))
)


def find_tip(
    line: np.ndarray, width: float, cap: np.ndarray, shape: tuple[int, ...], grain: int
) -> np.ndarray:
    """The true start of a line, from the mask's pixels `cap` that lie beyond its first point.

    A stroke that is cut off, square or by the image's border, runs to the cut. A round one ends
    at the centre of its cap.
    """
    if not len(cap) or width <= 0:
        return line[0]
    ahead = line[0] - line[min(len(line) - 1, round(4 * grain + width / 2))]
    ahead /= max(np.hypot(*ahead), 1e-9)
    if ((cap == 0) | (cap == np.subtract(shape, 1))).any():
        return line[0] + ahead * max(len(cap) / width - 0.5, 0)

    corner = cap.min(axis=0) - 2
    window = np.zeros(cap.max(axis=0) + 3 - corner, bool)
    window[tuple((cap - corner).T)] = True
    stride = 1 + int(width) // 16
    window = window[::stride, ::stride]
    offsets = np.argwhere(np.ones_like(window)) * stride + corner - line[0]
    along, across = offsets @ ahead, offsets @ [ahead[1], -ahead[0]]
    beyond = along > 0
    if not window.ravel()[beyond].any():
        return line[0]
    reach = grain * _fit_reach(
        along[beyond] / grain, across[beyond] / grain, window.ravel()[beyond], width / 2 / grain
    )
    return line[0] + ahead * reach


def _fit_reach(along: np.ndarray, across: np.ndarray, inside: np.ndarray, radius: float) -> float:
    """The length of the square or round stroke from the origin that best covers `inside`."""
    u = along * np.cos(_TURN) + across * np.sin(_TURN)
    v = across * np.cos(_TURN) - along * np.sin(_TURN) - _SHIFT * max(1, radius / 4)
    room = (radius + _GROWTH) ** 2 - v**2
    # The length at which each stroke first covers each pixel, and what covering it is worth.
    entry = np.vstack([u, u - np.sqrt(np.maximum(room, 0))])
    worth = np.tile(np.where(inside, 1, -1) * (room >= 0), (2, 1))
    order = entry.argsort(axis=1)
    fit = np.take_along_axis(worth, order, axis=1).cumsum(axis=1)
    # On a thin line both shapes fit alike, and the answer lies between them.
    weights = np.exp(2.0 * (fit - fit.max()))[:, :-1]
    entry = np.take_along_axis(entry, order, axis=1)
    weights *= np.diff(entry) + 1e-9
    return max(float(np.average((entry[:, 1:] + entry[:, :-1]) / 2, weights=weights)), 0.0)
