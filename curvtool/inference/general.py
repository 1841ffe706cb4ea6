"""The general model as users get it: it finds each image's polarity and scale itself."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch

from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.geometry import resize, window
from curvtool.imaging.images import to_channels
from curvtool.imaging.scene import Scene
from curvtool.imaging.voids import wide_voids
from curvtool.inference import survey
from curvtool.inference.adjust import adjusted
from curvtool.inference.predictor import Predictor
from curvtool.inference.survey import Trial

SIGNS = dict(bright=1, dark=-1)
# Each zoom is tried on a window of this many pixels, in the middle of the image.
TRIAL_SIDE = 320
SURE = 0.9
# Real images hold more that looks like a faint curve than drawn ones do. A factor on the odds.
RESERVE = 0.5


class GeneralPredictor(Predictor):
    """`polarity` ("bright" or "dark") and `zoom` are chosen for each image, unless they are set."""

    def __init__(self, folder: Path, device: torch.device, float32: bool = False) -> None:
        super().__init__(folder, device, float32)
        self.polarity: str | None = None
        self.zoom: float | None = None
        # Width and sensitivity are applied after it, together with the width that the zoom implies.
        self._plain = copy.copy(self.model)
        self._plain.width_scale = self._plain.sensitivity = 1.0

    def options(self) -> dict[str, Any]:
        return super().options() | dict(polarity=self.polarity, zoom=self.zoom)

    def zoom_for(self, pixel_size: PixelSize | None) -> tuple[float, float]:
        return self.zoom or 1, self.zoom or 1

    def _probability(
        self, scene: Scene, flips: bool, size: PixelSize | None, zoom: Any
    ) -> tuple[np.ndarray, list[str]]:
        if self.polarity not in (None, *SIGNS):
            raise InputError(f"polarity={self.polarity!r}: must be 'bright' or 'dark'")
        view = scene.view
        grey = survey.without_frame(to_channels(scene.cropped_image(), 1), view)[..., 0]
        polarity, chosen = self._choose(grey, zoom or self.zoom)
        signal = SIGNS[polarity] * survey.at_zoom(grey, chosen)
        probability = survey.probability_of(self._plain, signal, flips, self.float32)
        width = self.width_scale * survey.drawn_width(chosen, signal, probability)
        probability = resize(adjusted(probability, width, RESERVE * self.sensitivity), view.shape)
        probability = survey.within(probability, view)
        if scene.void.any():
            probability[wide_voids(scene.void)] = 0
        return scene.placed(probability), [f"{polarity} curves, at a zoom of {chosen:g}"]

    def _choose(self, grey: np.ndarray, zoom: float | None) -> tuple[str, float]:
        if self.polarity and zoom:
            return self.polarity, zoom
        zooms = [zoom] if zoom else list(survey.zooms(grey.shape))
        middle = np.array(grey.shape) / 2
        windows = [grey[window(grey.shape, middle, TRIAL_SIDE / z)] for z in zooms]
        shown = [(survey.at_zoom(part, z), z) for part, z in zip(windows, zooms, strict=True)]
        polarity = self.polarity or max(
            SIGNS,
            key=lambda name: sum(self._sure(SIGNS[name] * one) for one, _ in shown[1::2] or shown),
        )
        trials = [self._trial(SIGNS[polarity] * one, z) for one, z in shown]
        return polarity, survey.best_zoom(trials, 0.7)[1]

    def _sure(self, signal: np.ndarray) -> float:
        return float(
            (survey.probability_of(self._plain, signal, float32=self.float32) > SURE).mean()
        )

    def _trial(self, signal: np.ndarray, zoom: float) -> Trial:
        """Its score is the length that the model is sure of, for each pixel of the file."""
        probability = survey.probability_of(self._plain, signal, float32=self.float32)
        widths = survey.widths_along(probability > 0.5, probability > SURE)
        width = float(widths.mean()) if len(widths) else 0.0
        return Trial(zoom, float((probability > SURE).mean()) / max(width, 1) * zoom, width)
