"""Inpainting without learning: a smooth fill, plus texture copied from nearby."""

from typing import ClassVar

import numpy as np

from curvtool.backgrounds.base import BackgroundExtractor
from curvtool.imaging.filling import texture_fill
from curvtool.imaging.geometry import field_of_view
from curvtool.registry import BACKGROUNDS
from curvtool.skeletons.pooling import snap_once


@BACKGROUNDS.register_module()
class TextureBackground(BackgroundExtractor):
    """The hole is the measured curves, `growth` times as wide, plus `margin` pixels."""

    references: ClassVar = dict(snapped="@snapped")

    def __init__(
        self, growth: float = 1.5, margin: float = 2.0, snapped: str | None = None
    ) -> None:
        self.growth, self.margin, self.snapped = growth, margin, snapped

    def _hole(self, image: np.ndarray, skeleton: np.ndarray) -> np.ndarray:
        curves = snap_once(image, skeleton, self.snapped).curves
        return curves.with_radii(self.growth * curves.radii + self.margin).mask()

    def __call__(self, image: np.ndarray, skeleton: np.ndarray) -> np.ndarray:
        view = field_of_view(image)
        hole = self._hole(image, skeleton) & view
        return texture_fill(image, hole, view & ~hole)
