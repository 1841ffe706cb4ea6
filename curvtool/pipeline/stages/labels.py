"""Stages in which a trained model labels real images."""

from functools import cached_property

import numpy as np
from skimage.filters import apply_hysteresis_threshold
from skimage.measure import label as pieces_of
from skimage.morphology import skeletonize

from curvtool.datasets.sources import Bank
from curvtool.geometry import dilate, field_of_view, random_window
from curvtool.models.predictor import Predictor, load
from curvtool.pipeline.stage import Job, Stage
from curvtool.registry import DATASETS, STAGES

# Where the model sees nothing, the snapped trace is a curve, but may lie a pixel off.
TRACE_FLOOR = 0.7


def load_for_zoomed_images(folder: str) -> Predictor:
    predictor = load(folder)
    predictor.model.zoom = 1.0
    return predictor


@STAGES.register_module()
class PseudoLabels(Stage):
    """Images labelled by a model (section 3.4), as `images` gives them: already zoomed.

    With `side`, only a window of that size is taken from a larger image.
    """

    def __init__(
        self, model: str, images: dict, flips: bool = False, side: int | None = None
    ) -> None:
        self.model, self.images, self.flips, self.side = model, images, flips, side

    def label(self, probability: np.ndarray) -> np.ndarray:
        return probability > 0.5

    def build(self, job: Job) -> None:
        predictor, images = load_for_zoomed_images(self.model), DATASETS.build(self.images)
        for index in job.each(len(images)):
            sample = images[index]
            window = random_window(sample["image"].shape, self.side, job.rng("window", index))
            view = dilate(field_of_view(sample["image"]), 5)[window]
            sample["image"] = sample["image"][window]
            probability = predictor.probability(sample["image"], self.flips)
            Bank.write(job.folder, index, sample | dict(label=self.label(probability * view)))


def _piece_lengths(mask: np.ndarray) -> np.ndarray:
    """At each pixel, the length of centre line in its connected piece; 0 off the mask."""
    pieces = pieces_of(mask)
    return np.bincount(pieces[skeletonize(mask)], minlength=pieces.max() + 1)[pieces]


@STAGES.register_module()
class ConnectedLabels(PseudoLabels):
    """The model's probabilities as soft labels, less the scraps that belong to no curve.

    Hard labels would feed the model's own bias back to it. A piece above `low` stays if it reaches
    `high` somewhere and is `min_length` pixels long, or half as long as the short traced pieces.
    """

    def __init__(
        self,
        model: str,
        images: dict,
        skeletons: str,
        flips: bool = False,
        side: int | None = None,
        low: float = 0.15,
        high: float = 0.9,
        min_length: float = 40,
    ) -> None:
        super().__init__(model, images, flips, side)
        self.skeletons, self.low, self.high, self.min_length = skeletons, low, high, min_length

    @cached_property
    def shortest(self) -> float:
        traces = [sample["skeleton"] for sample in Bank(self.skeletons)]
        lengths = np.concatenate([_piece_lengths(trace)[trace] for trace in traces])
        return min(self.min_length, float(np.percentile(lengths, 20)) / 2)

    def label(self, probability: np.ndarray) -> np.ndarray:
        # A model that is sure of nothing would otherwise be taught that there is nothing.
        high = min(self.high, 0.9 * float(probability.max()))
        found = apply_hysteresis_threshold(probability, self.low, high)
        return probability * (_piece_lengths(found) >= self.shortest)


@STAGES.register_module()
class TraceLabels(Stage):
    """The traced images, on which the trace says where curves are and the model how wide."""

    def __init__(self, model: str, measurement: str, reach: float = 3.0) -> None:
        self.model, self.measurement, self.reach = model, measurement, reach

    def build(self, job: Job) -> None:
        predictor, samples = load_for_zoomed_images(self.model), Bank(self.measurement)
        for index in job.each(len(samples)):
            sample = samples[index]
            probability = predictor.probability(sample["image"], flips=True)
            near = dilate(sample["label"] > 0.5, self.reach)
            label = np.maximum(probability * near, TRACE_FLOOR * sample.pop("skeleton"))
            Bank.write(job.folder, index, sample | dict(label=label))
