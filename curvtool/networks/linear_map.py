"""The gradient of a linear function that PyTorch cannot differentiate, or only slowly."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Map = Callable[[Tensor], Tensor]


class LinearMap(torch.autograd.Function):
    """`apply(x, there, back)` is `there(x)`. Its gradient is `back`, the transposed map."""

    @staticmethod
    def forward(context: Any, x: Tensor, there: Map, back: Map) -> Tensor:
        context.maps = back, there
        return there(x)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        return LinearMap.apply(slope, *context.maps), None, None
