"""Full labels for an image, from its strokes and from what a model finds in it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from curvtool.imaging.geometry import dilate
from curvtool.inference import survey
from curvtool.inference.adjust import adjusted
from curvtool.inference.contract import Predictable
from curvtool.strokes.example import Example
from curvtool.strokes.likeness import ACROSS, Candidates, sharpened
from curvtool.strokes.look import Look

# What a person marked counts this many times as much as what a model found.
MARKED = 3.0
# Curves too faint for the model are taken to have this share of the mean width.
THINNEST = 0.6


@dataclass(frozen=True)
class Teacher:
    """The general model, and the fitted model that has taken over from it, if there is one yet.

    `width` is the factor on the general model's widths.
    """

    general: Predictable
    look: Look
    width: float
    fitted: Predictable | None = None
    flips: bool = False

    def candidates(self, example: Example) -> Candidates:
        signal = self.look.signal(example.image)
        if self.fitted:
            probability = survey.probability_of(self.fitted, example.image, self.flips)
        elif self.look.is_known:
            probability = self._general(example)
        else:
            probability = np.zeros_like(signal)
        return Candidates(survey.within(probability, example.view), signal)

    def drawn(self, example: Example) -> np.ndarray:
        """The curves under the strokes, at their full width, among others."""
        if not example.skeleton.any():
            return np.zeros(example.view.shape, np.float32)
        if not self.look.is_known:
            return _band(example.skeleton, self.look.width)
        drawn = sharpened(self._general(example, example.skeleton))
        # The person is right even where the model sees nothing.
        unseen = example.skeleton & (cv2.dilate(drawn, ACROSS) < 0.5)
        return np.maximum(drawn, _band(unseen, THINNEST * self.look.width))

    def with_widths_of(self, masked: list[Example]) -> "Teacher":
        """Drawing as wide as these examples' full masks."""
        plain, theirs, ours = replace(self, width=1.0), 0.0, 1.0
        for example in masked:
            drawn = plain.drawn(example)
            ours += drawn[_under(example.skeleton, drawn)].sum()
            theirs += example.mask.sum()
        return replace(self, width=float(np.clip(theirs / ours, 0.3, 3))) if masked else self

    def _general(self, example: Example, *trace: np.ndarray) -> np.ndarray:
        signal = survey.without_frame(self.look.signal(example.image)[..., None], example.view)
        planes = np.dstack([signal, *trace])
        return adjusted(survey.probability_of(self.general, planes, self.flips), self.width)


def distance_to(lines: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~lines).view(np.uint8), cv2.DIST_L2, 5)


def _band(lines: np.ndarray, width: float) -> np.ndarray:
    return np.clip(width / 2 + 0.5 - distance_to(lines), 0, 1)


def _under(strokes: np.ndarray, probability: np.ndarray, times: float = 1) -> np.ndarray:
    """The pixels within `times` the radius of the curve that a stroke lies on."""
    inside = distance_to(probability < 0.4).clip(max=64)
    radius = np.maximum(cv2.dilate(inside, np.ones((11, 11), np.uint8)) + 1.5, 3)
    return distance_to(strokes) <= times * radius


def trust_in(recall: float) -> float:
    """How far to believe a model about the background, if it finds this share of the strokes."""
    return float(np.clip(recall / 0.6, 0.3, 1))


def found_label(found: np.ndarray, trust: float) -> tuple[np.ndarray, np.ndarray]:
    """A label and its weight."""
    label = sharpened(found)
    return label, np.maximum(label, np.float32(trust))


def marked_label(
    example: Example, drawn: np.ndarray, found: np.ndarray, whole: np.ndarray, trust: float
) -> tuple[np.ndarray, np.ndarray]:
    """As `found_label`, overruled by the person. Inside `whole`, untraced curves are background."""
    label, weight = found_label(found, trust)
    if example.mask.size:
        return example.mask.astype(np.float32), np.ones_like(weight)
    label[whole], weight[whole] = 0, 1
    if example.not_curves.any():
        # A stroke may stray from the middle of what it rejects.
        unwanted = _under(example.not_curves, found, 1.3)
        label[unwanted], weight[unwanted] = 0, 2 * MARKED
    if example.skeleton.any():
        under = _under(example.skeleton, drawn)
        label[under] = drawn[under]
        weight[_under(example.skeleton, drawn, 2) & ~whole & (weight < MARKED)] = MARKED
    if example.not_curves.any():
        label[example.not_curves & ~dilate(example.skeleton, 2)] = 0
    return label, weight
