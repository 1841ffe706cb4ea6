"""MedFormer (Gao et al., 2022): pixels trade attention with a small semantic map at each level."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from curvtool.errors import InputError
from curvtool.networks.attention import attend, check_heads, to_map, to_tokens
from curvtool.networks.base import Network
from curvtool.networks.blocks import Residual, basic_block, preactivated, resize_like, separable
from curvtool.registry import MODELS


def _pointwise(inputs: int, outputs: int) -> nn.Module:
    return nn.Conv2d(inputs, outputs, 1, bias=False)


def _merge(inputs: int, outputs: int) -> nn.Sequential:
    """Halves the size."""
    stacked = 4 * inputs
    return nn.Sequential(nn.PixelUnshuffle(2), nn.BatchNorm2d(stacked), separable(stacked, outputs))


def _conv_blocks(width: int, count: int) -> nn.Module:
    return nn.Sequential(*(basic_block(width, width, nn.GELU) for _ in range(count)))


class _Join(nn.Module):
    """Doubles the size, and mixes in the skip."""

    def __init__(self, deep: int, width: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(nn.BatchNorm2d(deep + width), _pointwise(deep + width, width))

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        return self.mix(torch.cat([resize_like(x, skip), skip], dim=1))


class _SemanticMap(nn.Module):
    """Pools the pixels into `size` x `size` tokens, each with its own learned weighting."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.values = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.scores = nn.Conv2d(width, size * size, 3, padding=1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.scores(x).flatten(2).softmax(dim=2) @ to_tokens(self.values(x))
        return tokens.mT.unflatten(2, (self.size, self.size))


class _BidirectionalBlock(nn.Module):
    """B-MHA, in which each side's query is the other's key, and an MBConv on the pixels."""

    def __init__(self, width: int, heads: int, expansion: int, updates_map: bool) -> None:
        from timm.layers import SqueezeExcite

        super().__init__()
        check_heads(width, heads)
        self.heads = heads
        projections = 2 if updates_map else 1
        self.pixels_in = nn.Sequential(nn.BatchNorm2d(width), separable(width, projections * width))
        self.map_in = nn.Sequential(nn.BatchNorm2d(width), _pointwise(width, 2 * width))
        self.pixels_out = separable(width, width)
        self.map_out = _pointwise(width, width) if updates_map else None
        wide = expansion * width
        self.feed_forward = Residual(
            preactivated(width, wide, 1, nn.GELU),
            preactivated(wide, wide, 3, nn.GELU, groups=wide),
            SqueezeExcite(wide, rd_ratio=0.25),
            preactivated(wide, width, 1, nn.Identity),
        )

    def forward(self, x: Tensor, semantic: Tensor) -> tuple[Tensor, Tensor]:
        query, *value = self.pixels_in(x).split(x.shape[1], dim=1)
        map_query, map_value = self.map_in(semantic).chunk(2, dim=1)
        x = x + self.pixels_out(attend(query, map_query, map_value, self.heads))
        if self.map_out is not None:
            semantic = semantic + self.map_out(attend(map_query, query, value[0], self.heads))
        return self.feed_forward(x), semantic


class _Stage(nn.ModuleList):
    def forward(self, x: Tensor, semantic: Tensor) -> tuple[Tensor, Tensor]:
        for block in self:
            x, semantic = block(x, semantic)
        return x, semantic


class _MapFusion(nn.Module):
    """One transformer over the semantic maps of all levels."""

    def __init__(self, widths: Sequence[int], width: int, depth: int, heads: int) -> None:
        from timm.models.vision_transformer import Block

        super().__init__()
        check_heads(width, heads)
        self.widen = nn.ModuleList(_pointwise(own, width) for own in widths)
        self.blocks = nn.Sequential(*(Block(width, heads, mlp_ratio=1) for _ in range(depth)))
        self.narrow = nn.ModuleList(_pointwise(width, own) for own in widths)

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        tokens = [to_tokens(widen(one)) for widen, one in zip(self.widen, maps, strict=True)]
        fused = self.blocks(torch.cat(tokens, dim=1)).chunk(len(maps), dim=1)
        return [
            narrow(to_map(one, maps[0])) for narrow, one in zip(self.narrow, fused, strict=True)
        ]


@MODELS.register_module()
class MedFormer(Network):
    """The defaults are the authors' 2D network for ACDC, less the layers that nothing reads.

    Args:
        widths: Channels at each level. The first two levels are convolutional.
        heads: Attention heads at each later level.
        depth: B-MHA blocks at each of those, in the encoder and in the decoder.
        map_size: The side of a semantic map, in tokens.
        expansion: How much wider the inside of an MBConv is.
        fusion_width, fusion_depth, fusion_heads: The transformer that fuses the maps.
        deep_supervision: Whether the decoder has a second loss, at a quarter of the size.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int = 2,
        widths: Sequence[int] = (32, 64, 128, 256, 512),
        heads: Sequence[int] = (4, 8, 16),
        depth: int = 2,
        map_size: int = 3,
        expansion: int = 2,
        fusion_width: int = 512,
        fusion_depth: int = 2,
        fusion_heads: int = 16,
        deep_supervision: bool = False,
        max_tile: int = 640,
    ) -> None:
        super().__init__()
        if len(widths) < 4 or len(heads) != len(widths) - 2 or depth < 1:
            raise InputError(
                "MedFormer: needs four or more widths, heads for each after the second, "
                "and a depth of 1 or more"
            )
        self.size_multiple, self.max_tile = 2 ** (len(widths) - 1), max_tile
        full, half, *deep = widths

        def stage(level: int, is_last: bool = False) -> _Stage:
            # Nothing reads the map after the last block, so that block does not update it.
            updates = [True] * (depth - 1) + [not is_last]
            return _Stage(
                _BidirectionalBlock(deep[level], heads[level], expansion, u) for u in updates
            )

        first = nn.Conv2d(in_channels, full, 3, padding=1, bias=False)
        self.stem = nn.Sequential(first, _conv_blocks(full, 1))
        self.stem_half = nn.Sequential(_merge(full, half), _conv_blocks(half, 2))
        self.merges = nn.ModuleList(_merge(*step) for step in pairwise([half, *deep]))
        self.maps = nn.ModuleList(_SemanticMap(width, map_size) for width in deep)
        self.encoder = nn.ModuleList(stage(level) for level in range(len(deep)))
        self.fusion = _MapFusion(deep, fusion_width, fusion_depth, fusion_heads)

        levels_up = range(len(deep) - 2, -1, -1)
        self.joins = nn.ModuleList(_Join(deep[n + 1], deep[n]) for n in levels_up)
        self.map_joins = nn.ModuleList(
            _pointwise(deep[n + 1] + deep[n], deep[n]) for n in levels_up
        )
        self.decoder = nn.ModuleList(stage(level, is_last=level == 0) for level in levels_up)
        self.top_joins = nn.ModuleList([_Join(deep[0], half), _Join(half, full)])
        self.top = nn.ModuleList(_conv_blocks(width, 2) for width in (half, full))
        self.side_head = nn.Conv2d(deep[0], num_classes, 1) if deep_supervision else None
        self.head = nn.Conv2d(full, num_classes, 1)

    def forward(self, x: Tensor) -> Tensor | list[Tensor]:
        skips, maps = [self.stem(x)], []
        x = self.stem_half(skips[0])
        for merge, make_map, stage in zip(self.merges, self.maps, self.encoder, strict=True):
            skips.append(x)
            x = merge(x)
            x, semantic = stage(x, make_map(x))
            maps.append(semantic)

        *maps, semantic = self.fusion(maps)
        for join, map_join, stage in zip(self.joins, self.map_joins, self.decoder, strict=True):
            semantic = map_join(torch.cat([semantic, maps.pop()], dim=1))
            x, semantic = stage(join(x, skips.pop()), semantic)
        quarter = x
        for join, blocks in zip(self.top_joins, self.top, strict=True):
            x = blocks(join(x, skips.pop()))
        if self.training and self.side_head is not None:
            return [resize_like(self.side_head(quarter), x), self.head(x)]
        return self.head(x)
