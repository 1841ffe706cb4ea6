"""Dice, ASSD and clDice beside MONAI and scikit-image."""

import warnings
from collections.abc import Iterator

import numpy as np
import torch
from bench import Bench, files, tenfold
from monai.metrics import compute_average_surface_distance, compute_dice
from skimage.morphology import skeletonize
from timing import Row, faster

from curvtool.evaluation.scores import score
from curvtool.imaging.images import read_mask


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


def drive(bench: Bench) -> Iterator[Row]:
    yield _compare(bench, "a DRIVE mask", _read("DRIVE/test/2nd_manual", "DRIVE/test/1st_manual"))


def others(bench: Bench) -> Iterator[Row]:
    chase = [map(read_mask, files("CHASEDB1", end)[:5]) for end in ("2ndHO.png", "1stHO.png")]
    yield _compare(bench, "a CHASEDB1 mask", list(zip(*chase, strict=True)))
    truth, second = bench.masks
    yield _compare(bench, "a mosaic of ten DRIVE masks", [(tenfold(second), tenfold(truth))])
    yield _compare(bench, "a DRIVE mask that is wholly wrong", [(second[::-1].copy(), truth)])


def _read(*folders: str) -> list[tuple[np.ndarray, ...]]:
    return list(zip(*(map(read_mask, files(folder)) for folder in folders), strict=True))


def _compare(bench: Bench, name: str, pairs: list[tuple[np.ndarray, ...]]) -> Row:
    works = [lambda f=f: [f(*pair) for pair in pairs] for f in (ours, peers)]
    np.testing.assert_allclose(works[0](), works[1](), rtol=1e-5)
    own, other = (seconds / len(pairs) for seconds in bench.timer.medians(*works, warm_up=0))
    return faster(f"Dice, ASSD and clDice of {name}", own, "MONAI and scikit-image", other, 2)
