"""A simulated user, who looks at a model's masks and strokes its longest mistakes."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from curvtool.datasets.sources import LabelledImages
from curvtool.evaluation.scores import near, tolerance
from curvtool.skeletons.simulate import noisy_skeleton, stretch_around, stroke_reach

# Shorter mistakes, in pixels, are specks that nobody would stroke.
SHORTEST = 15


class Mistake(NamedTuple):
    """A connected piece of centre line, as N x 2 points, that is missed or else extra."""

    image: Path
    shape: tuple[int, ...]
    points: np.ndarray
    is_missed: bool

    def stroke(self) -> np.ndarray:
        """A stroke on it, around the point nearest its centre."""
        line = np.zeros(self.shape, bool)
        line[tuple(self.points.T)] = True
        offsets = self.points - self.points.mean(axis=0)
        middle = self.points[np.hypot(*offsets.T).argmin()]
        return stretch_around(line, middle, stroke_reach(self.shape))


class Corrector:
    """Holds the strokes so far, by image: `curves`, which start as `traces`, and `not_curves`."""

    def __init__(
        self, images: LabelledImages, traces: Mapping[Path, np.ndarray], seed: int
    ) -> None:
        self.images, self.rng = images, np.random.default_rng(seed)
        self.curves, self.not_curves = dict(traces), dict[Path, np.ndarray]()

    def correct(self, predict: Callable[[np.ndarray], np.ndarray], count: int) -> int:
        """Stroke the `count` longest mistakes in all the images. Returns how many there were."""
        found = [
            mistake
            for case, sample in zip(self.images.cases, self.images, strict=True)
            for mistake in self._mistakes(case.image, predict(sample["image"]), sample["label"])
        ]
        longest = sorted(found, key=lambda mistake: -len(mistake.points))[:count]
        for mistake in longest:
            strokes = self.curves if mistake.is_missed else self.not_curves
            drawn = noisy_skeleton(mistake.stroke(), self.rng)
            strokes[mistake.image] = drawn | strokes.get(mistake.image, False)
        return len(longest)

    def _mistakes(self, image: Path, mask: np.ndarray, truth: np.ndarray) -> Iterator[Mistake]:
        """Centre lines that are far from the other mask, and have no stroke yet."""
        true = skeletonize(truth)
        radius = tolerance(truth, true)
        for is_missed, line, other, strokes in (
            (True, true, mask, self.curves),
            (False, skeletonize(mask), truth, self.not_curves),
        ):
            wrong = line & ~near(other | strokes.get(image, False), radius)
            pieces, _ = ndimage.label(wrong, np.ones((3, 3)))
            for indices in ndimage.value_indices(pieces, ignore_value=0).values():
                if len(indices[0]) >= SHORTEST:
                    yield Mistake(image, truth.shape, np.column_stack(indices), is_missed)
