"""IterNet (Li et al., 2020): a U-Net whose result small U-Nets refine in turn."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from curvtool.errors import InputError
from curvtool.networks.base import Network
from curvtool.networks.blocks import Dropout, Hourglass, conv
from curvtool.registry import MODELS


def _share_convolutions(source: nn.Module, target: nn.Module) -> None:
    """Normalisation stays apart, because the statistics of one pass do not fit another."""
    for name, layer in source.named_modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            target.set_submodule(name, layer)


@MODELS.register_module()
class IterNet(Network):
    """The defaults are the original: 8,244,356 parameters for RGB images and one class.

    With `batch_norm`, the shared refiner keeps a normalisation of its own for each pass.

    Args:
        widths: Channels at each level of the first U-Net. Refiners use the first few.
        passes: How many refiners follow it.
        shared: True for the original, one three-level refiner that also sees the first features
            of every earlier pass. False for LIOT's, a four-level refiner for each pass.
        batch_norm: By default as published: LIOT's has it, and the original does not.
        dropout: The rate after every 3x3 convolution.
        deep_supervision: Whether every pass has a loss, or only the last, as in LIOT's code.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int = 2,
        widths: Sequence[int] = (32, 64, 128, 256, 512),
        passes: int = 3,
        shared: bool = True,
        batch_norm: bool | None = None,
        dropout: float = 0.1,
        deep_supervision: bool = True,
    ) -> None:
        super().__init__()
        if passes < 0 or len(widths) < 2:
            raise InputError("IterNet: needs two or more widths, and passes of 0 or more")
        self.size_multiple = 2 ** (len(widths) - 1)
        self.shared = shared
        norm = not shared if batch_norm is None else batch_norm
        width = widths[0]

        def block(inputs: int, outputs: int) -> nn.Module:
            first, second = (conv(count, outputs, norm) for count in (inputs, outputs))
            return nn.Sequential(first, Dropout(dropout), second, Dropout(dropout))

        self.stem = block(in_channels, width)
        self.unet = Hourglass(widths, block, block)
        self.stems = nn.ModuleList(
            block(width * (1 if shared else 2), width) for _ in range(passes)
        )
        self.refiners = nn.ModuleList(
            Hourglass(widths[: 3 if shared else 4], block, block) for _ in range(passes)
        )
        if shared:
            self.joins = nn.ModuleList(nn.Conv2d((2 + n) * width, width, 1) for n in range(passes))
            for parts in (self.stems, self.refiners):
                for part in list(parts)[1:]:
                    _share_convolutions(parts[0], part)
        heads = passes + 1 if deep_supervision else 1
        self.heads = nn.ModuleList(nn.Conv2d(width, num_classes, 1) for _ in range(heads))

    def forward(self, x: Tensor) -> Tensor | list[Tensor]:
        firsts = [self.stem(x)]
        lasts = [self.unet(firsts[0])]
        for index, (stem, refiner) in enumerate(zip(self.stems, self.refiners, strict=True)):
            if self.shared:
                firsts.append(stem(lasts[-1]))
                x = self.joins[index](torch.cat(firsts, dim=1))
            else:
                x = stem(torch.cat([firsts[0], lasts[-1]], dim=1))
            lasts.append(refiner(x))
        if not self.training:
            return self.heads[-1](lasts[-1])
        return [head(x) for head, x in zip(self.heads, lasts[-len(self.heads) :], strict=True)]
