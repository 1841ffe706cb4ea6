"""Measures of synthetic images that need no pretrained network, and only one real image."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from curvtool.imaging.geometry import blur, field_of_view

PATCH, PATCHES, DIRECTIONS = 9, 20_000, 64
SHIFTS = range(-3, 4)


def _detail(image: np.ndarray) -> np.ndarray:
    grey = image.mean(axis=2)
    return grey - blur(grey, 6)


def patch_distance(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> float:
    """The sliced Wasserstein distance between two sets' 9x9 patches of fine detail.

    It is in units of the second set's deviation along each slice, so 0 is alike and 1 is far.
    """
    rng = np.random.default_rng(0)
    # Smoothed directions respond to lines; white ones would measure mostly noise.
    noise = rng.standard_normal((DIRECTIONS, PATCH, PATCH)).astype(np.float32)
    directions = np.stack(
        [blur(one, 0.5 + index % 3 / 2).ravel() for index, one in enumerate(noise)]
    )

    def quantiles(images: Sequence[np.ndarray]) -> np.ndarray:
        patches = []
        for image in images:
            inside = np.argwhere(field_of_view(image))
            rows, columns = inside[rng.integers(len(inside), size=PATCHES // len(images) + 1)].T
            windows = sliding_window_view(
                np.pad(_detail(image), PATCH // 2, "reflect"), (PATCH, PATCH)
            )
            patches.append(windows[rows, columns].reshape(len(rows), -1))
        return np.quantile(
            np.concatenate(patches) @ directions.T, np.linspace(0.01, 0.99, 99), axis=0
        )

    ours, theirs = quantiles(first), quantiles(second)
    return float(np.mean(np.abs(ours - theirs).mean(axis=0) / (theirs.std(axis=0) + 1e-9)))


def alignment(images: Sequence[np.ndarray], labels: Sequence[np.ndarray]) -> tuple[float, float]:
    """How well images show their labels.

    Returns the correlation of fine detail with the label, negative for dark curves, and the length
    in pixels of the shift of the label that would make it strongest: 0 when they line up.
    """
    shifts = [(y, x) for y in SHIFTS for x in SHIFTS]
    correlations = np.zeros(len(shifts))
    for image, label in zip(images, labels, strict=True):
        view = field_of_view(image)
        detail, drawn = _detail(image) * view, _detail(label[..., None])
        norm = np.linalg.norm(detail) * np.linalg.norm(drawn) + 1e-9
        correlations += [np.vdot(detail, np.roll(drawn, shift, (0, 1))) / norm for shift in shifts]
    best = shifts[int(np.argmax(np.abs(correlations)))]
    return float(correlations[len(shifts) // 2] / len(images)), float(np.hypot(*best))
