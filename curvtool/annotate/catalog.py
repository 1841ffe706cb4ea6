"""The images that the page lists, and the files that hold each one's strokes."""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from curvtool.annotate.strokes import CURVES, NOT_CURVES, is_ours, png_fields
from curvtool.errors import InputError
from curvtool.imaging.images import read_pixels
from curvtool.imaging.listing import fold, list_images, stem
from curvtool.imaging.pairing import is_annotation, is_label, pair
from curvtool.imaging.planes import list_planes
from curvtool.imaging.readers import IMAGE_SUFFIXES, open_series
from curvtool.imaging.readers.series import CHANNEL
from curvtool.imaging.selection import RGB, STACKS, Selection
from curvtool.utils.spreadsheet import legible

# Of the files that are named like masks but belong to no image, so many are opened to see.
MAX_LOOKED_AT = 20


@dataclass(frozen=True)
class Item:
    """An image file, or the plane `label` of a stack, and the trace that belongs to it."""

    path: Path
    label: str
    trace: Path

    @cached_property
    def id(self) -> str:
        """What requests call it, so that none of them names a file."""
        return hashlib.sha256(os.fsencode(f"{self.path.name}/{self.label}")).hexdigest()[:16]

    @cached_property
    def place(self) -> Path:
        """The same however its folder was named."""
        return self.path.parent.resolve() / self.path.name

    @property
    def name(self) -> str:
        return legible(f"{self.path.name} ({self.label})" if self.label else self.path.name)

    @cached_property
    def files(self) -> dict[str, Path]:
        """For each kind of stroke."""
        name = self.trace.stem.removesuffix("_trace")
        return {CURVES: self.trace, NOT_CURVES: self.trace.with_name(f"{name}_not_curves.png")}

    @property
    def has_strokes(self) -> bool:
        return any(path.exists() for path in self.files.values())


def list_photographs(folder: Path) -> list[Path]:
    """The folder's images, without the traces and masks among them."""
    files = list_images([folder])
    named = {path for path in files if is_annotation(path)}
    labels = set(filter(is_ours, named))
    if named - labels:
        rest = [path for path in files if path not in labels]
        with suppress(InputError):
            labels |= named & {mask for image, mask in pair(rest, rest).pairs if image not in named}
    for path in sorted(named - labels)[:MAX_LOOKED_AT]:
        with suppress(InputError):
            labels |= {path} if is_label(path, read_pixels(path)) else set()
    if len(labels) == len(files):
        raise InputError(f"{folder}: holds only masks and traces, and no image")
    return [path for path in files if path not in labels]


def list_items(files: list[Path], selection: Selection) -> list[Item]:
    """Of files in one folder. A trace is `a_trace.png`, or `a.tif_trace.png` beside an `a.png`."""
    folder = files[0].parent
    present = {path.name: path for path in folder.iterdir()}
    images = {path for name, path in present.items() if name.lower().endswith(IMAGE_SUFFIXES)}
    namesakes = defaultdict(list)
    for path in sorted(images | set(files)):
        namesakes[fold(stem(path))].append(path)

    def item(path: Path, label: str) -> Item:
        ending, rivals = f"_{label}" * bool(label) + "_trace.png", namesakes[fold(stem(path))]
        short, long = (Item(path, label, folder / (s + ending)) for s in (stem(path), path.name))
        if any(file.name in present for file in long.files.values()):
            return long
        saved = [file for file in short.files.values() if file.name in present]
        return short if len(rivals) == 1 or (saved and _owner(saved[0], rivals) == path) else long

    return [item(path, label) for path in files for label in _labels(path, selection)]


def _owner(strokes: Path, images: list[Path]) -> Path | None:
    """The image that the file names. A file that names none goes to the first of its size."""
    for image in images:
        if png_fields(strokes).get("Source") == legible(image.name):
            return image
    for image in images:
        with suppress(InputError), open_series(image) as series:
            if series[0].shape == list_planes(strokes)[0].shape:
                return image
    return None


def _labels(path: Path, selection: Selection) -> list[str]:
    try:
        return [plane.label for plane in list_planes(path, selection)] if selection.stack else [""]
    except InputError:  # Opening the file will name the cause.
        return [""]


def choices(path: Path) -> dict[str, Any]:
    """What can be chosen in a file: its `channels` by name, and what to make of its `stacks`.

    `channel_needed` is false for a colour or grey image, which can also be read whole.
    """
    names: list[str] = []
    axes: set[str] = set()
    with suppress(InputError), open_series(path) as series:
        one = max(series, key=lambda one: one.axes.get(CHANNEL, 1))
        count = one.axes.get(CHANNEL, 1)
        names = list(one.channel_names) if len(one.channel_names) == count else [""] * count
        axes = {axis for one in series for axis, size in one.axes.items() if size > 1}
        axes = (axes | ({"s"} if len(series) > 1 else set())) - {CHANNEL}
    stacks = STACKS if axes & set("ztp") else ["each"] * bool(axes)
    is_needed = len(names) > 1
    return dict(channels=names if is_needed else list(RGB), channel_needed=is_needed, stacks=stacks)


def completed(selection: Selection, path: Path) -> Selection:
    """With the first channel and the first kind of stack, where the file needs a choice."""
    offered = choices(path)
    channel = selection.channel or (1 if offered["channel_needed"] else None)
    return Selection(channel, selection.stack or next(iter(offered["stacks"]), None))
