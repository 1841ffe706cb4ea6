"""Pseudo-labels by the random walker (Grady 2006)."""

import numpy as np
from skimage.segmentation import random_walker

from curvtool.datasets.sources import Bank
from curvtool.pipeline.stage import Job, Stage
from curvtool.registry import STAGES


def walk(image: np.ndarray, label: np.ndarray, weight: np.ndarray, beta: float) -> np.ndarray:
    """Whether a walker from each pixel more likely reaches a curve's scribble first (H x W).

    The higher `beta`, the less it crosses edges of the H x W x C `image`.
    """
    seeds = np.where(weight > 0.5, 1 + (label > 0.5), 0)
    # A direct solver: iterative ones stall on the rim of a field of view, which no walker crosses.
    return random_walker(image.astype(float), seeds, beta, mode="bf", channel_axis=-1) == 2


@STAGES.register_module()
class RandomWalks(Stage):
    """The images of stored `Scribbles`, each labelled throughout by `walk`."""

    def __init__(self, scribbles: str, beta: float = 100.0) -> None:
        self.scribbles, self.beta = scribbles, beta

    def build(self, job: Job) -> None:
        samples = Bank(self.scribbles)
        for index in job.each(len(samples)):
            sample = samples[index]
            sample["label"] = walk(
                sample["image"], sample["label"], sample.pop("weight"), self.beta
            )
            Bank.write(job.folder, index, sample)
