"""The user's images with the strokes drawn on them, as `fit` reads them."""

import filecmp
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from skimage.morphology import skeletonize

from curvtool.datasets.sources import FileSource, Sample
from curvtool.datasets.traces import MIN_TRACED_PIXELS
from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.planes import Plane, Source, read_plane, source_name
from curvtool.imaging.scene import Scene
from curvtool.imaging.selection import Selection, Stack
from curvtool.inference.profile import MAX_RATIO, size_ratio
from curvtool.registry import DATASETS
from curvtool.skeletons.read import centre_lines, is_full_mask, read_ink
from curvtool.strokes.example import NOTHING, Example


def read_example(
    name: str,
    scene: Scene,
    trace: Source | None = None,
    not_curves: Source | None = None,
    is_mask: bool | None = None,
) -> Example:
    """Within the scene's own box. By default the trace's widths tell whether it is a full mask."""
    skeleton = unwanted = np.zeros(scene.shape, bool)
    mask = NOTHING
    if trace is not None:
        ink, crisp, unwanted = read_ink(trace, scene.shape)
        if is_mask:
            skeleton = skeletonize(ink, method="lee")
        elif ink.any() or not_curves is None:
            skeleton = centre_lines(source_name(trace), ink, crisp)
        if is_full_mask(ink, skeleton) if is_mask is None and ink.any() else is_mask:
            mask = ink[scene.box]
    if not_curves is not None:
        ink, _, green = read_ink(not_curves, scene.shape)
        unwanted = unwanted | ink | green
    planes = (plane[scene.box] for plane in (skeleton, unwanted))
    return Example(name, scene.cropped_image(), scene.view, next(planes), next(planes), mask)


def check_traced(name: object, examples: Sequence[Example]) -> None:
    if (length := sum(int(example.skeleton.sum()) for example in examples)) < MIN_TRACED_PIXELS:
        raise InputError(f"{name}: has only {length} traced pixels; draw longer strokes")


@DATASETS.register_module()
class StrokedFiles(FileSource):
    """Samples that are the fields of an `Example`, with the `corner` of its scene and its `ratio`.

    That is the zoom, down and across, that brings it to `pixel_size`.

    Args:
        images: each is a path, or a list of it, its trace and its "not a curve" strokes. Either of
            the last two may be None.
        masks: whether the traces are full masks. By default their widths tell.
        pixel_size: the one that calibrated images are brought to.
    """

    def __init__(
        self,
        images: Sequence[str | Sequence[str | None]],
        channel: int | str | None = None,
        stack: Stack | None = None,
        masks: bool | None = None,
        pixel_size: str | None = None,
    ) -> None:
        rows = ([one] if isinstance(one, str) else one for one in images)
        self.rows = [[Path(path) if path else None for path in row] for row in rows]
        self.selection, self.masks = Selection(channel, stack), masks
        self.pixel_size = PixelSize.parse(pixel_size) if pixel_size else None

    def files(self) -> list[Path]:
        return [path for row in self.rows for path in row if path]

    def __len__(self) -> int:
        return len(self.rows)

    def plane(self, index: int) -> Plane:
        return read_plane(Path(str(self.rows[index][0])), self.selection)

    def check(self) -> None:
        if traces := [row[1] for row in self.rows if row[1:] and row[1]]:
            check_traced(traces[0], [Example.of(sample) for sample in self])
        else:
            for index in range(len(self)):
                self.plane(index)

    def __getitem__(self, index: int) -> Sample:
        (path, *drawn), plane = self.rows[index], self.plane(index)
        scene = Scene.of(plane.pixels).unframed()
        if drawn and not np.ptp(scene.pixels, axis=(0, 1)).any():
            raise InputError(f"{path}: is one flat colour, so there is nothing to learn from")
        for other in drawn:
            if other and other.is_file() and filecmp.cmp(str(path), other, shallow=False):
                raise InputError(f"{other}: is the photograph again, not a trace of it")
        trace, not_curves, *_ = *drawn, None, None
        example = read_example(str(path), scene, trace, not_curves, self.masks)
        ratio = size_ratio(plane.pixel_size, self.pixel_size) or (1.0, 1.0)
        if max(*ratio, 1 / min(ratio)) > MAX_RATIO:
            raise InputError(
                f"{path}: has pixels of {plane.pixel_size}, too unlike the {self.pixel_size} "
                "of the first traced image"
            )
        corner = np.array([axis.start for axis in scene.box])
        return example.arrays() | dict(corner=corner, ratio=np.array(ratio))
