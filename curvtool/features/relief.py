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


def _smoothed(cells: Tensor, side: int) -> Tensor:
    for _ in range(2):
        cells = F.avg_pool2d(cells, side, 1, side // 2, count_include_pad=False)
    return cells


def _spread(cells: Tensor) -> Tensor:
    return F.interpolate(cells, scale_factor=CELL, mode="bilinear")


def _compressed(values: Tensor) -> Tensor:
    """The rim of a field of view has a hundred times the contrast of a faint vessel."""
    return values * torch.rsqrt(1 + values.abs())


@MODELS.register_module()
class Relief(Preprocessor):
    """Planes that no gain or offset changes, and that depend on nearby pixels only.

    The signal is the sum of the image's channels, each times its entry of `weights`. Curves should
    be bright in it, so the weights for dark curves are negative. The first plane is the signal less
    its mean over about 30 px. The second is that mean less the mean over about 80 px. Both are
    divided by the roughness, which is the typical size of the first over about 80 px.

    With `colours`, the first plane of each of the image's own channels follows.
    """

    reach = 11 * CELL
    stretched = True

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
        self.out_channels = 2 + in_channels * colours

    def forward(self, images: Tensor) -> Tensor:
        signal = (images * self.mixing).sum(1, keepdim=True)  # type: ignore[operator]
        mean = _smoothed(F.avg_pool2d(signal, CELL), 3)
        detail = signal - _spread(mean)
        # A mean of roots, so that one strong edge does not hide the faint curves beside it.
        roughness = _smoothed((F.avg_pool2d(detail.abs(), CELL) + FLOOR).sqrt(), 7) ** 2
        gain = _spread(1 / roughness)
        planes = [_compressed(detail * gain)]
        planes.append(_spread(_compressed((mean - _smoothed(mean, 7)) / roughness)))
        if self.colours:
            surroundings = _spread(_smoothed(F.avg_pool2d(images, CELL), 3))
            planes.append(_compressed((images - surroundings) * gain))
        return torch.cat(planes, dim=1)
