"""`texture_fill` for a batch on its device, so that a GPU's training step waits for no CPU."""

import torch
from torch import Tensor
from torch.nn import functional as F

from curvtool.imaging.filling import SHIFTS, SIGMA
from curvtool.imaging.geometry import zoomed_shape


@torch.no_grad()
def batch_texture_fill(image: Tensor, hole: Tensor) -> Tensor:
    """`hole` is batch x 1 x H x W and boolean. Odd sides shrink a little unlike OpenCV's."""
    with torch.autocast(image.device.type, enabled=False):
        smooth = _pyramid_mean(torch.cat([image * ~hole, (~hole).float()], 1))
        texture, found, empty = image - smooth, torch.zeros_like(image), hole
        for down, right in SHIFTS:
            usable = empty & ~hole.roll((-down, -right), (2, 3))
            found = torch.where(usable, texture.roll((-down, -right), (2, 3)), found)
            empty = empty & ~usable
        return torch.where(hole, smooth + found, image).clamp(0, 1)


def _pyramid_mean(planes: Tensor) -> Tensor:
    """The last of the planes is the weight of the others."""
    shape = planes.shape[2:]
    if max(shape) <= 4:
        sums = planes.sum((2, 3), keepdim=True)
        return (sums[:, :-1] / sums[:, -1:].clamp(min=1e-6)).expand(-1, -1, *shape)
    half = F.adaptive_avg_pool2d(planes, zoomed_shape(shape, 0.5))
    wider = F.interpolate(_pyramid_mean(half), shape, mode="bilinear")
    rows, columns = (_blur_matrix(side, planes.device) for side in shape)
    blurred = rows @ planes @ columns.T
    return (blurred[:, :-1] + 0.05 * wider) / (blurred[:, -1:] + 0.05)


def _blur_matrix(side: int, device: torch.device) -> Tensor:
    """A Gaussian along one axis, mirrored at the ends as often as a short axis needs."""
    offsets = torch.arange(-round(4 * SIGMA), round(4 * SIGMA) + 1, device=device)
    taps = (-0.5 * (offsets / SIGMA).square()).softmax(0).expand(side, -1)
    period = max(2 * side - 2, 1)
    places = (torch.arange(side, device=device)[:, None] + offsets) % period
    return taps.new_zeros(side, side).scatter_add_(1, torch.minimum(places, period - places), taps)
