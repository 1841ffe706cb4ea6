"""Convolutions of hundreds of channels on few pixels, which a CPU trains faster as products.

oneDNN rearranges a convolution's weights for every pass, and is slow to find their gradient. So in
bfloat16 these layers are a dense product with the weights and a sparse one that moves pixels.
Their kernels are square, without dilation or groups.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.networks.linear_map import LinearMap
from curvtool.networks.windows import Geometry, suits_products, to_images, to_rows, window_matrices


def _geometry(conv: Any, zoom: int = 1) -> Geometry:
    return Geometry(conv.kernel_size[0], conv.stride[0], conv.padding[0], conv.padding_mode, zoom)


def _biased(rows: Tensor, bias: Tensor | None) -> Tensor:
    return rows if bias is None else rows + bias.to(rows.dtype)


def side_by_side(x: Tensor, *convs: Any) -> list[Tensor]:
    """The outputs of `WideConv`s with one geometry, which need only one copy of the windows."""
    geometry = _geometry(convs[0])
    (count, channels, *sides), places = x.shape, geometry.side**2
    if not suits_products(x, channels * places / geometry.stride**2):
        return [nn.Conv2d.forward(conv, x) for conv in convs]
    rows = to_rows(x)
    if geometry != Geometry(1, 1, 0, "zeros"):
        rows = LinearMap.apply(rows, *window_matrices(geometry, count, *sides))
    rows, sides = rows.reshape(-1, channels * places), list(map(geometry.size, sides))
    return [
        to_images(
            F.linear(rows, conv.weight.permute(0, 2, 3, 1).flatten(1), conv.bias), count, *sides
        )
        for conv in convs
    ]


class WideConv(nn.Conv2d):
    """Copies each window into a row, then multiplies."""

    def forward(self, x: Tensor) -> Tensor:
        return side_by_side(x, self)[0]


class NarrowingConv(nn.Conv2d):
    """Multiplies, then sums each window. That suits few outputs, and spares three quarters of the
    arithmetic where the input is first enlarged, bilinearly, by a `zoom` of 2."""

    def __init__(self, inputs: int, outputs: int, side: int, zoom: int = 1, **options: Any) -> None:
        super().__init__(inputs, outputs, side, padding=1, **options)
        self.zoom = zoom

    def forward(self, x: Tensor) -> Tensor:
        geometry = _geometry(self, self.zoom)
        if not suits_products(x, self.out_channels * geometry.side**2):
            if self.zoom != 1:
                x = F.interpolate(x, scale_factor=self.zoom, mode="bilinear")
            return super().forward(x)
        count, _, *sides = x.shape
        rows = to_rows(x)
        places = F.linear(rows, self.weight.to(rows.dtype).permute(2, 3, 0, 1).flatten(0, 2))
        matrices = window_matrices(geometry, count, *sides, from_places=True)
        rows = LinearMap.apply(places.view(-1, self.out_channels), *matrices)
        return to_images(_biased(rows, self.bias), count, *map(geometry.size, sides))


class WideUpConv(nn.ConvTranspose2d):
    """The transpose of a 3x3 `WideConv` that halves the size."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3, 2, padding=1, output_padding=1)

    def forward(self, x: Tensor, output_size: list[int] | None = None) -> Tensor:
        if not suits_products(x, 9 * self.out_channels):
            return super().forward(x)
        shape = len(x), 2 * x.shape[2], 2 * x.shape[3]
        copy, add = window_matrices(_geometry(self), *shape)
        places = to_rows(x) @ self.weight.permute(0, 2, 3, 1).flatten(1)
        rows = LinearMap.apply(places.view(-1, self.out_channels), add, copy)
        return to_images(_biased(rows, self.bias), *shape)


class ImageConv(nn.Conv2d):
    """An unpadded convolution to an image's few channels, with even sides.

    A CPU computes sixteen channels in the time of one, so four pixels are found as one.
    """

    def forward(self, x: Tensor) -> Tensor:
        if not x.is_cpu:
            return super().forward(x)
        shifts = [(right, 1 - right, down, 1 - down) for down in (0, 1) for right in (0, 1)]
        weight = torch.stack([F.pad(self.weight, shift) for shift in shifts], 1).flatten(0, 1)
        bias: Any = self.bias
        return F.pixel_shuffle(F.conv2d(x, weight, bias.repeat_interleave(4), 2), 2)
