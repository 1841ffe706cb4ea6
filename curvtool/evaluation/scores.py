"""Scores of a predicted mask against the truth, and their means over images."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize

from curvtool.errors import InputError
from curvtool.imaging.geometry import dilate
from curvtool.imaging.images import size_text

SCORES = (
    *("dice", "cldice", "line_f1", "assd"),
    *("sensitivity", "specificity", "precision", "accuracy", "auc"),
)
LEAST_TOLERANCE = 3.0
Scores = dict[str, float | None]

# The steps to a pixel's eight neighbours, nearest first.
_NEIGHBOURS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))


def score(
    prediction: np.ndarray,
    truth: np.ndarray,
    probability: np.ndarray | None = None,
    fov: np.ndarray | None = None,
) -> Scores:
    """Every score of one image, from arrays of height x width. None stands for undefined.

    ASSD is in pixels, the rest are fractions. Pixels outside the field of view `fov` count for
    nothing: they are cleared in both masks, and are no true negatives.
    """
    for name, array in (("prediction", prediction), ("probability", probability), ("fov", fov)):
        if array is not None and array.shape != truth.shape:
            raise InputError(f"the {name} is {size_text(array)}, the truth {size_text(truth)}")
    inside = np.ones(truth.shape, bool) if fov is None else np.asarray(fov, bool)
    prediction, truth = np.asarray(prediction, bool) & inside, np.asarray(truth, bool) & inside
    total, predicted, true, hits = (
        int(np.count_nonzero(mask)) for mask in (inside, prediction, truth, prediction & truth)
    )
    rejections = total - predicted - true + hits
    box = _bounds(prediction | truth)  # Thinning passes over every pixel many times.
    return {
        "dice": 2 * hits / (predicted + true) if predicted + true else 1.0,
        **line_scores(prediction[box], truth[box]),
        "assd": assd(prediction[box], truth[box]),
        "sensitivity": _ratio(hits, true),
        "specificity": _ratio(rejections, total - true),
        "precision": _ratio(hits, predicted),
        "accuracy": _ratio(hits + rejections, total),
        "auc": None if probability is None else auc(probability[inside], truth[inside]),
    }


def line_scores(prediction: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Harmonic means of a share of each mask's skeleton.

    For clDice it is the share inside the other mask, and for line F1 that near the other skeleton.
    """
    if not (prediction.any() and truth.any()):
        return dict.fromkeys(("cldice", "line_f1"), float(prediction.any() == truth.any()))
    with ThreadPoolExecutor(2) as pool:  # Thinning takes most of an evaluation, and frees the GIL.
        predicted, true = pool.map(skeletonize, (prediction, truth))
    radius = tolerance(truth, true)
    return {
        "cldice": _harmonic_share(truth[predicted], prediction[true]),
        "line_f1": _harmonic_share(near(true, radius)[predicted], near(predicted, radius)[true]),
    }


def tolerance(truth: np.ndarray, skeleton: np.ndarray) -> float:
    """How far apart two lines may be and still match: the mask's mean radius, and 3 px at least."""
    area, length = (int(np.count_nonzero(plane)) for plane in (truth, skeleton))
    return max(LEAST_TOLERANCE, area / max(length, 1) / 2)


def assd(prediction: np.ndarray, truth: np.ndarray) -> float | None:
    """The mean distance from the edge pixels of both masks to the other's edge, in pixels."""
    if not (prediction.any() and truth.any()):
        return None
    one, other = _edge(prediction), _edge(truth)
    with ThreadPoolExecutor(2) as pool:  # Masks far apart need a long search, which frees the GIL.
        total = sum(pool.map(_distance_sum, (one, other), (other, one)))
    return total / int(np.count_nonzero(one) + np.count_nonzero(other))


def auc(probability: np.ndarray, truth: np.ndarray) -> float | None:
    """The area under the ROC curve: how often a foreground pixel outranks a background one."""
    positives, negatives = np.sort(probability[truth]), np.sort(probability[~truth])
    below = np.searchsorted(negatives, positives, "left").sum()
    not_above = np.searchsorted(negatives, positives, "right").sum()
    return _ratio(int(below + not_above) / 2, positives.size * negatives.size)


def describe_protocol(images: int, with_fov: int) -> str:
    """How the scores were taken, when `with_fov` of the images had a field of view."""
    region = "inside the field of view only" if with_fov else "over the whole image"
    if 0 < with_fov < images:
        region += f" ({with_fov} of {images} images; the rest whole)"
    return f"each image at its own size, {region}; mean over images"


def summarize(images: Mapping[str, Scores], protocol: str) -> dict[str, Any]:
    """Each score's mean and population deviation over the images where it is defined."""
    values = {
        key: [value for scores in images.values() if (value := scores[key]) is not None]
        for key in SCORES
    }
    return {
        "protocol": protocol,
        "mean": {key: float(np.mean(v)) if v else None for key, v in values.items()},
        "std": {key: float(np.std(v)) if v else None for key, v in values.items()},
        "undefined": {key: len(images) - len(v) for key, v in values.items()},
        "images": dict(images),
    }


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _harmonic_share(first: np.ndarray, second: np.ndarray) -> float:
    one, other = float(first.mean()), float(second.mean())
    return _ratio(2 * one * other, one + other) or 0.0


def near(lines: np.ndarray, radius: float) -> np.ndarray:
    """The pixels within `radius` of a pixel of `lines`."""
    if radius > 8:  # The cost of a dilation grows with the disc's area.
        return dilate(lines, radius)
    steps = np.arange(-int(radius), int(radius) + 1)
    disc = np.hypot(steps[:, None], steps) <= radius
    return cv2.dilate(lines.view(np.uint8), disc.view(np.uint8)).view(bool)


def _bounds(mask: np.ndarray) -> tuple[slice, ...]:
    """The smallest window that holds the mask."""
    used = (np.flatnonzero(mask.any(axis)) for axis in (1, 0))
    return tuple(slice(line[0], line[-1] + 1) if len(line) else slice(0) for line in used)


def _edge(mask: np.ndarray) -> np.ndarray:
    """The pixels with a 4-neighbour outside the mask, padded by one pixel on every side."""
    edge = np.pad(mask, 1)
    edge[1:-1, 1:-1] &= ~(edge[:-2, 1:-1] & edge[2:, 1:-1] & edge[1:-1, :-2] & edge[1:-1, 2:])
    return edge


def _distance_sum(source: np.ndarray, target: np.ndarray) -> float:
    """The sum of the exact distances from each pixel of `source` to the nearest of `target`."""
    width, flat, total = source.shape[1], target.ravel(), 0.0
    # Most edge pixels touch the other edge. Looking there first leaves few for the tree.
    pending = np.flatnonzero(source & ~target)
    for down, right in _NEIGHBOURS:
        touches = flat[pending + (down * width + right)]
        total += np.count_nonzero(touches) * np.hypot(down, right)
        pending = pending[~touches]
    if pending.size:
        points = np.column_stack(np.divmod(np.flatnonzero(flat), width))
        tree = cKDTree(points, leafsize=64, balanced_tree=False, compact_nodes=False)
        total += tree.query(np.column_stack(np.divmod(pending, width)))[0].sum()
    return float(total)
