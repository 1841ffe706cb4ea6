"""The generators' 3x3 convolution of hundreds of channels, which a CPU trains on few pixels."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# In a batch. Above that, copying each pixel nine times costs more than it saves.
MAX_PIXELS = 2048


class _ProductGradient(torch.autograd.Function):
    """An unpadded 3x3 convolution whose weight's gradient is one matrix product."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return F.conv2d(x, weight)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        x, weight = context.saved_tensors
        windows = x.unfold(2, 3, 1).unfold(3, 3, 1).permute(0, 2, 3, 4, 5, 1)
        product = slope.permute(0, 2, 3, 1).flatten(0, 2).T @ windows.flatten(3).flatten(0, 2)
        for_weight = product.unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2)
        return F.conv_transpose2d(slope, weight), for_weight


class WideConv(nn.Conv2d):
    """In bfloat16 on a CPU, the product takes a third less time than oneDNN's own gradient.

    With `reflect` the input is padded to keep its size; without, not at all.
    """

    def __init__(
        self, inputs: int, outputs: int, bias: bool = False, reflect: bool = False
    ) -> None:
        mode: Any = "reflect" if reflect else "zeros"
        super().__init__(inputs, outputs, 3, padding=int(reflect), bias=bias, padding_mode=mode)

    def forward(self, x: Tensor) -> Tensor:
        is_mixed = x.is_cpu and torch.is_autocast_enabled("cpu") and torch.is_grad_enabled()
        if not is_mixed or x.numel() > MAX_PIXELS * self.in_channels:
            return super().forward(x)
        if self.padding_mode == "reflect":
            x = F.pad(x, (1, 1, 1, 1), mode="reflect")
        dtype = torch.get_autocast_dtype("cpu")
        y = _ProductGradient.apply(x.to(dtype), self.weight.to(dtype))
        return y if self.bias is None else y + self.bias.to(dtype)[:, None, None]
