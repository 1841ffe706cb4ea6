"""The part of `Scene` and `value_range` that a graph can hold, for PyTorch to export.

A graph has no branches and cannot label connected pieces, so it finds only the voids that their
values give away: NaN and infinity, hot and dead pixels, and no-data values.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.imaging import levels
from curvtool.imaging.filling import NEIGHBOURS
from curvtool.imaging.images import LUMA
from curvtool.imaging.ink import ABRUPT, SOLID
from curvtool.imaging.outlines import STRINGY
from curvtool.imaging.voids import CLUMP, MAX_SPECKS, SPECK_RATIO, SPECK_STEP

# Stands for a void where the largest value is sought. Differences of it stay finite.
LARGE = 1e37


class Values(nn.Module):
    """From 1 x 3 x H x W of the file's values to the model's input, and to 0 in wide voids."""

    def __init__(self, channels: int, stretched: bool) -> None:
        super().__init__()
        self.stretched = stretched
        mixing = torch.from_numpy(LUMA)[None] if channels == 1 else torch.eye(3)
        self.mixing = nn.Buffer(mixing[..., None, None])
        self.neighbours = nn.Buffer(torch.from_numpy(NEIGHBOURS).repeat(4, 1, 1, 1))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        void = _any(~(image.abs() < LARGE))
        image = torch.where(void, 0, image)
        void = _voids(image, void)
        wide = void & (_grown(1 - _grown((~void).float(), 3), 5) > 0)
        black, white = self._levels(image, void)
        floor = -levels.HEADROOM if self.stretched else 0
        image = ((image - black) / (white - black)).clamp(floor, levels.HEADROOM)
        return F.conv2d(self._filled(image, void, wide), self.mixing), (~wide).float()

    def _levels(self, image: Tensor, void: Tensor) -> tuple[Tensor, Tensor]:
        least, low, high, most = _extremes(image, void)
        room = levels.FENCE * (high - low)
        black, white = torch.maximum(least, low - room), torch.minimum(most, high + room)
        if not self.stretched:
            is_unit = (black >= 0) & (white > levels.DIMMEST_WHITE) & (white <= 1)
            black, white = black.clamp(max=0), torch.where(is_unit, 1, white)
            # The file's type is lost, so whole numbers from 0 to 255 stand for 8 bits.
            is_byte = (image.round().clamp(0, 255) == image) | void
            white = torch.where((is_byte.float().min() > 0) & (white > 1), 255, white)
        return black, torch.where(white > black, white, black + black.abs().clamp(min=1))

    def _filled(self, image: Tensor, void: Tensor, wide: Tensor) -> Tensor:
        known = torch.cat([torch.where(void, 0, image), (~void).float()], dim=1)
        near = F.conv2d(known, self.neighbours, padding=1, groups=4)
        cells, pyramid = known, []
        for step in (2, 4, 4):
            cells = F.avg_pool2d(cells, 2 * step + 1, step, step)
            pyramid.append(cells)
        mean = known.mean((2, 3), keepdim=True)
        smooth = mean[:, :3] / mean[:, 3:].clamp(min=1e-9)
        for cells in reversed(pyramid):
            wider = F.interpolate(smooth, cells.shape[2:], mode="bilinear")
            smooth = (cells[:, :3] + 0.05 * wider) / (cells[:, 3:] + 0.05)
        smooth = F.interpolate(smooth, image.shape[2:], mode="bilinear")
        fill = torch.where(wide, smooth, near[:, :3] / near[:, 3:].clamp(min=1e-6))
        return torch.where(void, fill, image)


def _any(flags: Tensor) -> Tensor:
    return flags[:, :1] | flags[:, 1:2] | flags[:, 2:]


def _grown(plane: Tensor, side: int) -> Tensor:
    return F.max_pool2d(plane, side, 1, side // 2)


def _extremes(image: Tensor, void: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The lowest value of the grid, `typical_range`, and the highest value."""
    for axis in (2, 3):
        picks = (2 * torch.arange(levels.GRID) + 1) * image.shape[axis] // (2 * levels.GRID)
        image, void = image.index_select(axis, picks), void.index_select(axis, picks)
    cells = levels.GRID // levels.BLOCKS
    lows, highs = (
        F.max_pool2d(torch.where(void, -LARGE, way * image), cells).amax(1).flatten()
        for way in (-1, 1)
    )
    rank = (levels.LOCAL_BLOCKS * (highs > -LARGE).sum() // levels.BLOCKS**2).view(1)
    lows, highs = (values.topk(levels.LOCAL_BLOCKS + 1).values for values in (lows, highs))
    least, low, high, most = -lows[0], -lows.gather(0, rank), highs.gather(0, rank), highs[0]
    return least, torch.where(low < high, low, least), torch.where(low < high, high, most), most


def _ring_max(image: Tensor, skip: Tensor) -> Tensor:
    """The largest of each pixel's eight neighbours."""
    padded = F.pad(torch.where(skip, -LARGE, image), (1, 1, 1, 1), value=-LARGE)
    sides = torch.maximum(padded[..., :-2], padded[..., 2:])
    rows = torch.maximum(sides, padded[..., 1:-1])
    return torch.maximum(sides[:, :, 1:-1], torch.maximum(rows[:, :, :-2], rows[:, :, 2:]))


def _voids(image: Tensor, void: Tensor) -> Tensor:
    upper, lower = _ring_max(image, void), -_ring_max(-image, void)
    excess = torch.maximum(image - upper, lower - image)
    # The width of the scene's range below which each pixel is a speck.
    ease = torch.where(excess > SPECK_RATIO * (upper - lower), excess / SPECK_STEP, excess)
    ease = torch.where(upper < lower, 0, ease).amax(1, keepdim=True)

    def with_specks(void: Tensor) -> Tensor:
        _, low, high, _ = _extremes(image, void)
        specks = (ease > high - low) & ~void
        return void | (specks & (specks.float().mean() <= MAX_SPECKS))

    void = with_specks(with_specks(void))
    for way in (-1, 1):
        void = void | _no_data(way * image, void, is_negated=way < 0)
    void = with_specks(void)
    return void | _clumps(image, void)


def _no_data(image: Tensor, void: Tensor, is_negated: bool) -> Tensor:
    """The highest value, if it stands apart from the scene and does not draw curves."""
    brightest = torch.where(void, -LARGE, image.amax(1, keepdim=True))
    value = brightest.max()
    ink = brightest == value
    _, low, high, _ = _extremes(image, void | ink)
    fence, mask = 2 * high - low, ink.float()
    rim = _grown(mask, 3) - mask
    is_sharp = (rim * (brightest <= fence)).sum() >= ABRUPT * rim.sum()

    area, across = mask.sum(), mask[..., 1:] * mask[..., :-1]
    links = across.sum() + (mask[:, :, 1:] * mask[:, :, :-1]).sum()
    # Euler's number: the pieces less their holes.
    pieces = (area - links + (across[:, :, 1:] * across[:, :, :-1]).sum()).clamp(min=1)
    contact = (mask[:, :, :1] + mask[:, :, -1:]).sum() + (mask[..., :1] + mask[..., -1:]).sum()
    perimeter = 4 * area - 2 * links - contact
    is_curves = (perimeter**2 > STRINGY * area * pieces) & (contact < perimeter / 4)
    is_ground = (perimeter > 8 * pieces) & ((1 - mask).sum() < SOLID / 2 * perimeter / pieces)
    is_void = is_sharp & ~is_curves & ~is_ground
    if is_negated:  # Such as -9999, whatever shape it takes.
        is_void = is_void | ((value > 0) & (high <= 0))
    return ink & is_void & (value > fence) & (high > low)


def _clumps(image: Tensor, void: Tensor) -> Tensor:
    _, low, high, _ = _extremes(image, void)
    beyond = torch.maximum(image - high, low - image).amax(1, keepdim=True)
    far = (beyond > high - low) & ~void
    is_sharp = beyond - _ring_max(beyond, far | void).clamp(min=0) > high - low
    inner, outer = ((F.avg_pool2d(far.float(), n, 1, n // 2) * n**2).round() for n in (5, 7))
    return far & is_sharp & (inner == outer) & (inner <= CLUMP)
