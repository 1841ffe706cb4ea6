"""The synthesizer's generator: CUT's ResNet with anti-aliased resampling (Park et al. 2020)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.networks.blocks import resized


class BlurDown(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        # Two box filters make the binomial [1, 2, 1], without a grouped convolution.
        return F.avg_pool2d(F.avg_pool2d(F.pad(x, (1, 1, 1, 1), mode="reflect"), 2, 1), 2, 2)


class SmoothUp(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return resized(x, scale_factor=2, mode="bilinear")


class ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        first, second = (
            nn.Conv2d(channels, channels, 3, padding=1, padding_mode="reflect") for _ in range(2)
        )
        norm = nn.InstanceNorm2d(channels)
        self.body = nn.Sequential(first, norm, nn.ReLU(), second, norm)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


class ResnetGenerator(nn.Module):
    """11.38 M parameters by default. Sides are multiples of 4; the output is not yet squashed.

    Layers are numbered as in CUT: 0 is the padded input, 4 and 8 are the convolutions to twice and
    four times the width, and the residual blocks start at 12.
    """

    size_multiple = 4

    def __init__(
        self, in_channels: int, out_channels: int, width: int = 64, blocks: int = 9
    ) -> None:
        super().__init__()
        layers: list[nn.Module] = [
            nn.ReflectionPad2d(3),
            nn.Conv2d(in_channels, width, 7),
            nn.InstanceNorm2d(width),
            nn.ReLU(),
        ]
        for narrow in (width, 2 * width):
            layers += [
                nn.Conv2d(narrow, 2 * narrow, 3, padding=1),
                nn.InstanceNorm2d(2 * narrow),
                nn.ReLU(),
                BlurDown(),
            ]
        layers += [ResidualBlock(4 * width) for _ in range(blocks)]
        for narrow in (2 * width, width):
            layers += [
                SmoothUp(),
                nn.Conv2d(2 * narrow, narrow, 3, padding=1),
                nn.InstanceNorm2d(narrow),
                nn.ReLU(),
            ]
        self.layers = nn.Sequential(
            *layers, nn.ReflectionPad2d(3), nn.Conv2d(width, out_channels, 7)
        )

    def forward(
        self, x: Tensor, taps: Sequence[int] = (), finish: bool = True
    ) -> tuple[Tensor, list[Tensor]]:
        """The output, and the features at layers `taps`. Unless `finish`, it stops at the last."""
        x, features = x.contiguous(memory_format=torch.channels_last), []
        for index, layer in enumerate(self.layers if finish else self.layers[: max(taps) + 1]):
            x = layer(x)
            if index in taps:
                features.append(x)
        return x, features
