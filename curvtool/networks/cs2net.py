"""CS2-Net (Mou et al., 2021): a residual U-Net with spatial and channel attention at its bottom."""

from collections.abc import Sequence
from functools import partial

import torch
from mmcv.cnn import ConvModule, Scale
from torch import Tensor, nn

from curvtool.networks.attention import attend, to_map, to_tokens
from curvtool.networks.base import Network
from curvtool.networks.blocks import Hourglass, Residual, double_conv
from curvtool.registry import MODELS


def _residual(inputs: int, outputs: int) -> nn.Module:
    block = Residual(double_conv(inputs, outputs), shortcut=nn.Conv2d(inputs, outputs, 1))
    return nn.Sequential(block, nn.ReLU())


class _DualAttention(nn.Module):
    """The sum of the input, its spatial attention block and its channel attention block."""

    def __init__(self, width: int) -> None:
        super().__init__()
        # Queries look along rows and keys along columns, to follow curves in both directions.
        line = partial(ConvModule, width, max(width // 8, 1), norm_cfg=dict(type="BN"))
        self.query, self.key = line((1, 3), padding=(0, 1)), line((3, 1), padding=(1, 0))
        self.value = nn.Conv2d(width, width, 1)
        self.spatial_gain, self.channel_gain = Scale(0.0), Scale(0.0)

    def forward(self, x: Tensor) -> Tensor:
        spatial = attend(self.query(x), self.key(x), self.value(x), heads=1, scale=1.0)
        # Affinities are unscaled sums over all pixels, too large for bfloat16's three digits.
        with torch.autocast(x.device.type, enabled=False):
            tokens = to_tokens(x).float()
            unlike = (-tokens.mT @ tokens).softmax(dim=-1)
            channel = to_map(tokens @ unlike.mT, x).to(x.dtype)
        # Each block carries its own copy of the input.
        return 3 * x + self.spatial_gain(spatial) + self.channel_gain(channel)


@MODELS.register_module()
class CS2Net(Network):
    """The defaults are the published 2D network: 8.40 M parameters.

    Convolutions before batch normalisation have no bias. Channel attention runs in float32.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int = 2,
        widths: Sequence[int] = (32, 64, 128, 256, 512),
        max_tile: int = 640,
    ) -> None:
        super().__init__()
        self.size_multiple, self.max_tile = 2 ** (len(widths) - 1), max_tile
        self.stem = _residual(in_channels, widths[0])
        self.unet = Hourglass(widths, _residual, double_conv, bottom=_DualAttention(widths[-1]))
        self.head = nn.Conv2d(widths[0], num_classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.unet(self.stem(x)))
