"""The drawn world that the general model learns from. It reads no data set."""

from collections.abc import Sequence

import cv2
import numpy as np

from curvtool.curves.shapes import Curves
from curvtool.datasets.patches import check_shares
from curvtool.datasets.sources import Sample, Source
from curvtool.imaging.geometry import smooth_noise, values_at
from curvtool.registry import CURVES, DATASETS, SYNTHESIZERS
from curvtool.synthesis.camera import framed
from curvtool.synthesis.grounds import texture


def _strokes(curves: Curves, rng: np.random.Generator) -> np.ndarray:
    """Shaky centre lines over all of the curves, or over some stretches of them."""
    shape = curves.shape
    shake = [rng.uniform(0.2, 1.6) * smooth_noise(shape, 14, rng) for _ in range(2)]
    lines = np.stack([curves.starts, curves.ends], axis=1)
    lines = lines + np.stack([values_at(field, lines) for field in shake], axis=-1)
    traced = values_at(smooth_noise(shape, 45, rng), curves.ends) > rng.uniform(-3, 1)
    canvas = np.zeros(shape, np.uint8)
    cv2.polylines(canvas, list(np.rint(lines[traced, :, ::-1]).astype(np.int32)), False, (1,))
    return canvas > 0


@DATASETS.register_module()
class DrawnImages(Source):
    """Grey images of `side` pixels, each with a `label` of its bright curves and a `trace`.

    Args:
        scenes: dicts of a `curve` generator, a `synthesizer`, and the `share` of images.
        traced: the share of images whose trace is not empty.
        inverted: the share that is inverted, so that their curves are dark and not labelled.
        frames: the share that is seen through a frame.
        bare: the share without curves.
    """

    def __init__(
        self,
        scenes: Sequence[dict],
        side: int = 192,
        traced: float = 0.2,
        inverted: float = 0.06,
        frames: float = 0.18,
        bare: float = 0.04,
    ) -> None:
        self.scenes = [
            (CURVES.build(s["curve"]), SYNTHESIZERS.build(s["synthesizer"])) for s in scenes
        ]
        shares = check_shares([scene["share"] for scene in scenes], len(scenes))
        self.shares, self.shape = shares / shares.sum(), (side, side)
        self.traced, self.inverted, self.frames, self.bare = traced, inverted, frames, bare

    def __len__(self) -> int:
        return 2**31

    def __getitem__(self, index: int) -> Sample:
        return self._one(np.random.default_rng(index))

    def draw(self, rngs: Sequence[np.random.Generator], side: int | None = None) -> list[Sample]:
        return [self._one(rng) for rng in rngs]

    def _one(self, rng: np.random.Generator) -> Sample:
        generator, synthesizer = self.scenes[rng.choice(len(self.scenes), p=self.shares)]
        curves = generator(self.shape, rng)
        if rng.random() < self.bare:
            curves = curves.inside(np.zeros(self.shape, bool))
        ground = texture(self.shape, rng)
        ground = (ground - ground.min()) / np.ptp(ground)
        image = synthesizer([ground[..., None]], [curves], [rng])[0][..., 0]
        label, trace = synthesizer.label(curves), np.zeros(self.shape, bool)
        if rng.random() < self.traced:
            trace = _strokes(curves, rng)
        elif rng.random() < self.inverted:
            image, label = 1 - image, 0 * label
        if rng.random() < self.frames:
            image, inside = framed(image, rng)
            label, trace = label * inside, trace & (inside > 0.5)
        # Or scenes of a few thin curves would count for little beside those of many wide ones.
        weight = np.full(self.shape, (0.1 / (label.mean() + 0.03)) ** 0.5, np.float32)
        return dict(image=image[..., None], label=label, trace=trace, weight=weight)
