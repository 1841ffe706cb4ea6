"""Transformer-Unet (Sha et al., 2021): a transformer on the raw image feeds a U-Net's decoder."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.networks.attention import GridTransformer
from curvtool.networks.base import Network
from curvtool.networks.blocks import Decoder, double_conv
from curvtool.registry import MODELS


@MODELS.register_module()
class TransformerUNet(Network):
    """A token is a patch's own pixels. The convolutional encoder gives only the skips.

    A 1x1 convolution makes one plane, whose patches are the tokens. Each token becomes one pixel of
    the decoder's input, so that any image size works.

    Args:
        widths: Channels at each level. Four levels make patches of 16 px, and tokens of 256.
        depth, heads: The transformer's.
        grid: Positions are learned on this many cells a side, and resampled to each image.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int = 2,
        widths: Sequence[int] = (64, 128, 256, 512),
        depth: int = 6,
        heads: int = 8,
        grid: int = 8,
        dropout: float = 0.0,
        max_tile: int = 640,
    ) -> None:
        super().__init__()
        patch = 2 ** len(widths)
        self.size_multiple, self.max_tile = patch, max_tile
        self.embed = nn.Sequential(nn.Conv2d(in_channels, 1, 1), nn.PixelUnshuffle(patch))
        self.transformer = GridTransformer(patch**2, depth, heads, grid, dropout, nn.ELU)
        self.encoder = nn.ModuleList(
            double_conv(*step) for step in pairwise([in_channels, *widths])
        )
        self.decoder = Decoder(patch**2, widths[::-1], widths[::-1])
        self.head = nn.Conv2d(widths[0], num_classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        deepest = self.transformer(self.embed(x))
        skips = []
        for level, block in enumerate(self.encoder):
            x = block(F.max_pool2d(x, 2) if level else x)
            skips.append(x)
        return self.head(self.decoder(deepest, skips[::-1]))
