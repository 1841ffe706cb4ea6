"""One image's strokes: a PNG of curves and one of what is no curve, saved at each change.

Strokes are kept as the sorted flat indices of their pixels, which stay small on any image.
"""

import io
import itertools
import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from curvtool.errors import InputError
from curvtool.imaging.images import decode, size_text
from curvtool.skeletons.read import read_strokes
from curvtool.utils.files import write_bytes

# In the PNG's "Software" field. Image editors drop or replace it, so it marks an untouched file.
SOFTWARE = "curvtool annotate"
CURVES, NOT_CURVES = KINDS = ("curves", "not_curves")
Shape = tuple[int, int]
Ink = dict[str, np.ndarray]
NO_INK: Ink = {kind: np.zeros(0, int) for kind in KINDS}
_versions = itertools.count(1)


def png_fields(path: Path) -> dict:
    try:
        with path.open("rb") as file:
            return PngImagePlugin.PngImageFile(file).info
    except (OSError, SyntaxError):
        return {}


def is_ours(path: Path) -> bool:
    return png_fields(path).get("Software") == SOFTWARE


def as_mask(pixels: np.ndarray, shape: Shape) -> np.ndarray:
    mask = np.zeros(shape, bool)
    mask.flat[pixels] = True
    return mask


def read_ink(files: dict[str, Path], shape: Shape) -> Ink:
    """Of those files that exist."""
    ink = dict(NO_INK)
    for kind, path in files.items():
        if is_ours(path):  # As drawn: `read_strokes` would thin it, and refuse an empty one.
            lines = decode(path)[..., 0]
            if lines.shape != shape:
                size = f"{shape[1]}x{shape[0]}"
                raise InputError(f"{path}: is {size_text(lines)}, but its image is {size}")
        elif path.exists():
            lines, beside = read_strokes(path, shape)
            ink[NOT_CURVES] = np.union1d(ink[NOT_CURVES], np.flatnonzero(beside))
        else:
            continue
        ink[kind] = np.union1d(ink[kind], np.flatnonzero(lines))
    return ink


@dataclass
class _Change:
    """`kind` is None for erasing."""

    kind: str | None
    pixels: np.ndarray
    is_undone: bool = False


class Strokes:
    """`saved` is always what the files hold. Points are N x 2, and may lie off the image.

    Each change has a name, by which it is undone and redone whatever was drawn after it. One that
    cannot be saved raises an error, and can be tried again.

    Args:
        source: the image's name, which the files record.
        overwrite: allow replacing files that were made elsewhere.
    """

    def __init__(self, files: dict[str, Path], shape: Shape, source: str, overwrite: bool) -> None:
        self.files, self.shape, self.source, self.overwrite = files, shape, source, overwrite
        self._changes: dict[str, _Change] = {}
        self._read()

    @property
    def refusal(self) -> str:
        """Why the strokes cannot be changed, if they cannot."""
        for path in self.files.values():
            if not self.overwrite and path.exists() and not is_ours(path):
                return f"{path}: was not saved by curvtool annotate; pass --overwrite to change it"
        return ""

    def draw(self, name: str, kind: str, points: np.ndarray) -> None:
        canvas = np.zeros(self.shape, np.uint8)
        corners = np.rint(np.vstack([points, points[-1]])[:, ::-1]).astype(np.int32, order="C")
        cv2.polylines(canvas, [corners], isClosed=False, color=(1,))
        self._add(name, _Change(kind, np.flatnonzero(canvas)))

    def erase(self, name: str, points: np.ndarray, width: float) -> None:
        self.catch_up()
        pixels = np.concatenate(list(self.saved.values()))
        places = np.column_stack(np.unravel_index(pixels, self.shape))
        is_near = ((places >= points.min(0) - width) & (places <= points.max(0) + width)).all(1)
        pixels, places = pixels[is_near], places[is_near]
        is_hit = np.zeros(len(pixels), bool)
        for start, end in itertools.pairwise([*points, points[-1]]):
            step = end - start
            along = np.clip((places - start) @ step / max(step @ step, 1e-9), 0, 1)
            is_hit |= np.linalg.norm(places - start - along[:, None] * step, axis=1) <= width / 2
        self._add(name, _Change(None, pixels[is_hit]))

    def replace(self, ink: Ink) -> None:
        self._save(ink)
        self._first, self._changes = ink, {}

    def set_undone(self, name: str, is_undone: bool) -> bool:
        """Whether the change is known. Those from before the files were last read are not."""
        self.catch_up()
        if change := self._changes.get(name):
            self._add(name, _Change(change.kind, change.pixels, is_undone))
        return change is not None

    def catch_up(self) -> None:
        """Go on from what another program has saved, so that neither's work is lost."""
        if self._stamps != {kind: self._stamp(kind) for kind in KINDS}:
            self._read()

    def _read(self) -> None:
        stamps = {kind: self._stamp(kind) for kind in KINDS}
        self._first = read_ink(self.files, self.shape)
        self._stamps, self.saved, self.version = stamps, self._first, next(_versions)
        self._changes = {}

    def _add(self, name: str, change: _Change) -> None:
        self.catch_up()
        if refusal := self.refusal:
            raise InputError(refusal)
        changes = self._changes | {name: change}
        marks = np.zeros(math.prod(self.shape), np.uint8)
        for one in [*(_Change(*first) for first in self._first.items()), *changes.values()]:
            if not one.is_undone:
                marks[one.pixels] = KINDS.index(one.kind) + 1 if one.kind else 0
        inked = np.flatnonzero(marks)
        self._save({kind: inked[marks[inked] == mark] for mark, kind in enumerate(KINDS, 1)})
        self._changes = changes

    def _save(self, ink: Ink) -> None:
        # Not-curves first: until the trace is replaced, it may be another tool's, which holds both.
        for kind in reversed(KINDS):
            path, pixels = self.files[kind], ink[kind]
            if np.array_equal(pixels, self.saved[kind]) and (path.exists() or not len(pixels)):
                continue
            if len(pixels):
                write_bytes(path, self._png(pixels))
            else:  # `curvtool fit` would refuse an empty file.
                path.unlink(missing_ok=True)
            self.saved = self.saved | {kind: pixels}
            self._stamps[kind], self.version = self._stamp(kind), next(_versions)

    def _png(self, pixels: np.ndarray) -> bytes:
        fields, file = PngImagePlugin.PngInfo(), io.BytesIO()
        fields.add_text("Software", SOFTWARE)
        fields.add_text("Source", self.source)
        picture = Image.fromarray(as_mask(pixels, self.shape))
        picture.save(file, "PNG", pnginfo=fields, compress_level=1)
        return file.getvalue()

    def _stamp(self, kind: str) -> tuple[int, ...]:
        status = self.files[kind].stat() if self.files[kind].exists() else None
        return (status.st_mtime_ns, status.st_size, status.st_ino) if status else ()
