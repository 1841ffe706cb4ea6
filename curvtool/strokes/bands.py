"""The width of bands that are no bars, such as roads, from where their colour ends."""

import numpy as np

from curvtool.imaging.geometry import blur, values_at
from curvtool.skeletons.snap import normals_of

# On a band, the colour strays this much less from the strokes' own than it does far from them.
EVENNESS = 0.85


def band_width(image: np.ndarray, strokes: np.ndarray) -> float | None:
    """In pixels. None if the strokes are no more even in colour than what lies beside them."""
    points = np.argwhere(strokes).astype(float)
    offsets = np.arange(max(min(strokes.shape) // 10, 8))
    across = normals_of(points, 6)[:, None] * offsets[:, None]
    straying = np.zeros(len(offsets))
    for plane in np.moveaxis(blur(image, 1), 2, 0):
        sides = np.concatenate(
            [values_at(plane, points[:, None] + way * across) for way in (-1, 1)]
        )
        straying += np.abs(sides - np.median(sides[:, :2])).mean(axis=0)
    inside, outside = straying[:2].mean(), np.percentile(straying, 80)
    if not inside < EVENNESS * outside:
        return None
    return max(2.0 * int(np.argmax(straying > inside + (outside - inside) / 3)), 2.0)
