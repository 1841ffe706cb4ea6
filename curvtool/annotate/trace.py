"""The trace being drawn: one PNG, saved at each change, with undo."""

from collections import deque
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from curvtool.errors import InputError
from curvtool.imaging.images import decode, size_text
from curvtool.skeletons.read import read_skeleton
from curvtool.utils.files import atomic

# In the PNG's "Software" field. Image editors drop or replace it, so it marks an untouched file.
SOFTWARE = "curvtool annotate"
UNDO_STEPS = 500


def is_ours(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return PngImagePlugin.PngImageFile(file).info.get("Software") == SOFTWARE
    except (OSError, SyntaxError):
        return False


class Trace:
    """Centre lines, one pixel wide. Points are N x 2 (row, column), and may lie off the image.

    Args:
        start: a trace in any format, to begin with in place of `path`'s own lines.
        overwrite: allow replacing a `path` that was made elsewhere, or that `start` displaces.
    """

    def __init__(
        self, path: Path, shape: tuple[int, int], start: Path | None = None, overwrite: bool = False
    ) -> None:
        if path.suffix.lower() != ".png" or path.is_dir():
            raise InputError(
                f"{path}: a trace is saved as a .png file; to load it, use --start-from"
            )
        if path.exists() and not overwrite and (start or not is_ours(path)):
            cause = "already exists" if start else "was not saved by curvtool annotate"
            raise InputError(
                f"{path}: {cause}; pass --overwrite to change it, or name a new file with --trace "
                "(--start-from copies a trace into it)"
            )
        self.path, self.lines = path, np.zeros(shape, bool)
        self.version = 0
        #: The flat indices of the pixels that each change inverted.
        self.done: deque[np.ndarray] = deque(maxlen=UNDO_STEPS)
        self.undone: deque[np.ndarray] = deque()
        self._stamp = self._stamp_on_disk()
        if start:
            self._invert(np.flatnonzero(read_skeleton(start, shape)))
        elif is_ours(path):  # As drawn: `read_skeleton` would thin it, and refuse an empty one.
            self.lines = decode(path)[..., 0] > 0
            if self.lines.shape != shape:
                size = f"{shape[1]}x{shape[0]}"
                raise InputError(f"{path}: is {size_text(self.lines)}, but its image is {size}")
        elif path.exists():
            self.lines = np.ascontiguousarray(read_skeleton(path, shape))

    def draw(self, points: np.ndarray) -> None:
        self._change(self._stroke(points, 1) & ~self.lines)

    def erase(self, points: np.ndarray, width: float) -> None:
        self._change(self._stroke(points, max(1, round(width))) & self.lines)

    def undo(self) -> None:
        self._move(self.done, self.undone)

    def redo(self) -> None:
        self._move(self.undone, self.done)

    def save_as(self, path: Path) -> None:
        fields = PngImagePlugin.PngInfo()
        fields.add_text("Software", SOFTWARE)
        with atomic(path) as temporary:
            Image.fromarray(self.lines).save(temporary, pnginfo=fields, compress_level=1)

    def _stroke(self, points: np.ndarray, width: int) -> np.ndarray:
        canvas = np.zeros(self.lines.shape, np.uint8)
        corners = np.rint(np.vstack([points, points[-1]])[:, ::-1]).astype(np.int32, order="C")
        cv2.polylines(canvas, [corners], isClosed=False, color=(1,), thickness=width)
        return canvas.view(bool)

    def _change(self, inverted: np.ndarray) -> None:
        pixels = np.flatnonzero(inverted)
        if len(pixels):
            self._invert(pixels)
            self.done.append(pixels)
            self.undone.clear()

    def _move(self, source: deque[np.ndarray], target: deque[np.ndarray]) -> None:
        if source:
            self._invert(source[-1])
            target.append(source.pop())

    def _invert(self, pixels: np.ndarray) -> None:
        """A change that cannot be saved is not made, so the page always shows the file."""
        if self._stamp_on_disk() not in (self._stamp, None):
            raise InputError(f"{self.path}: was changed by another program; start annotate again")
        self.lines.flat[pixels] ^= True
        try:
            self.save_as(self.path)
        except OSError as error:
            self.lines.flat[pixels] ^= True
            raise InputError(f"{self.path}: cannot be saved ({error.strerror})") from error
        self._stamp = self._stamp_on_disk()
        self.version += 1

    def _stamp_on_disk(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return (status.st_mtime_ns, status.st_size) if status else None
