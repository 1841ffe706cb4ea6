"""The U-Net of YoloCurvSeg, section 3.4."""

import warnings
from collections.abc import Sequence
from itertools import pairwise

import torch
from mmcv.cnn import ConvModule
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.networks.base import Network
from curvtool.networks.blocks import resized
from curvtool.registry import MODELS


def _double_conv(inputs: int, outputs: int, dropout: float, bias: bool) -> nn.Sequential:
    def conv(channels: int) -> nn.Module:
        norm, activation = dict(type="BN"), dict(type="LeakyReLU")
        with warnings.catch_warnings(action="ignore"):  # About the bias, which the paper's has.
            return ConvModule(
                channels, outputs, 3, padding=1, bias=bias, norm_cfg=norm, act_cfg=activation
            )

    return nn.Sequential(conv(inputs), nn.Dropout(dropout), conv(outputs))


@MODELS.register_module()
class UNet(Network):
    """The defaults are the paper's network: 1,813,474 parameters for grey images.

    `dropout` is a rate for each encoder level; levels past its end have none.
    `bias=False` drops the biases that batch normalisation cancels. That, `upsample="nearest"` and
    `head_size=1` each train faster. `fold=2` packs 2x2 pixels into channels and unpacks the
    logits, which saves the level at full size, where a CPU waits on memory.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int = 2,
        widths: Sequence[int] = (16, 32, 64, 128, 256),
        dropout: Sequence[float] = (0.05, 0.1, 0.2, 0.3, 0.5),
        bias: bool = True,
        upsample: str = "bilinear",
        head_size: int = 3,
        fold: int = 1,
    ) -> None:
        super().__init__()
        self.size_multiple = fold * 2 ** (len(widths) - 1)
        self.upsample, self.fold = upsample, fold
        rates = [*dropout, *[0.0] * len(widths)]
        self.encoder = nn.ModuleList(
            _double_conv(inputs, outputs, rates[level], bias)
            for level, (inputs, outputs) in enumerate(pairwise([in_channels * fold**2, *widths]))
        )
        steps_up = list(pairwise(reversed(widths)))
        self.narrow = nn.ModuleList(nn.Conv2d(deep, wide, 1) for deep, wide in steps_up)
        self.decoder = nn.ModuleList(_double_conv(2 * wide, wide, 0, bias) for _, wide in steps_up)
        self.head = nn.Conv2d(widths[0], num_classes * fold**2, head_size, padding=head_size // 2)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        if self.fold > 1:
            x = F.pixel_unshuffle(x, self.fold)
        for level, block in enumerate(self.encoder):
            x = block(F.max_pool2d(x, 2) if level else x)
            skips.append(x)
        for narrow, block, skip in zip(self.narrow, self.decoder, skips[-2::-1], strict=True):
            x = resized(narrow(x), scale_factor=2, mode=self.upsample)
            x = block(torch.cat([skip, x], dim=1))
        x = self.head(x)
        return F.pixel_shuffle(x, self.fold) if self.fold > 1 else x
