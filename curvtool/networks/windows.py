"""A convolution's geometry as a sparse matrix, over tensors that hold one pixel in each row.

A place is one of the kernel's side x side positions, at one pixel.
"""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional as F

# Between a layer's two products. More would outgrow the processor's cache, and gain nothing.
MAX_VALUES = 5_000_000


def suits_products(x: Tensor, values_per_pixel: float) -> bool:
    """Products beat PyTorch's own layers on few pixels, when a CPU trains in bfloat16."""
    is_mixed = x.is_cpu and torch.is_autocast_enabled("cpu") and torch.is_grad_enabled()
    return is_mixed and x.numel() / x.shape[1] * values_per_pixel <= MAX_VALUES


def to_rows(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).flatten(0, 2).to(torch.get_autocast_dtype("cpu"))


def to_images(rows: Tensor, count: int, *sides: int) -> Tensor:
    return rows.view(count, *sides, -1).permute(0, 3, 1, 2)


@dataclass(frozen=True)
class Geometry:
    """That of a square kernel, on an input that is first enlarged bilinearly by `zoom`.

    A fixed, separable `kernel` is applied at once, which leaves each window one place.
    """

    side: int
    stride: int
    padding: int
    mode: str
    zoom: int = 1
    kernel: tuple[float, ...] = ()

    def size(self, length: int) -> int:
        return (self.zoom * length + 2 * self.padding - self.side) // self.stride + 1

    def shares(self, length: int) -> Tensor:
        """Input x output x places, along one axis: how much of each pixel a window's places see."""
        seen = F.interpolate(torch.eye(length)[None], self.zoom * length, mode="linear")
        mode = "constant" if self.mode == "zeros" else self.mode
        shares = F.pad(seen, [self.padding] * 2, mode)[0].unfold(1, self.side, self.stride)
        return (shares * torch.tensor(self.kernel)).sum(2, keepdim=True) if self.kernel else shares


class Sparse:
    """A matrix to multiply rows by. As bags of embeddings, that is many times as fast as
    `torch.sparse` or `index_add`, and sums in float32."""

    def __init__(self, rows: Tensor, columns: Tensor, values: Tensor, height: int) -> None:
        ordered, order = rows.sort(stable=True)
        self.columns, self.values = columns[order], values[order].bfloat16()
        self.starts = torch.searchsorted(ordered, torch.arange(height))

    def __call__(self, x: Tensor) -> Tensor:
        return F.embedding_bag(
            self.columns,
            x.detach().contiguous(),
            self.starts,
            mode="sum",
            per_sample_weights=self.values.to(x.dtype),
        )


@lru_cache(64)
def window_matrices(
    geometry: Geometry, count: int, height: int, width: int, from_places: bool = False
) -> tuple[Sparse, Sparse]:
    """The matrix from a batch's pixels to the places of each output pixel, and its transpose.

    With `from_places`, it goes from the places of each input pixel to the output's pixels.
    """
    source = target = torch.arange(count)
    place, value = torch.zeros_like(source), torch.ones(count)
    for length in (height, width):
        shares = geometry.shares(length)
        where = shares.nonzero(as_tuple=True)
        source, target, place = (
            (so_far[:, None] * size + index).flatten()
            for so_far, size, index in zip(
                (source, target, place), shares.shape, where, strict=True
            )
        )
        value = value.outer(shares[where]).flatten()
    places = shares.shape[2] ** 2
    sources, targets = count * height * width, count * geometry.size(height) * geometry.size(width)
    if from_places:
        source, sources = source * places + place, sources * places
    else:
        target, targets = target * places + place, targets * places
    return Sparse(target, source, value, targets), Sparse(source, target, value, sources)
