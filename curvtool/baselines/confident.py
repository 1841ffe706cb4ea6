"""Confident learning with spatial label smoothing (Zhang et al. 2020)."""

import numpy as np
from mmengine.dist import is_main_process

from curvtool.baselines.base import check_share
from curvtool.datasets.sources import Bank
from curvtool.pipeline.stage import Job, Stage
from curvtool.pipeline.stages.labels import load_for_zoomed_images
from curvtool.registry import STAGES


def label_errors(probability: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Which of N boolean labels are likely wrong, given a model's probabilities that they are true.

    A pixel is confidently of a class if it has at least the mean probability of the pixels labelled
    so. Among a label's confident pixels, the share in the other class estimates its rate of error,
    and that share of its least likely pixels is returned (Northcutt et al. 2021).
    """
    errors = np.zeros_like(label)
    if label.all() or not label.any():
        return errors
    for members, own in ((label, probability), (~label, 1 - probability)):
        likely, other = own[members], 1 - own[members]
        stays, leaves = likely >= likely.mean(), other >= (1 - own[~members]).mean()
        # A pixel that is confidently of both classes is of the likelier.
        leaves &= ~stays | (other > likely)
        count = round(len(likely) * leaves.sum() / max((stays | leaves).sum(), 1))
        worst = np.argsort(likely, kind="stable")[:count]
        errors[np.flatnonzero(members)[worst[likely[worst] < 0.5]]] = True
    return errors


@STAGES.register_module()
class SmoothedLabels(Stage):
    """Stored `NoisyMasks`, in which each of the `label_errors` that the `teacher` finds has moved
    towards the other class by `smoothing`. Full masks stay as they are.

    The teacher judges the labels that it was trained on, with no cross-validation.
    """

    def __init__(self, teacher: str, labels: str, smoothing: float = 0.25) -> None:
        self.teacher, self.labels = teacher, labels
        self.smoothing = check_share("smoothing", smoothing)

    def build(self, job: Job) -> None:
        if not is_main_process():  # The rates of error are those of all images together.
            return
        teacher, bank = load_for_zoomed_images(self.teacher), Bank(self.labels)
        noisy, probabilities, labels = [], [], []
        for index, sample in enumerate(bank):
            if sample["clean"]:
                Bank.write(job.folder, index, sample)
                continue
            noisy.append(index)
            probabilities.append(teacher.probability(sample["image"]).ravel())
            labels.append(sample["label"].ravel() > 0.5)
        if not noisy:
            return
        errors = label_errors(np.concatenate(probabilities), np.concatenate(labels))
        parts = np.split(errors, np.cumsum([len(label) for label in labels])[:-1])
        for index, label, wrong in zip(noisy, labels, parts, strict=True):
            sample, smoothed = bank[index], np.abs(label - self.smoothing * wrong)
            sample["label"] = smoothed.reshape(sample["label"].shape)
            Bank.write(job.folder, index, sample)
