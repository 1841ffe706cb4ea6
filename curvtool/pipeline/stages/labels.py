"""Stages in which a trained model labels real images."""

from functools import cached_property
from pathlib import Path

import numpy as np
from skimage.filters import apply_hysteresis_threshold
from skimage.measure import label as pieces_of
from skimage.morphology import skeletonize
from skimage.segmentation import clear_border

from curvtool.datasets.sources import Bank
from curvtool.imaging.geometry import dilate, field_of_view, random_window
from curvtool.inference.loading import load
from curvtool.inference.predictor import Predictor
from curvtool.inference.store import load_model
from curvtool.pipeline.stage import Job, Stage
from curvtool.registry import DATASETS, STAGES
from curvtool.strokes.likeness import sharpened
from curvtool.utils.device import default_device

# A traced piece of fewer pixels is a slip of the hand.
SPECK = 10


def load_for_zoomed_images(folder: str) -> Predictor:
    predictor = load(folder)
    predictor.model.zoom = 1.0
    return predictor


@STAGES.register_module()
class PseudoLabels(Stage):
    """Images labelled by a model (section 3.4), as `images` gives them: already zoomed.

    With `side`, only a window of that size is taken from a larger image. `flips` averages over
    four mirror images: of the image, or with `pad_first` of the padded one, as `model.flips` does.
    """

    def __init__(
        self,
        model: str,
        images: dict,
        flips: bool = False,
        side: int | None = None,
        pad_first: bool = False,
    ) -> None:
        self.model, self.images, self.flips, self.side = model, images, flips, side
        self.pad_first = pad_first

    def label(self, probability: np.ndarray) -> np.ndarray:
        return probability > 0.5

    def build(self, job: Job) -> None:
        predictor, images = load_for_zoomed_images(self.model), DATASETS.build(self.images)
        predictor.model.flips |= self.flips and self.pad_first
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

    A piece above `low` stays if it reaches `high` somewhere and is long: `min_length` pixels, or
    half as long as the short traced pieces, or a third as long as the image's longest. One that
    leaves the image may be of any length.
    """

    def __init__(
        self,
        model: str,
        images: dict,
        skeletons: str,
        flips: bool = False,
        side: int | None = None,
        low: float = 0.3,
        high: float = 0.9,
        min_length: float = 200,
        sharpness: float = 1.5,
        pad_first: bool = False,
    ) -> None:
        super().__init__(model, images, flips, side, pad_first)
        self.skeletons, self.low, self.high, self.min_length = skeletons, low, high, min_length
        self.sharpness = sharpness

    @cached_property
    def shortest(self) -> float:
        traces = [sample["skeleton"] for sample in Bank(self.skeletons)]
        lengths = np.concatenate([_piece_lengths(trace)[trace] for trace in traces])
        strokes = lengths[lengths >= min(SPECK, lengths.max())]
        return min(self.min_length, float(np.percentile(strokes, 1)) / 2)

    def label(self, probability: np.ndarray) -> np.ndarray:
        # A model that is sure of nothing would otherwise be taught that there is nothing.
        high = min(self.high, 0.9 * float(probability.max()))
        found = apply_hysteresis_threshold(probability, self.low, high)
        lengths = _piece_lengths(found)
        is_long = lengths > min(self.shortest, lengths.max() / 3)
        leaves = found & ~clear_border(found)
        return sharpened(probability, self.sharpness) * (is_long | leaves)


@STAGES.register_module()
class TraceLabels(Stage):
    """The traced images with full labels: a `Guide` draws the curves under each trace.

    What it finds over `reach` pixels from the measured curves was not traced, and is left out.
    The measured curves have a `measured_share` in the label: the guide is right about crossings
    and reflexes, but pulls all widths towards the mean.
    """

    def __init__(
        self, model: str, measurement: str, reach: float = 3.0, measured_share: float = 0.4
    ) -> None:
        self.model, self.measurement = model, measurement
        self.reach, self.measured_share = reach, measured_share

    def build(self, job: Job) -> None:
        guide, samples = load_model(Path(self.model), default_device()), Bank(self.measurement)
        for index in job.each(len(samples)):
            sample = samples[index]
            trace = sample.pop("skeleton")
            near = dilate((sample["label"] > 0.5) | trace, self.reach)
            drawn = sharpened(guide.draw(sample["image"], trace), 2) * near
            label = drawn + self.measured_share * (sample["label"] - drawn)
            Bank.write(job.folder, index, sample | dict(label=label))
