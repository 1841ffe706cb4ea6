"""A trained segmenter, ready to use."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmcv.cnn import ConvModule
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from curvtool.errors import InputError
from curvtool.imaging.geometry import field_of_view, resize
from curvtool.imaging.images import to_uint8
from curvtool.inference import store
from curvtool.inference.contract import Predictable
from curvtool.inference.tiling import predict_probability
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
    """Takes paths, or arrays of height x width (x channels, RGB) in any numeric type."""

    def __init__(self, folder: Path, device: torch.device, float32: bool = False) -> None:
        self.folder, self.float32 = folder, float32
        #: What must outlive the model, such as a temporary `folder`.
        self.keeps_alive: object = None
        self.description = store.read_description(folder)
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
        self, pixels: PathLike | np.ndarray, pixel_size: Any = None, flips: bool = False
    ) -> Segmentation:
        """The mask, with what one must know to measure and to trust it."""
        pixels = self.model.read(pixels)
        probability = predict_probability(self.model, pixels, flips, float32=self.float32)
        step = -(-max(pixels.shape) // 1024)
        small = field_of_view(pixels[::step, ::step].astype(np.float32))
        view = resize(to_uint8(small), pixels.shape) > 127
        return Segmentation(probability, probability > self.threshold, view)

    def probability(self, image: PathLike | np.ndarray, flips: bool = False) -> np.ndarray:
        """Height x width, float32. `flips` averages over four mirror images."""
        return predict_probability(self.model, self.model.read(image), flips, float32=self.float32)

    def predict(self, image: PathLike | np.ndarray, flips: bool = False) -> np.ndarray:
        """Height x width, bool."""
        return self.probability(image, flips) > self.threshold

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
