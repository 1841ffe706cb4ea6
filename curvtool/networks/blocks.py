"""Layers that several segmentation networks share. Tensors are batch x channels x H x W."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import pairwise, zip_longest
from typing import Any

import torch
from mmcv.cnn import ConvModule
from torch import Tensor, nn
from torch.nn import functional as F

BlockFactory = Callable[[int, int], nn.Module]


def conv(inputs: int, outputs: int, norm: bool = True) -> nn.Module:
    """A 3x3 convolution, batch normalisation and ReLU."""
    norm_cfg = dict(type="BN") if norm else None
    return ConvModule(inputs, outputs, 3, padding=1, norm_cfg=norm_cfg)


def double_conv(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(conv(inputs, outputs), conv(outputs, outputs))


def preactivated(
    inputs: int, outputs: int, size: int, activation: type[nn.Module], groups: int = 1
) -> nn.Sequential:
    """Batch normalisation, an activation, and then a convolution."""
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups, bias=False)
    return nn.Sequential(nn.BatchNorm2d(inputs), activation(), layer)


def separable(inputs: int, outputs: int) -> nn.Sequential:
    """A depthwise 3x3 convolution and a pointwise one."""
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
    return nn.Sequential(depthwise, nn.Conv2d(inputs, outputs, 1, bias=False))


def resized(x: Tensor, **options: Any) -> Tensor:
    """`F.interpolate` in the input's precision. CUDA's autocast would give float32."""
    with torch.autocast("cuda", enabled=False) if x.is_cuda else nullcontext():
        return F.interpolate(x, **options)


def resize_like(x: Tensor, other: Tensor) -> Tensor:
    return resized(x, size=other.shape[-2:], mode="bilinear")


class Dropout(nn.Dropout):
    """Draws 16 random bits for each value on a CPU, where torch's draw outlasts a convolution."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and x.is_cpu):
            return super().forward(x)
        words = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.int16)
        keep = torch.ge(draws, int(self.p * 2**16) - 2**15, out=x.new_empty(len(draws)))
        layout = torch.empty_like(x, device="meta").stride()
        return x * keep.mul_(1 / (1 - self.p)).as_strided(x.shape, layout)


class Residual(nn.Module):
    """The sum of a chain of layers and a shortcut, which by default is the input."""

    def __init__(self, *layers: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)
        self.shortcut = nn.Identity() if shortcut is None else shortcut

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x) + self.shortcut(x)


def basic_block(inputs: int, outputs: int, activation: type[nn.Module] = nn.ReLU) -> nn.Module:
    """A pre-activation residual block."""
    return Residual(
        preactivated(inputs, outputs, 3, activation),
        preactivated(outputs, outputs, 3, activation),
        shortcut=None if inputs == outputs else preactivated(inputs, outputs, 1, activation),
    )


class Hourglass(nn.Module):
    """A U-Net after its first block: max pooling down, and transposed convolutions back up.

    It takes and gives `widths[0]` channels. `bottom` runs on the deepest level.
    """

    def __init__(
        self,
        widths: Sequence[int],
        down: BlockFactory,
        up: BlockFactory,
        bottom: nn.Module | None = None,
    ) -> None:
        super().__init__()
        steps_up = list(pairwise(reversed(widths)))
        self.encoder = nn.ModuleList(down(*step) for step in pairwise(widths))
        self.bottom = nn.Identity() if bottom is None else bottom
        self.widen = nn.ModuleList(nn.ConvTranspose2d(*step, 2, stride=2) for step in steps_up)
        self.decoder = nn.ModuleList(up(2 * width, width) for _, width in steps_up)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for block in self.encoder:
            skips.append(x)
            x = block(F.max_pool2d(x, 2))
        x = self.bottom(x)
        for widen, block in zip(self.widen, self.decoder, strict=True):
            x = block(torch.cat([widen(x), skips.pop()], dim=1))
        return x


class Decoder(nn.Module):
    """For each width: double the size, join the next skip while any is left, and convolve twice.

    Skips and their channel counts are given deepest first.
    """

    def __init__(
        self, inputs: int, skips: Sequence[int], widths: Sequence[int], mode: str = "bilinear"
    ) -> None:
        super().__init__()
        self.mode = mode
        joined = [*skips, *[0] * (len(widths) - len(skips))]
        self.blocks = nn.ModuleList(
            double_conv(deep + skip, width)
            for (deep, width), skip in zip(pairwise([inputs, *widths]), joined, strict=True)
        )

    def forward(self, x: Tensor, skips: Sequence[Tensor]) -> Tensor:
        for block, skip in zip_longest(self.blocks, skips):
            x = resized(x, scale_factor=2, mode=self.mode)
            x = block(x if skip is None else torch.cat([x, skip], dim=1))
        return x
