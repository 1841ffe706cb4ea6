"""What prediction asks of a model."""

from typing import Any

import numpy as np
from mmengine.model import BaseModel

from curvtool.imaging.geometry import zoomed_shape
from curvtool.imaging.images import check_size, read_pixels, source_name
from curvtool.utils.files import PathLike


class Predictable(BaseModel):
    """Called on batch x `channels` x H x W images, it gives batch x 1 x H x W foreground logits."""

    #: False for a model that needs more than an image, and so is never handed to a user.
    takes_images_alone = True
    channels: int
    zoom: float
    threshold: float
    flips: bool
    size_multiple: int
    network: Any
    preprocessor: Any

    def read(self, source: PathLike | np.ndarray) -> np.ndarray:
        """As `read_pixels`, whose limit on size must also hold after the zoom."""
        pixels = read_pixels(source)
        name = f"{source_name(source)}, at the model's zoom of {self.zoom:g}"
        check_size(name, *zoomed_shape(pixels.shape, self.zoom))
        return pixels
