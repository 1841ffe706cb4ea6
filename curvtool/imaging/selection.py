"""Which planes of a file `--channel` and `--stack` stand for."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from curvtool.errors import InputError
from curvtool.imaging.readers.series import AXES, CHANNEL, Index, Series

Stack = Literal["max", "min", "mean", "each"]
STACKS: tuple[Stack, ...] = get_args(Stack)
RGB = ("red", "green", "blue")
# The first of these that a series has is projected. Scenes and tiles show different places.
_PROJECTED = ("z", "t", "p")


@dataclass(frozen=True)
class Selection:
    """What to read of a file that holds more than one plane.

    `channel` is a number, counted from 1 as in Fiji, or a name that the file gives; those of an
    RGB image are red, green and blue. `stack` is "each" for every slice and frame in turn, or a
    projection: "max", "min" or "mean". A file with both has its slices projected for each frame.
    """

    channel: int | str | None = None
    stack: Stack | None = None

    def __post_init__(self) -> None:
        if isinstance(self.channel, str) and self.channel.strip().removeprefix("-").isdecimal():
            object.__setattr__(self, "channel", int(self.channel))
        if not isinstance(self.channel, str | None) and self.channel < 1:
            raise InputError(f"--channel {self.channel}: channels count from 1, as in Fiji")
        if self.stack not in (None, *STACKS):
            raise InputError(f"--stack {self.stack}: must be one of {', '.join(STACKS)}")


DEFAULT = Selection()


@dataclass(frozen=True)
class Pick:
    """One result: the planes of a series at `indices`, projected if there are several."""

    label: str
    series: Series
    indices: list[Index]


def pick_planes(name: str, series: Sequence[Series], selection: Selection) -> list[Pick]:
    """What the selection makes of a file's series. A choice that is left open is refused."""
    _check_choices(name, series, selection)
    scenes = sum(one.axes.get("s", 1) for one in series)
    picks, first_scene = [], 0
    for one in series:
        channel = _channel_index(name, one, selection.channel)
        for index, indices in _indices(one, channel, selection.stack):
            place = {**index, "s": first_scene + index.get("s", 0)}
            picks.append(Pick(_label(place, {**one.axes, "s": scenes}), one, indices))
        first_scene += one.axes.get("s", 1)
    return picks


def find_channel(name: str, channel: int | str, names: Sequence[str]) -> int:
    """The index of the channel with this number or name, whose case does not matter."""
    if not isinstance(channel, str):
        found = [channel - 1] if channel <= len(names) else []
    else:
        found = [i for i, known in enumerate(names) if known.casefold() == channel.casefold()]
    if len(found) != 1:
        cause = "more than one channel" if found else "no channel"
        raise InputError(f"{name}: has {cause} {channel}; it has {_list_channels(names)}")
    return found[0]


def _channel_names(series: Series) -> list[str]:
    count, names = series.axes.get(CHANNEL, 1), series.channel_names
    return list(names) if len(names) == count else [""] * count


def _list_channels(names: Sequence[str]) -> str:
    listed = ", ".join(f"{number} {name}".strip() for number, name in enumerate(names, 1))
    return _count(len(names), "channel") + (f" ({listed})" if any(names) else "")


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _channel_index(name: str, series: Series, channel: int | str | None) -> int:
    if channel is None or series.axes.get(CHANNEL, 1) == 1:
        return 0  # The channels of an RGB plane are picked once it is decoded.
    return find_channel(name, channel, _channel_names(series))


def describe(series: Sequence[Series]) -> str:
    """The axes of a file, as in "2 channels (1 DAPI, 2 GFP), 5 slices". Empty for a lone plane."""
    names = max(map(_channel_names, series), key=len)
    held = [_count(size, AXES[axis]) for axis, size in _sizes(series).items()]
    return ", ".join([_list_channels(names)] * (len(names) > 1) + held)


def _sizes(series: Sequence[Series]) -> dict[str, int]:
    sizes = {axis: max(one.axes.get(axis, 1) for one in series) for axis in AXES}
    sizes["s"] = sum(one.axes.get("s", 1) for one in series)
    return {axis: size for axis, size in sizes.items() if size > 1}


def _check_choices(name: str, series: Sequence[Series], selection: Selection) -> None:
    names, sizes = max(map(_channel_names, series), key=len), _sizes(series)
    options = []
    if len(names) > 1 and selection.channel is None:
        options.append(f"--channel (1 to {len(names)}{', or a name' * any(names)})")
    if sizes and selection.stack is None:
        can_project = any(axis in sizes for axis in _PROJECTED)
        options.append("--stack (max, min, mean or each)" if can_project else "--stack each")
    if options:
        raise InputError(f"{name}: holds {describe(series)}; choose with {' and '.join(options)}")


def _indices(
    series: Series, channel: int, stack: Stack | None
) -> Iterator[tuple[Index, list[Index]]]:
    sizes = {axis: series.axes[axis] for axis in AXES if series.axes.get(axis, 1) > 1}
    projected = next((axis for axis in _PROJECTED if axis in sizes and stack != "each"), None)
    depths = [{projected: i} for i in range(sizes.pop(projected))] if projected else [{}]
    start = {**dict.fromkeys(series.axes, 0), CHANNEL: channel}
    for numbers in itertools.product(*map(range, sizes.values())):
        index = dict(zip(sizes, numbers, strict=True))
        yield index, [start | index | depth for depth in depths]


def _label(index: Index, sizes: Index) -> str:
    """Numbers count from 1, and are padded so that labels sort."""
    axes = (axis for axis in AXES if axis in index and sizes[axis] > 1)
    return "_".join(f"{axis}{index[axis] + 1:0{max(3, len(str(sizes[axis])))}}" for axis in axes)
