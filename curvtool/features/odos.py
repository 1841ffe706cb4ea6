"""The oriented derivative of stick filter (Peng et al., 2022, equations 6 to 15).

The filter is sums of shifted views and no convolution: a stick fills a ninth of its kernel, and a
GPU's TF32 convolutions would drown the variance of equation 8. Only an exported graph convolves.
Inside this file, planes are height x width x batch, so that the rows of a view are long even when
the patches are small.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import ClassVar, Literal, get_args

import torch
from torch import Tensor
from torch.nn import functional as F

from curvtool.errors import InputError
from curvtool.features.base import Preprocessor
from curvtool.features.grey import Polarity, check_polarity, curves_bright
from curvtool.registry import MODELS

Offset = tuple[int, int]
Stick = tuple[Offset, ...]
Measure = tuple[str, int]  # "max" (equation 9) or "min" (equation 10), and a step
Cascade = Literal["min-max", "max-min"]
PARTS = ("image", "steps", "orientation", "vector")


@cache
def sticks(length: int) -> tuple[Stick, ...]:
    """The (row, column) offsets of 2(length - 1) sticks, anticlockwise from the horizontal."""
    radius = length // 2
    span = range(-radius, radius + 1)
    ends = [(row, col) for row in span for col in span if max(abs(row), abs(col)) == radius]
    ends = sorted((end for end in ends if 0 <= angle(end) < math.pi), key=angle)
    return tuple(
        tuple((round(t * y / radius), round(t * x / radius)) for t in span) for y, x in ends
    )


def angle(end: Offset) -> float:
    """Radians anticlockwise from the horizontal, as the image is seen."""
    return math.atan2(-end[0], end[1])


def _across(stick: Stick) -> Offset:
    """The axis along which the side sticks are shifted."""
    return (1, 0) if abs(stick[0][1]) == len(stick) // 2 else (0, 1)


def _shifted(planes: Tensor, offset: Offset, trim: int) -> Tensor:
    """A view `trim` pixels smaller on each side, and moved by `offset`."""
    y, x = offset
    return planes[..., trim + y : y - trim or None, trim + x : x - trim or None, :]


def _total(terms: Sequence[Tensor]) -> Tensor:
    total = terms[0] + terms[1] if len(terms) > 1 else terms[0]
    for term in terms[2:]:
        total += term
    return total


@cache
def _runs(stick: Stick) -> list[tuple[Offset, Stick]]:
    """A stick cut into runs of three pixels: the centre of each, and its shape about that."""
    runs = [stick[start : start + 3] for start in range(0, len(stick), 3)]
    centres = [run[len(run) // 2] for run in runs]
    return [
        ((row, col), tuple((y - row, x - col) for y, x in run))
        for (row, col), run in zip(centres, runs, strict=True)
    ]


def _stick_moments(planes: Tensor, length: int, margin: int) -> Iterator[Tensor]:
    """For each stick, its mean and mean square, stacked, with `margin` more pixels on each side."""
    radius = length // 2
    padded = F.pad(planes.permute(2, 0, 1)[None], (radius + margin + 1,) * 4, mode="replicate")
    powers = padded.permute(0, 2, 3, 1).repeat(2, 1, 1, 1)
    del padded
    powers[1].mul_(powers[0])
    powers *= 1 / length
    # Runs have only a dozen shapes, so sticks share their sums. Each is freed after its last use.
    cuts = [_runs(stick) for stick in sticks(length)]
    last_use = {shape: index for index, runs in enumerate(cuts) for _, shape in runs}
    sums: dict[Stick, Tensor] = {}
    for index, runs in enumerate(cuts):
        for _, shape in runs:
            if shape not in sums:
                sums[shape] = _total([_shifted(powers, offset, 1) for offset in shape])
        moments = _total([_shifted(sums[shape], centre, radius) for centre, shape in runs])
        sums = {shape: total for shape, total in sums.items() if last_use[shape] > index}
        yield moments


def _best_sticks(
    planes: Tensor, length: int, kappa: float, wanted: Sequence[Measure], orient: Measure | None
) -> tuple[dict[Measure, Tensor], Tensor]:
    """Each wanted measure at its best stick (equations 6 to 12), and the symbol of `orient`."""
    margin = max(step for _, step in wanted)
    # Measures are negated until the end, so that each can be written over its side stick's mean.
    # Starting from zero is the clamp of equations 11 and 12.
    lowest = {measure: planes.new_zeros(planes.shape) for measure in wanted}
    symbol = planes.new_zeros(planes.shape)
    pairs = zip(sticks(length), _stick_moments(planes, length, margin), strict=True)
    for code, (stick, moments) in enumerate(pairs, start=1):
        mean, square = _shifted(moments, (0, 0), margin).unbind()
        deviation = torch.addcmul(square, mean, mean, value=-1).relu_().sqrt_()  # equation 8
        middle = torch.sub(mean, deviation, alpha=kappa, out=deviation)
        means = moments[0]
        y, x = _across(stick)
        for (kind, step), best in lowest.items():
            sides = [_shifted(means, (d * y, d * x), margin) for d in (-step, step)]
            negated = (torch.minimum if kind == "max" else torch.maximum)(*sides).sub_(middle)
            if (kind, step) == orient:
                # Codes only rise, so a maximum does the work of the much slower `where`.
                symbol.clamp_min_((best - negated).sign_().mul_(code))
            best.clamp_max_(negated)
    return {measure: best.abs_() for measure, best in lowest.items()}, symbol


def _best_sticks_at_once(
    planes: Tensor, length: int, kappa: float, wanted: Sequence[Measure], orient: Measure | None
) -> tuple[dict[Measure, Tensor], Tensor]:
    """`_best_sticks` in a few large operations: hundreds of small ones take minutes to export."""
    radius, margin = length // 2, max(step for _, step in wanted)
    padded = F.pad(planes.permute(2, 0, 1)[:, None], (radius + margin,) * 4, mode="replicate")
    measures: dict[Measure, list[Tensor]] = {measure: [] for measure in wanted}
    span = range(-radius, radius + 1)
    for (y, x), group in groupby(sticks(length), _across):
        kernels = planes.new_tensor(
            [[[[((r, c) in stick) / length for c in span] for r in span]] for stick in group]
        )
        means, squares = (F.conv2d(p, kernels)[..., None] for p in (padded, padded * padded))
        mean, square = (_shifted(moment, (0, 0), margin) for moment in (means, squares))
        middle = mean - kappa * (square - mean * mean).relu().sqrt()
        for (kind, step), parts in measures.items():
            sides = [_shifted(means, (d * y, d * x), margin) for d in (-step, step)]
            parts.append(middle - (torch.minimum if kind == "max" else torch.maximum)(*sides))
    best, symbol = {}, torch.zeros_like(planes)
    for measure, parts in measures.items():
        strength, index = torch.cat(parts, dim=1)[..., 0].permute(1, 2, 3, 0).max(dim=0)
        best[measure] = strength.relu()
        if measure == orient:
            symbol = (index + 1) * best[measure].sign()
    return best, symbol


@torch.no_grad()
def odos_filter(
    grey: Tensor, length: int, steps: Sequence[int], kappa: float, cascade: Cascade
) -> tuple[Tensor, Tensor]:
    """Find bright lines in batch x 1 x H x W images.

    Returns equation 13 (batch x steps x H x W, in the image's units) and the symbol of equation 14
    at the middle step (batch x 1 x H x W): 1 + an index of `sticks`, or 0 for no orientation.
    """
    first, second = cascade.split("-")
    orient = ("max", steps[len(steps) // 2])
    wanted = [orient, *((first, step) for step in steps)]
    one_pass = _best_sticks_at_once if torch.compiler.is_exporting() else _best_sticks
    firsts, symbol = one_pass(grey[:, 0].permute(1, 2, 0), length, kappa, wanted, orient)
    strengths = []
    for step in steps:
        seconds, _ = one_pass(firsts[first, step], length, kappa, [(second, step)], None)
        strengths.append(seconds[second, step].permute(2, 0, 1))
    return torch.stack(strengths, dim=1), symbol.permute(2, 0, 1)[:, None]


@MODELS.register_module()
class ODoS(Preprocessor):
    """The image, its line strength at several widths, and its line direction, as channels.

    Args:
        length: Pixels in a stick (L); odd.
        steps: Distances from the middle stick to the side sticks (S), in pixels.
        kappa: The penalty on variation along the stick, which suppresses blobs.
        polarity: Whether curves are "dark" or "bright".
        cascade: The order of the two passes. "min-max" is equation 13 read as a composition, and
            removes step edges. "max-min" follows the paper's prose: its first pass turns a step
            edge into a band, which the second keeps as a line.
        parts: The channels to give, in order. "image": the image, from -2 to 2. "steps": one for
            each step, times `gain`. "orientation": the paper's symbol, over the number of sticks.
            "vector": equation 15 at twice the angle, so that it has no jump at the horizontal.
        gain: Brings the contrast of a clear vessel, a few hundredths, to about 1.
    """

    references: ClassVar = dict(polarity="@polarity")

    def __init__(
        self,
        in_channels: int,
        length: int = 9,
        steps: Sequence[int] = (2, 5, 10),
        kappa: float = 0.7,
        polarity: Polarity = "dark",
        cascade: Cascade = "min-max",
        parts: Sequence[str] = ("image", "steps", "orientation"),
        gain: float = 32.0,
    ) -> None:
        super().__init__()
        if not isinstance(length, int) or length < 3 or length % 2 == 0:
            raise InputError(f"ODoS: length must be an odd number from 3 up, not {length!r}")
        if not (_is_list(steps) and all(isinstance(step, int) and step > 0 for step in steps)):
            raise InputError(f"ODoS: steps must be a list of whole pixels above 0, not {steps!r}")
        if not (_is_list(parts) and set(parts) <= set(PARTS)):
            raise InputError(f"ODoS: parts must be a list from {', '.join(PARTS)}, not {parts!r}")
        if cascade not in get_args(Cascade):
            raise InputError(f"ODoS: cascade must be 'min-max' or 'max-min', not {cascade!r}")
        self.length, self.steps, self.kappa, self.cascade = length, tuple(steps), kappa, cascade
        self.polarity, self.parts, self.gain = check_polarity(polarity), tuple(parts), gain

        names = {
            "image": ["red", "green", "blue"] if in_channels == 3 else ["grey"],
            "steps": [f"step {step}" for step in steps],
            "orientation": ["orientation"],
            "vector": ["cosine", "sine"],
        }
        self.channel_names = [name for part in parts for name in names[part]]
        self.out_channels = len(self.channel_names)
        self.reach = 0 if set(parts) == {"image"} else 2 * (length // 2 + max(steps))
        doubled = [2 * angle(stick[-1]) for stick in sticks(length)]
        vectors = [(0.0, 0.0), *((math.cos(turn), math.sin(turn)) for turn in doubled)]
        self.vectors: Tensor
        self.register_buffer("vectors", torch.tensor(vectors), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        channels = {"image": (images - 0.5) * 4}
        if self.reach:
            grey = curves_bright(images, self.polarity)
            strength, symbol = odos_filter(grey, self.length, self.steps, self.kappa, self.cascade)
            channels["steps"] = strength * self.gain
            channels["orientation"] = symbol / (2 * (self.length - 1))
            if "vector" in self.parts:
                channels["vector"] = self.vectors[symbol[:, 0].long()].permute(0, 3, 1, 2)
        return torch.cat([channels[part] for part in self.parts], dim=1)


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0
