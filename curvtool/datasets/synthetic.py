"""Random pairings of the background bank and the curve bank."""

from collections.abc import Sequence

import numpy as np

from curvtool.curves.shapes import Curves
from curvtool.datasets.sources import Bank, Sample, Source
from curvtool.imaging.geometry import random_window
from curvtool.registry import DATASETS, SYNTHESIZERS
from curvtool.synthesis.learned import curve_channel
from curvtool.utils.contracts import check_image


@DATASETS.register_module()
class SyntheticImages(Source):
    """Synthesizes afresh for each batch: the paper's online synthesis.

    Without a `synthesizer` a sample is a translator's input: the bare background and
    the `curve_channel`.
    """

    def __init__(self, backgrounds: str, curves: str, synthesizer: dict | None = None) -> None:
        self.backgrounds, self.curves = Bank(backgrounds), Bank(curves)
        self.synthesizer = synthesizer and SYNTHESIZERS.build(synthesizer)

    def __len__(self) -> int:
        return len(self.curves)

    def __getitem__(self, index: int) -> Sample:
        return self.draw([np.random.default_rng(index)])[0]

    def draw(self, rngs: Sequence[np.random.Generator], side: int | None = None) -> list[Sample]:
        """A sample for each generator: a whole image, or a window of at most `side` pixels."""
        backgrounds, curves = zip(*(self._pairing(rng, side) for rng in rngs), strict=True)
        if self.synthesizer:
            images, labels = (
                self.synthesizer(backgrounds, curves, rngs),
                map(self.synthesizer.label, curves),
            )
            for image, background in zip(images, backgrounds, strict=True):
                check_image(image, background, self.synthesizer)
        else:
            images, labels = backgrounds, map(curve_channel, curves, rngs)
        return [dict(image=image, label=label) for image, label in zip(images, labels, strict=True)]

    def _pairing(self, rng: np.random.Generator, side: int | None) -> tuple[np.ndarray, Curves]:
        background = self.backgrounds[int(rng.integers(len(self.backgrounds)))]
        curves = Curves.from_arrays(self.curves[int(rng.integers(len(self.curves)))])
        whole = background["fov"].shape
        window = random_window(whole, side, rng)
        view = background["fov"][window]
        # The canvas is stretched where traced images differ in size.
        stretch = np.diag(np.divide(whole, curves.shape))
        curves = curves.moved(stretch, -np.array([axis.start for axis in window]), view.shape)
        return background["image"][window], curves.inside(view)
