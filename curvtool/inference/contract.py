"""What prediction asks of a model."""

from typing import Any

import numpy as np
from mmengine.model import BaseModel

from curvtool.imaging.geometry import Zoom, zoomed_shape
from curvtool.imaging.images import check_size, read_pixels
from curvtool.imaging.planes import Source, source_name
from curvtool.imaging.scene import Scene


class Predictable(BaseModel):
    """Called on batch x `channels` x H x W images, it gives batch x 1 x H x W foreground logits."""

    #: False for a model that needs more than an image, and so is never handed to a user.
    takes_images_alone = True
    channels: int
    zoom: float
    threshold: float
    width_scale: float
    sensitivity: float
    flips: bool
    size_multiple: int
    network: Any
    preprocessor: Any

    def prediction_settings(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("threshold", "width_scale", "sensitivity")}

    def read(self, source: Source) -> np.ndarray:
        """As `read_pixels`, whose limit on size must also hold after the zoom."""
        pixels = read_pixels(source)
        self.check_zoomed(source, pixels.shape, self.zoom)
        return pixels

    @staticmethod
    def check_zoomed(source: Source, shape: tuple[int, ...], zoom: Zoom) -> None:
        name = f"{source_name(source)}, at the model's zoom of {np.max(zoom):g}"
        check_size(name, *zoomed_shape(shape, zoom))

    def scene(self, pixels: np.ndarray) -> Scene:
        """What the model is to see. One that reads plain levels has trained on whole frames."""
        scene = Scene.of(pixels)
        return scene.unframed() if self.preprocessor.stretched else scene
