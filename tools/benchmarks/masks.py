"""Scoring masks beside MONAI and scikit-image, and measuring them beside skan."""

import warnings
from collections.abc import Iterator

import numpy as np
import torch
from bench import Bench, files
from monai.metrics import compute_average_surface_distance, compute_dice
from skan import Skeleton, summarize
from skimage.morphology import medial_axis, skeletonize
from timing import Row, compare

from curvtool.evaluation.scores import score
from curvtool.imaging.images import read_mask
from curvtool.morphometry.measure import measure_mask


def ours(prediction: np.ndarray, truth: np.ndarray) -> list[float | None]:
    scores = score(prediction, truth)
    return [scores["dice"], scores["assd"], scores["cldice"]]


def peers(prediction: np.ndarray, truth: np.ndarray) -> list[float | None]:
    a, b = (torch.from_numpy(mask)[None, None] for mask in (prediction, truth))
    with warnings.catch_warnings(action="ignore"):  # MONAI's, about its own calls
        distance = compute_average_surface_distance(a, b, include_background=True, symmetric=True)
    precision, recall = truth[skeletonize(prediction)].mean(), prediction[skeletonize(truth)].mean()
    cldice = 2 * precision * recall / (precision + recall)
    return [compute_dice(a, b).item(), distance.item(), cldice]


def scoring(bench: Bench) -> Iterator[Row]:
    observers = (map(read_mask, files(f"DRIVE/test/{name}_manual")) for name in ("2nd", "1st"))
    pairs = list(zip(*observers, strict=True))
    works = [lambda f=f: [f(*pair) for pair in pairs] for f in (ours, peers)]
    np.testing.assert_allclose(works[0](), works[1](), rtol=1e-5)
    own, other = (seconds / len(pairs) for seconds in bench.timer.medians(*works, warm_up=0))
    yield compare("Dice, ASSD and clDice of a DRIVE mask", own, "MONAI and scikit-image", other)


def measuring(bench: Bench) -> Iterator[Row]:
    def skan() -> object:
        skeleton, depth = medial_axis(bench.mask, return_distance=True)
        return summarize(Skeleton(skeleton * depth), separator="_")

    own, other = bench.timer.medians(lambda: measure_mask(bench.mask), skan)
    yield compare("Measure a DRIVE mask", own, "skan on the medial axis", other)
