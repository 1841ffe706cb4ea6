"""The model that has learned curves from drawn images alone."""

from torch import Tensor
from torch.nn import functional as F

from curvtool.models.guide import Guide
from curvtool.registry import MODELS


@MODELS.register_module()
class General(Guide):
    """Finds the bright curves of a grey image. Strokes, as a second channel, are optional."""

    takes_images_alone = True

    def features(self, image: Tensor) -> Tensor:
        return super().features(F.pad(image, (0, 0, 0, 0, 0, 2 - image.shape[1])))
