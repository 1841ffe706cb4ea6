"""Swin-UNet (Cao et al., 2021): a U-Net made only of shifted-window transformer blocks.

Between its first and last layers, tensors are batch x H x W x channels, as timm's blocks take them.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn

from curvtool.errors import InputError
from curvtool.networks.attention import check_heads, init_transformer
from curvtool.networks.base import Network
from curvtool.networks.pretrained import load_encoder, read_published
from curvtool.registry import MODELS

SWIN = "timm/swin_tiny_patch4_window7_224.ms_in1k"
PATCH = 4


class _PatchExpanding(nn.Module):
    """Turns each token into `factor` x `factor` tokens of `outputs` channels."""

    def __init__(self, inputs: int, outputs: int, factor: int) -> None:
        super().__init__()
        self.factor = factor
        self.expand = nn.Linear(inputs, outputs * factor**2, bias=False)
        self.norm = nn.LayerNorm(outputs)

    def forward(self, x: Tensor) -> Tensor:
        cells = self.expand(x).unflatten(3, (self.factor, self.factor, -1))
        return self.norm(cells.transpose(2, 3).flatten(3, 4).flatten(1, 2))


@MODELS.register_module()
class SwinUNet(Network):
    """The defaults are the paper's tiny network: 27 M parameters. Skips are the stages' outputs.

    Args:
        width: Channels of the first stage; each later one doubles them.
        depths, heads: For each encoder stage. The decoder mirrors all but the last.
        window: The side of an attention window, in tokens. Maps are padded to fit it.
        drop_path: The rate of stochastic depth at the deepest block.
        pretrained: Whether the encoder, and the decoder's blocks as its mirror image, start from
            the first blocks of each stage of Swin-T.
        weights: A local file of Swin-T, in place of the download.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int = 2,
        width: int = 96,
        depths: Sequence[int] = (2, 2, 2, 2),
        heads: Sequence[int] = (3, 6, 12, 24),
        window: int = 7,
        drop_path: float = 0.2,
        pretrained: bool = True,
        weights: str | None = None,
    ) -> None:
        from timm.layers import PatchEmbed
        from timm.models.swin_transformer import SwinTransformerStage

        super().__init__()
        if len(depths) != len(heads):
            raise InputError("SwinUNet: depths and heads must have an entry for each stage")
        self.size_multiple = PATCH * 2 ** (len(depths) - 1)
        self.depths, self.pretrained, self.weights = depths, pretrained, weights
        widths = [width * 2**level for level in range(len(depths))]
        starts = [0, *accumulate(depths)]
        rates = [drop_path * block / max(starts[-1] - 1, 1) for block in range(starts[-1])]

        def stage(level: int, merge: bool) -> nn.Module:
            check_heads(widths[level], heads[level])
            return SwinTransformerStage(
                dim=widths[level - merge],
                out_dim=widths[level],
                input_resolution=(window, window),  # unused, as masks are made for each input
                depth=depths[level],
                downsample=merge,
                num_heads=heads[level],
                window_size=window,
                always_partition=True,
                dynamic_mask=True,
                drop_path=rates[starts[level] : starts[level + 1]],
            )

        embed = PatchEmbed(None, PATCH, in_channels, width, nn.LayerNorm, output_fmt="NHWC")
        layers = nn.ModuleList(stage(level, merge=level > 0) for level in range(len(depths)))
        self.encoder: Any = nn.ModuleDict(
            dict(patch_embed=embed, layers=layers, norm=nn.LayerNorm(widths[-1]))
        )
        levels_up = range(len(depths) - 2, -1, -1)
        self.expand = nn.ModuleList(_PatchExpanding(2 * widths[n], widths[n], 2) for n in levels_up)
        self.join = nn.ModuleList(nn.Linear(2 * widths[n], widths[n]) for n in levels_up)
        self.decoder: Any = nn.ModuleList(stage(level, merge=False) for level in levels_up)
        self.head = nn.Sequential(
            nn.LayerNorm(width),
            _PatchExpanding(width, width, PATCH),
            nn.Linear(width, num_classes, bias=False),
        )
        init_transformer(self)

    def load_pretrained(self) -> None:
        if not self.pretrained:
            return
        state, path = read_published(SWIN, self.weights)
        kept = {name: tensor for name, tensor in state.items() if self._uses(name)}
        load_encoder(self.encoder, kept, path)
        for up, down in zip(reversed(self.decoder), self.encoder.layers[:-1], strict=True):
            up.blocks.load_state_dict(down.blocks.state_dict())

    def _uses(self, name: str) -> bool:
        """False for blocks past a stage's depth, and for tables that are computed here."""
        if name.endswith(("attn_mask", "relative_position_index")):
            return False
        match = re.match(r"layers\.(\d+)\.blocks\.(\d+)\.", name)
        return not match or int(match[2]) < dict(enumerate(self.depths)).get(int(match[1]), 0)

    def forward(self, x: Tensor) -> Tensor:
        x = self.encoder.patch_embed(x)
        skips = []
        for stage in self.encoder.layers:
            x = stage(x)
            skips.append(x)
        x = self.encoder.norm(skips.pop())
        for expand, join, stage in zip(self.expand, self.join, self.decoder, strict=True):
            x = stage(join(torch.cat([expand(x), skips.pop()], dim=-1)))
        return self.head(x).permute(0, 3, 1, 2)
