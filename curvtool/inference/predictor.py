"""A trained segmenter, ready to use."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from mmcv.cnn import ConvModule
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.geometry import Zoom
from curvtool.imaging.planes import Source, read_plane
from curvtool.imaging.scene import Scene
from curvtool.imaging.selection import Selection, Stack
from curvtool.inference import store
from curvtool.inference.contract import Predictable
from curvtool.inference.profile import SAME
from curvtool.inference.tiling import scene_probability
from curvtool.utils.device import default_device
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


class Predictor:
    """Takes paths, or arrays of height x width (x channels, RGB) in any numeric type.

    `channel` and `stack` choose one plane of a file that holds several, as `--channel` and
    `--stack` do. An image whose pixel size differs from the traced image's is rescaled to that.
    """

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

    @property
    def threshold(self) -> float:
        return self.model.threshold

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
        scene, size, zoom = self._read(pixels, Selection(channel, stack), pixel_size)
        probability = self._probability(scene, flips, zoom)
        view = scene.view()
        flags, notes = self.profile.flags(scene.pixels, view, size), []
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
        """Height x width, float32. `flips` averages over four mirror images.

        `zoom` takes the place of the model's own, and of any rescaling.
        """
        scene, _, zoom = self._read(image, Selection(channel, stack), zoom=zoom)
        return self._probability(scene, flips, zoom)

    def predict(
        self,
        image: Source,
        flips: bool = False,
        *,
        channel: int | str | None = None,
        stack: Stack | None = None,
    ) -> np.ndarray:
        """Height x width, bool."""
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
    ) -> tuple[Scene, PixelSize | None, Zoom]:
        plane = read_plane(source, selection)
        size = size or plane.pixel_size
        zoom = zoom or self.zoom_for(size)
        self.model.check_zoomed(source, plane.pixels.shape, zoom)
        return self.model.scene(plane.pixels), size, zoom

    def _probability(self, scene: Scene, flips: bool, zoom: Zoom) -> np.ndarray:
        return scene_probability(self.model, scene, zoom, flips, float32=self.float32)

    def save(self, folder: PathLike) -> None:
        target = Path(folder)
        if (target / store.DESCRIPTION).exists():
            raise InputError(f"{target}: already holds a model")
        store.copy_model(self.folder, target)


def _fold_batch_norms(model: nn.Module) -> None:
    for block in model.modules():
        if (
            isinstance(block, ConvModule)
            and isinstance(block.norm, nn.BatchNorm2d)
            and block.order[:2] == ("conv", "norm")
        ):
            block.conv = fuse_conv_bn_eval(block.conv, block.norm)
            block.with_norm = False


def load(path: PathLike, device: str | None = None, float32: bool = False) -> Predictor:
    """Open a model folder, on a GPU if there is one.

    The network runs in bfloat16 where the processor has it, unless `float32` is set.
    """
    return Predictor(Path(path), torch.device(device) if device else default_device(), float32)
