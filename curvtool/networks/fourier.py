"""The orthonormal Fourier transform of feature maps, and its inverse.

Both run in float32: half-precision FFTs exist only on GPUs and for powers of two. A spectrum is
N x 2C x H x (W // 2 + 1), with each channel's real and imaginary parts side by side.
"""

from functools import cache

import torch
from torch import Tensor

from curvtool.networks.windows import suits_products

# Up to here, a product with the transform's whole matrix is faster than the FFT.
MAX_DENSE_PIXELS = 144


def _forward(pixels: Tensor) -> Tensor:
    """N x H x W x C to N x H x (W // 2 + 1) x C x 2."""
    return torch.view_as_real(torch.fft.rfft2(pixels.float(), dim=(1, 2), norm="ortho"))


def _inverse(pairs: Tensor, size: torch.Size) -> Tensor:
    frequencies = torch.view_as_complex(pairs.float().contiguous())
    return torch.fft.irfft2(frequencies, size, dim=(1, 2), norm="ortho")


@cache
def _matrices(size: torch.Size) -> tuple[Tensor, Tensor]:
    """What the two transforms make of each unit vector, in a channel of its own."""
    there = _forward(torch.eye(size.numel()).view(1, *size, -1)).transpose(3, 4)
    units = torch.eye(there.shape[:4].numel()).unflatten(0, there.shape[:4])
    return there.flatten(0, 3), _inverse(units.transpose(3, 4), size).flatten(0, 2).contiguous()


def _is_dense(x: Tensor, size: torch.Size) -> bool:
    return size.numel() <= MAX_DENSE_PIXELS and suits_products(x, x.shape[1])


def _product(matrix: Tensor, x: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=False):
        return torch.bmm(matrix.expand(len(x), -1, -1), x.flatten(1, -2).float()).to(x.dtype)


def to_spectrum(features: Tensor) -> Tensor:
    pixels, size = features.permute(0, 2, 3, 1), features.shape[2:]
    if _is_dense(features, size):
        pairs = _product(_matrices(size)[0], pixels).unflatten(1, (size[0], -1, 2)).transpose(3, 4)
    else:
        pairs = _forward(pixels)
    return pairs.flatten(3).permute(0, 3, 1, 2)


def from_spectrum(spectrum: Tensor, size: torch.Size) -> Tensor:
    pairs = spectrum.permute(0, 2, 3, 1).unflatten(3, (-1, 2))
    if _is_dense(spectrum, size):
        pixels = _product(_matrices(size)[1], pairs.transpose(3, 4).contiguous()).unflatten(1, size)
    else:
        pixels = _inverse(pairs, size)
    return pixels.permute(0, 3, 1, 2)
