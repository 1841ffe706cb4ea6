"""EfficientUNet: a U-Net decoder on an EfficientNet (Tan and Le, 2019)."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from curvtool.errors import InputError
from curvtool.networks.base import Network
from curvtool.networks.blocks import Decoder
from curvtool.networks.pretrained import load_encoder, read_published
from curvtool.registry import MODELS


@MODELS.register_module()
class EfficientUNet(Network):
    """The defaults are YoloCurvSeg's baseline, on EfficientNet-B3.

    The skips are the last features of each size. The classifier's final convolution is left out.

    Args:
        encoder: The name and weights' tag of an EfficientNet in timm.
        widths: Channels of the decoder's five levels, deepest first.
        pretrained: Whether the encoder starts from ImageNet weights.
        weights: A local file of those, in place of the download.
    """

    size_multiple = 32

    def __init__(
        self,
        in_channels: int,
        num_classes: int = 2,
        encoder: str = "efficientnet_b3.ra2_in1k",
        widths: Sequence[int] = (256, 128, 64, 32, 16),
        pretrained: bool = True,
        weights: str | None = None,
    ) -> None:
        import timm

        super().__init__()
        # timm takes a name such as "hf-hub:..." as an order to download.
        if ":" in encoder or not timm.is_model(encoder):
            raise InputError(f"{encoder}: timm has no such encoder; try efficientnet_b3.ra2_in1k")
        self.repository, self.pretrained, self.weights = f"timm/{encoder}", pretrained, weights
        self.encoder = timm.create_model(encoder, features_only=True, in_chans=in_channels)
        levels: Any = self.encoder.feature_info
        if levels.reduction() != [2, 4, 8, 16, 32] or len(widths) != 5:
            raise InputError(f"EfficientUNet: {encoder} and widths must both have five levels")
        deepest, *skips = reversed(levels.channels())
        self.decoder = Decoder(deepest, skips, widths, mode="nearest")
        self.head = nn.Conv2d(widths[-1], num_classes, 1)

    def load_pretrained(self) -> None:
        if self.pretrained:
            load_encoder(self.encoder, *read_published(self.repository, self.weights))

    def forward(self, x: Tensor) -> Tensor:
        deepest, *skips = reversed(self.encoder(x))
        return self.head(self.decoder(deepest, skips))
