"""Which of the curves that a model finds are like the traced ones.

A found curve is doubted for being fainter than the image's clear curves, and for being a short
scrap. The strokes say how much: they are a sample of the wanted curves, so the F1 score of any
rule goes as (share of the strokes that it keeps)² / (length that it keeps). That needs no
background strokes (Lee and Liu, 2003).
"""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np
from skimage.morphology import skeletonize

from curvtool.imaging.geometry import blur, dilate

ACROSS = np.ones((5, 5), np.uint8)
# A piece of this many pixels of centre line is no scrap.
LONG = 120
# The weight of staying near the usual rule, since a dozen strokes are a small sample.
CAUTION = 0.01


class Likeness(NamedTuple):
    """A curve's log odds gain `bias`, and these powers of its relative contrast and length."""

    bias: float = -0.5
    contrast: float = 1.5
    length: float = 1.5


def sharpened(probability: np.ndarray, sharpness: float = 1.5) -> np.ndarray:
    """With its logits multiplied. Each model that learns from soft labels softens them further."""
    return probability**sharpness / (probability**sharpness + (1 - probability) ** sharpness)


class Candidates:
    """A model's `probability` for an image, whose curves are bright in `signal`."""

    def __init__(self, probability: np.ndarray, signal: np.ndarray) -> None:
        self.probability = probability
        self.crest = cv2.dilate(probability, ACROSS).clip(max=0.995)
        self.lines = skeletonize(probability > 0.2)
        self.faintness, self.shortness = self._faintness(signal), self._shortness()

    def _faintness(self, signal: np.ndarray) -> np.ndarray:
        contrast = blur(cv2.dilate(np.maximum(blur(signal, 1) - blur(signal, 6), 0), ACROSS), 2)
        clear = contrast[self.lines & (self.probability > 0.7 * self.probability.max())]
        typical = float(np.median(clear)) if len(clear) else 0.0
        return np.log(contrast / (typical + 1e-6) + 0.05).clip(max=0)

    def _shortness(self) -> np.ndarray:
        count, labels = cv2.connectedComponents((self.probability > 0.35).view(np.uint8))
        pieces = labels.astype(int)
        lengths = np.bincount(pieces[self.lines], self.probability[self.lines] ** 2, count)
        lengths[np.unique(np.r_[pieces[[0, -1]].ravel(), pieces[:, [0, -1]].ravel()])] *= 2
        lengths[0] = 0
        length = cv2.dilate(lengths.astype(np.float32)[pieces], ACROSS) + 8
        return np.log(length / min(LONG, float(lengths.max()) / 2 + 8)).clip(max=0)

    def _factor(self, rule: Likeness, at: Any = ...) -> np.ndarray:
        doubt = rule.contrast * self.faintness[at] + rule.length * self.shortness[at]
        odds = np.exp(rule.bias + doubt)
        return odds / (1 + (odds - 1) * self.crest[at])

    def kept(self, rule: Likeness, at: Any) -> np.ndarray:
        """How surely the rule keeps the curve at each of the pixels `at`."""
        return sharpened(self.crest[at] * self._factor(rule, at))

    def like(self, rule: Likeness) -> np.ndarray:
        """The probability under the rule. The curves that it keeps keep their widths."""
        return (self.probability * self._factor(rule)).clip(0, 1).astype(np.float32)


def learn_likeness(
    traced: Sequence[tuple[Candidates, np.ndarray]], selective: bool = True
) -> tuple[Likeness, float]:
    """The best rule for images and their strokes, and the share of the strokes that it keeps.

    Unless the strokes are `selective`, they are no fair sample, and the rule is the usual one.
    """
    places = []
    for found, strokes in traced:
        dim = skeletonize(found.probability > 0.1) & ~dilate(found.lines, 1.5)
        places.append((found, np.nonzero(strokes), np.nonzero(found.lines | dim)))

    def recall(rule: Likeness) -> float:
        return float(np.concatenate([found.kept(rule, on) for found, on, _ in places]).mean())

    def merit(rule: Likeness) -> float:
        length = sum(float(found.kept(rule, lines).sum()) for found, _, lines in places)
        away = np.square(np.subtract(rule, Likeness())) @ [1, 1 / 3, 1 / 2]
        return 2 * np.log(recall(rule) + 1e-3) - np.log(length + 10) - CAUTION * away

    grid = product(np.arange(-3, 0.6, 0.5).tolist(), (0, 1.5, 3), (0, 1.5, 3))
    best = max((Likeness(*values) for values in grid), key=merit) if selective else Likeness()
    return best, recall(best)


def as_generous(
    rule: Likeness, traced: Sequence[Candidates], others: Sequence[Candidates], least: float
) -> Likeness:
    """Eased until its share of the other images is `least` times its share of the traced ones.

    A model that owes much to the strokes is less sure of itself away from them.
    """

    def share(images: Sequence[Candidates], rule: Likeness) -> float:
        return float(np.mean([one.kept(rule, np.s_[::3, ::3]).mean() for one in images]))

    wanted = least * share(traced, rule)
    rules = [rule, *(Likeness(step / 2, 0, rule.length) for step in range(5))]
    return next((one for one in rules if share(others, one) >= wanted), rules[-1])
