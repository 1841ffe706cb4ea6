"""How far each pixel stands out from its surroundings, in units of their own roughness."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from curvtool.errors import InputError
from curvtool.features.base import Preprocessor
from curvtool.registry import MODELS

CELL = 8
# Keeps a flat region from being divided by 0. It is a tenth of one level of 8 bits.
FLOOR = 4e-4


def _smoothed(cells: Tensor, *sides: int) -> Tensor:
    for side in sides:
        cells = F.avg_pool2d(cells, side, 1, side // 2, count_include_pad=False)
    return cells


def _spread(cells: Tensor, cell: int = CELL) -> Tensor:
    return F.interpolate(cells, scale_factor=cell, mode="bilinear")


def _compressed(values: Tensor) -> Tensor:
    """The rim of a field of view has a hundred times the contrast of a faint vessel."""
    return values * torch.rsqrt(1 + values.abs())


@MODELS.register_module()
class Relief(Preprocessor):
    """Planes that no gain or offset changes, and that depend on nearby pixels only.

    The signal is the sum of the image's channels, each times its entry of `weights`. Curves should
    be bright in it, so the weights for dark curves are negative. The three planes are the signal
    less its mean over about 12 px, the same over about 30 px, and that mean less the one over
    80 px. All are divided by the roughness: the typical size of the first, over about 80 px.

    With `colours`, each of the image's own channels follows, less its mean over 80 px.
    """

    stretched = True
    reach = 10 * CELL

    def __init__(
        self, in_channels: int, weights: Sequence[float] | None = None, colours: bool = False
    ) -> None:
        super().__init__()
        mixing = torch.tensor(weights or [1.0] * in_channels, dtype=torch.float32, device="cpu")
        if mixing.shape != (in_channels,) or not 0 < mixing.abs().sum() < torch.inf:
            raise InputError(f"weights={weights}: give {in_channels} numbers that are not all 0")
        mixing = (mixing / mixing.abs().sum()).view(1, -1, 1, 1)
        self.register_buffer("mixing", mixing, persistent=False)
        self.colours = colours
        self.out_channels = 3 + in_channels * colours

    def forward(self, images: Tensor) -> Tensor:
        signal = (images * self.mixing).sum(1, keepdim=True)  # type: ignore[operator]
        small = F.avg_pool2d(signal, CELL // 2)
        fine = signal - _spread(_smoothed(small, 3), CELL // 2)
        mean = _smoothed(F.avg_pool2d(small, 2), 3, 3)
        # A geometric mean, so that one strong edge does not hide the faint curves beside it.
        gain = (-_smoothed((F.avg_pool2d(fine.abs(), CELL) + FLOOR).log(), 7, 7)).exp()
        coarse = _spread(_compressed((mean - _smoothed(mean, 7, 7)) * gain / 2))
        gain = _spread(gain)
        planes = [_compressed(fine * gain), _compressed((signal - _spread(mean)) * gain), coarse]
        if self.colours:
            surroundings = _spread(_smoothed(F.avg_pool2d(images, CELL), 7, 7))
            planes.append(_compressed((images - surroundings) * gain) / 2)
        return torch.cat(planes, dim=1)
