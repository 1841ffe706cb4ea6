"""A trained segmenter, ready to use."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmcv.cnn import ConvModule
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.geometry import Zoom, resize, zoomed_shape
from curvtool.imaging.planes import Source, read_plane
from curvtool.imaging.scene import Scene
from curvtool.imaging.selection import Selection, Stack
from curvtool.inference import store
from curvtool.inference.adjust import adjusted
from curvtool.inference.contract import Predictable
from curvtool.inference.profile import SAME
from curvtool.inference.survey import without_strays
from curvtool.inference.tiling import scene_probability
from curvtool.utils.files import PathLike


@dataclass(frozen=True)
class Segmentation:
    """What a model makes of one image. The arrays are height x width."""

    #: float32, from 0 to 1.
    probability: np.ndarray
    #: Where the probability is above the model's threshold.
    mask: np.ndarray
    #: The field of view: all but a dark frame, padding, and pixels that hold no data.
    view: np.ndarray
    #: How the image is unlike those that the model was fitted on, in short phrases.
    flags: tuple[str, ...] = ()
    #: What was chosen for this image, such as a rescaling.
    notes: tuple[str, ...] = ()


class _Setting:
    """A number of the model's that can be changed without training."""

    def __init__(self, below: float = math.inf) -> None:
        self.below = below

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, predictor: Any, owner: type) -> float:
        return getattr(predictor.model, self.name) if predictor else self  # type: ignore[return-value]

    def __set__(self, predictor: Any, value: float) -> None:
        if not 0 < value < self.below:
            limit = f" and below {self.below:g}" * math.isfinite(self.below)
            raise InputError(f"{self.name}={value}: must be above 0{limit}")
        setattr(predictor.model, self.name, float(value))


class Predictor:
    """Takes paths, or arrays of height x width (x channels, RGB) in any numeric type.

    `channel` and `stack` choose one plane of a file that holds several, as `--channel` and
    `--stack` do. An image whose pixel size differs from the traced image's is rescaled to that.
    """

    #: The probability above which a pixel is foreground.
    threshold = _Setting(below=1)
    #: How many times as wide as fitted the masks are.
    width_scale = _Setting()
    #: Above 1 the model finds fainter curves, and below 1 only clearer ones. Widths stay.
    sensitivity = _Setting()

    def __init__(self, folder: Path, device: torch.device, float32: bool = False) -> None:
        self.folder, self.float32 = folder, float32
        #: What must outlive the model, such as a temporary `folder`.
        self.keeps_alive: object = None
        self.description = store.read_description(folder)
        self.profile = store.read_profile(folder, self.description)
        self.model = store.load_model(folder, device)
        if not (isinstance(self.model, Predictable) and self.model.takes_images_alone):
            raise InputError(f"{folder}: holds a {type(self.model).__name__}, not a segmenter")
        _fold_batch_norms(self.model)

    @property
    def partial(self) -> bool:
        """Whether training was interrupted before its last step."""
        return bool(self.description.get("partial"))

    def segment(
        self,
        pixels: Source,
        pixel_size: PixelSize | None = None,
        flips: bool = False,
        *,
        channel: int | str | None = None,
        stack: Stack | None = None,
    ) -> Segmentation:
        """The mask, with what one must know to measure and to trust it.

        `pixel_size` takes the place of the file's own.
        """
        scene, size = self._read(pixels, Selection(channel, stack), pixel_size)
        probability, notes = self._probability(scene, flips, size, None)
        view = scene.view
        flags = self.profile.flags(scene.pixels, view, size)
        if self.profile.rescaling(size) != SAME:
            notes.append(f"rescaled from {size} to {self.profile.pixel_size} a pixel")
        if left_out := int(np.count_nonzero(scene.void)):
            notes.append(f"{left_out} pixel{'s' * (left_out > 1)} not part of the scene")
        view = scene.placed(view)
        return Segmentation(probability, probability > self.threshold, view, flags, tuple(notes))

    def probability(
        self,
        image: Source,
        flips: bool = False,
        *,
        channel: int | str | None = None,
        stack: Stack | None = None,
        zoom: Zoom | None = None,
    ) -> np.ndarray:
        """How sure the model is that each pixel is on a curve: height x width, from 0 to 1.

        `flips` averages over four mirror images. `zoom` takes the place of the model's own, and of
        any rescaling.
        """
        scene, size = self._read(image, Selection(channel, stack), zoom=zoom)
        return self._probability(scene, flips, size, zoom)[0]

    def predict(
        self,
        image: Source,
        flips: bool = False,
        *,
        channel: int | str | None = None,
        stack: Stack | None = None,
    ) -> np.ndarray:
        """The image's mask: height x width, and True on the curves."""
        return self.probability(image, flips, channel=channel, stack=stack) > self.threshold

    def zoom_for(self, pixel_size: PixelSize | None) -> tuple[float, float]:
        """By how much an image with this pixel size is resized, down and across."""
        down, across = self.profile.rescaling(pixel_size)
        return self.model.zoom * down, self.model.zoom * across

    def _read(
        self,
        source: Source,
        selection: Selection,
        size: PixelSize | None = None,
        zoom: Zoom | None = None,
    ) -> tuple[Scene, PixelSize | None]:
        plane = read_plane(source, selection)
        size = size or plane.pixel_size
        self.model.check_zoomed(source, plane.pixels.shape, zoom or self.zoom_for(size))
        return self.model.scene(plane.pixels), size

    def _probability(
        self, scene: Scene, flips: bool, size: PixelSize | None, zoom: Zoom | None
    ) -> tuple[np.ndarray, list[str]]:
        """With notes on what was chosen for this image."""
        zoom = zoom or self.zoom_for(size)
        probability = scene_probability(self.model, scene, zoom, flips, float32=self.float32)
        if self.model.preprocessor.stretched:
            # It measures contrast locally, and so may see a curve in the noise of a black frame.
            probability = without_strays(probability, scene.placed(scene.view))
        return probability, []

    def adjusted(
        self, probability: np.ndarray, width_scale: float, sensitivity: float
    ) -> np.ndarray:
        """What these two settings make of a probability that was predicted with both at 1."""
        if (width_scale, sensitivity) == (1, 1):
            return probability
        small = resize(probability, zoomed_shape(probability.shape, self.model.zoom))
        return resize(adjusted(small, width_scale, sensitivity), probability.shape)

    def options(self) -> dict[str, Any]:
        """What a user may have set, for the record of a run."""
        return dict(self.model.prediction_settings(), float32=self.float32)

    def settings(self) -> dict[str, Any]:
        """The `model` entry of `model.json`, with the threshold, width and sensitivity as now."""
        return self.description["model"] | self.model.prediction_settings()

    def save(self, folder: PathLike) -> None:
        """Write the model, with its present settings, to a folder that holds none."""
        target = Path(folder)
        if (target / store.DESCRIPTION).exists():
            raise InputError(f"{target}: already holds a model")
        store.copy_model(self.folder, target, model=self.settings())


def _fold_batch_norms(model: nn.Module) -> None:
    for block in model.modules():
        if (
            isinstance(block, ConvModule)
            and isinstance(block.norm, nn.BatchNorm2d)
            and block.order[:2] == ("conv", "norm")
        ):
            block.conv = fuse_conv_bn_eval(block.conv, block.norm)
            block.with_norm = False
