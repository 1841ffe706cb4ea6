"""A frozen convolution, whose weights a CPU rearranges for oneDNN once and not for every pass."""

import torch
from torch import Tensor, nn

from curvtool.networks.linear_map import LinearMap, Map
from curvtool.utils.device import has_bfloat16


class PackedConv(nn.Module):
    """Stands in for `conv`, and packs its weights when they first run in bfloat16 on a CPU."""

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.conv = conv
        self._maps: tuple[Map, ...] = ()

    @staticmethod
    def can_replace(conv: nn.Conv2d) -> bool:
        """Only where the gradient is the same convolution with its weights turned around."""
        sizes = zip(conv.kernel_size, conv.dilation, strict=True)
        same = tuple((side - 1) * dilation / 2 for side, dilation in sizes)
        found = type(conv), conv.stride, conv.groups, conv.padding, conv.padding_mode
        return found == (nn.Conv2d, (1, 1), 1, same, "zeros")

    def _pack(self, weight: Tensor, bias: Tensor | None, x: Tensor) -> Map:
        # The two operators are those with which `torch.compile` freezes a network.
        ops, geometry = torch.ops.mkldnn, (self.conv.padding, (1, 1), self.conv.dilation, 1)
        usual_shape = len(x), weight.shape[1], *x.shape[2:]
        packed = ops._reorder_convolution_weight(weight, *geometry, usual_shape)
        return lambda one: ops._convolution_pointwise(one, packed, bias, *geometry, "none", [], "")

    def forward(self, x: Tensor) -> Tensor:
        weight = self.conv.weight
        if not (x.is_cpu and weight.dtype == torch.bfloat16 and has_bfloat16("cpu")):
            return self.conv(x)
        if not self._maps:
            turned = weight.transpose(0, 1).flip(2, 3)
            self._maps = self._pack(weight, self.conv.bias, x), self._pack(turned, None, x)
        return LinearMap.apply(x.bfloat16(), *self._maps)
