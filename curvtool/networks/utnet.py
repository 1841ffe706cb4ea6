"""UTNet (Gao et al., 2021): a residual U-Net that attends to a small grid of keys at each level."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.errors import InputError
from curvtool.networks.attention import attend, check_heads, to_tokens
from curvtool.networks.base import Network
from curvtool.networks.blocks import Residual, basic_block, preactivated, resize_like, separable
from curvtool.registry import MODELS


class _GridAttention(nn.Module):
    """Every pixel attends to `grid` x `grid` samples of a source, with a relative position bias."""

    def __init__(self, width: int, source: int, heads: int, grid: int, dropout: float) -> None:
        super().__init__()
        check_heads(width, heads)
        self.heads, self.grid, self.dropout = heads, grid, dropout
        self.query = separable(width, width)
        self.local, self.key_value = separable(source, 2 * width)
        self.out = nn.Sequential(separable(width, width), nn.Dropout(dropout))
        self.bias = nn.Parameter(torch.randn(heads, 2 * grid - 1, 2 * grid - 1) * 0.02)

    def position_bias(self, query: Tensor) -> Tensor:
        """1 x heads x pixels x keys: the table's entry for the offset between their grid cells."""
        cells = torch.arange(self.grid, device=query.device)
        offsets = cells[None] - cells[:, None] + self.grid - 1  # key x query
        table = self.bias[:, offsets[:, None, :, None], offsets[None, :, None, :]].flatten(1, 2)
        scaled = table * (query.shape[1] // self.heads) ** -0.5
        return to_tokens(F.interpolate(scaled, query.shape[-2:], mode="nearest"))[None]

    def forward(self, x: Tensor, source: Tensor) -> Tensor:
        # Sampling commutes with the pointwise convolution, so it goes first to save work.
        samples = F.interpolate(self.local(source), self.grid, mode="bilinear", align_corners=True)
        key, value = self.key_value(samples).chunk(2, dim=1)
        dropout = self.dropout if self.training else 0.0
        return self.out(
            attend(self.query(x), key, value, self.heads, self.position_bias(x), dropout)
        )


class _EncoderBlock(nn.Module):
    def __init__(self, width: int, heads: int, grid: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(width)
        self.attention = _GridAttention(width, width, heads, grid, dropout)
        self.feed_forward = Residual(preactivated(width, width, 1, nn.ReLU))

    def forward(self, x: Tensor) -> Tensor:
        normal = self.norm(x)
        return self.feed_forward(x + self.attention(normal, normal))


class _DecoderLevel(nn.Module):
    """The skip asks, and the deeper map answers."""

    def __init__(self, deep: int, width: int, heads: int, grid: int, dropout: float) -> None:
        super().__init__()
        self.deep_norm, self.skip_norm = nn.BatchNorm2d(deep), nn.BatchNorm2d(width)
        self.narrow = nn.Conv2d(deep, width, 1)
        self.attention = _GridAttention(width, deep, heads, grid, dropout)
        self.feed_forward = Residual(preactivated(width, width, 1, nn.ReLU))
        self.join = basic_block(2 * width, width)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        attended = self.attention(self.skip_norm(skip), self.deep_norm(x))
        x = self.feed_forward(resize_like(self.narrow(x), skip) + attended)
        return self.join(torch.cat([x, skip], dim=1))


class _TopLevel(nn.Module):
    """At full size there is no attention."""

    def __init__(self, deep: int, width: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(deep, width, 1)
        self.join = nn.Sequential(basic_block(2 * width, width), basic_block(width, width))

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        return self.join(torch.cat([resize_like(self.narrow(x), skip), skip], dim=1))


@MODELS.register_module()
class UTNet(Network):
    """The defaults are the authors': one transformer block at each level below the first.

    Unlike theirs, the image enters a convolution directly: their first normalisation and ReLU would
    erase dark curves. Queries and keys have depthwise filters of their own, and the position bias
    is stretched over maps of any size.

    Args:
        widths: Channels at each level.
        depths: Transformer blocks at each level of the encoder below the first.
        grid: Keys and values are sampled on this many cells a side, whatever the image's size.
        dropout: The rate on attention weights and projections.
        deep_supervision: Whether the decoder's deeper levels have losses too.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int = 2,
        widths: Sequence[int] = (32, 64, 128, 256, 512),
        depths: Sequence[int] = (1, 1, 1, 1),
        heads: int = 4,
        grid: int = 8,
        dropout: float = 0.1,
        deep_supervision: bool = False,
        max_tile: int = 640,
    ) -> None:
        super().__init__()
        if not depths or len(depths) != len(widths) - 1:
            raise InputError("UTNet: depths must have an entry for each width after the first")
        self.size_multiple, self.max_tile = 2 ** len(depths), max_tile
        top = widths[0]
        # No activation on the image itself: a ReLU there would erase dark curves.
        first = Residual(
            nn.Conv2d(in_channels, top, 3, padding=1, bias=False),
            preactivated(top, top, 3, nn.ReLU),
            shortcut=nn.Conv2d(in_channels, top, 1, bias=False),
        )
        self.stem = nn.Sequential(first, basic_block(top, top))
        self.encoder = nn.ModuleList(
            nn.Sequential(
                nn.MaxPool2d(2),
                basic_block(inputs, width),
                *(_EncoderBlock(width, heads, grid, dropout) for _ in range(depth)),
            )
            for (inputs, width), depth in zip(pairwise(widths), depths, strict=True)
        )
        *steps_up, last = pairwise(reversed(widths))
        self.decoder = nn.ModuleList(
            _DecoderLevel(*step, heads, grid, dropout) for step in steps_up
        )
        self.decoder.append(_TopLevel(*last))
        supervised = steps_up if deep_supervision else []
        self.side_heads = nn.ModuleList(nn.Conv2d(width, num_classes, 1) for _, width in supervised)
        self.head = nn.Conv2d(top, num_classes, 1)

    def forward(self, x: Tensor) -> Tensor | list[Tensor]:
        x = self.stem(x)
        skips, levels = [], []
        for level in self.encoder:
            skips.append(x)
            x = level(x)
        for level in self.decoder:
            x = level(x, skips.pop())
            levels.append(x)
        if not (self.training and self.side_heads):
            return self.head(x)
        sides = zip(self.side_heads, levels[:-1], strict=True)
        return [*(resize_like(head(level), x) for head, level in sides), self.head(x)]
