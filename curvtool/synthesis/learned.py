"""Synthesis by a trained translator (YoloCurvSeg, section 3.3)."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from curvtool.curves.shapes import Curves
from curvtool.imaging.geometry import smooth_noise
from curvtool.inference.store import load_model
from curvtool.registry import SYNTHESIZERS
from curvtool.synthesis.base import Synthesizer
from curvtool.utils.device import default_device


def curve_channel(curves: Curves, rng: np.random.Generator) -> np.ndarray:
    """A translator's view of the curves: their mask, fading and strengthening along the way.

    A translator has no randomness of its own. From a plain mask it draws all curves of one width
    equally strong, and the segmenter then misses the faint ones.
    """
    return curves.coverage() * np.exp(0.3 * smooth_noise(curves.shape, 24, rng) - 0.1)


@SYNTHESIZERS.register_module()
class LearnedSynthesizer(Synthesizer):
    """`strength` multiplies the curve channel. Above 1, faint curves are passed over."""

    references: ClassVar = dict(translator="@translator")

    def __init__(self, translator: str, strength: float = 1.0) -> None:
        self.strength = strength
        self.model = load_model(Path(translator), default_device())

    def __call__(
        self,
        backgrounds: Sequence[np.ndarray],
        curves: Sequence[Curves],
        rngs: Sequence[np.random.Generator],
    ) -> list[np.ndarray]:
        return self.model.translate(
            backgrounds,
            [self.strength * curve_channel(*item) for item in zip(curves, rngs, strict=True)],
        )
