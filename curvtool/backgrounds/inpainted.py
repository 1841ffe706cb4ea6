"""The background of YoloCurvSeg, section 3.2."""

from pathlib import Path
from typing import ClassVar

import numpy as np

from curvtool.backgrounds.base import BackgroundExtractor
from curvtool.imaging.geometry import dilate, field_of_view
from curvtool.inference.store import load_model
from curvtool.registry import BACKGROUNDS
from curvtool.utils.device import default_device


@BACKGROUNDS.register_module()
class InpaintedBackground(BackgroundExtractor):
    """A trained `Inpainter` fills the skeleton, dilated by `radius` pixels."""

    references: ClassVar = dict(inpainter="@inpainter", radius="@hole_radius")

    def __init__(self, inpainter: str, radius: float) -> None:
        self.model = load_model(Path(inpainter), default_device())
        self.radius = radius

    def __call__(self, image: np.ndarray, skeleton: np.ndarray) -> np.ndarray:
        view = field_of_view(image)
        hole = dilate(skeleton, self.radius) & view
        # The frame beside a hole is hidden too, or its black would bleed in.
        frame = dilate(hole, 2 * self.radius) & ~view
        return np.where(hole[..., None], self.model.inpaint(image, hole | frame), image)
