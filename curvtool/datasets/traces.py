"""Traced images: samples with a `skeleton` and no label."""

import filecmp
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from skimage.morphology import skeletonize

from curvtool.datasets.layouts import Layout
from curvtool.datasets.sources import FileSource, Sample, read_sized_mask, zoomed
from curvtool.errors import InputError
from curvtool.imaging.images import read_image, read_mask
from curvtool.registry import DATASETS
from curvtool.skeletons.read import read_skeleton
from curvtool.skeletons.simulate import (
    JITTER,
    erase_branches,
    left_half,
    noisy_skeleton,
    random_strokes,
    rescale,
)

MIN_TRACED_PIXELS = 10


def _traced(name: str, image: np.ndarray, skeleton: np.ndarray, zoom: float, path: Path) -> Sample:
    if skeleton.sum() < MIN_TRACED_PIXELS:
        raise InputError(f"{path}: has only {skeleton.sum()} traced pixels; trace whole curves")
    image = zoomed(image, zoom)
    return dict(name=name, image=image, skeleton=rescale(skeleton, image.shape))


@DATASETS.register_module()
class TracedFiles(FileSource):
    """The user's own (image, trace) pairs."""

    def __init__(self, pairs: Sequence[Sequence[str]], zoom: float = 1.0) -> None:
        self.pairs, self.zoom = [(Path(image), Path(trace)) for image, trace in pairs], zoom

    def files(self) -> list[Path]:
        return [path for paths in self.pairs for path in paths]

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int) -> Sample:
        path, trace = self.pairs[index]
        image = read_image(path)
        if not np.ptp(image, axis=(0, 1)).any():
            raise InputError(f"{path}: is one flat colour, so there is nothing to learn from")
        if trace.is_file() and filecmp.cmp(path, trace, shallow=False):
            raise InputError(f"{trace}: is the photograph again, not a trace of it")
        skeleton = read_skeleton(trace, (image.shape[0], image.shape[1]))
        return _traced(path.name, image, skeleton, self.zoom, trace)


@DATASETS.register_module()
class BenchmarkTraces(FileSource):
    """Training images of a layout, with traces simulated from their masks.

    Args:
        names: the traced images; `"all"` for all of them, `"first"` for the first.
        skeletons: a folder in the data set with ready traces, `<name>.png`, of any size.
        erase: the share of each trace to leave out.
        half: keep only the left half of each trace.
        strokes: keep only this many short stretches of each trace; 0 keeps it whole.
    """

    def __init__(
        self,
        data: dict,
        names: Sequence[str] | str,
        exclude: Sequence[str] = (),
        skeletons: str | None = None,
        jitter: float = JITTER,
        erase: float = 0.0,
        zoom: float = 1.0,
        seed: int = 0,
        half: bool = False,
        strokes: int = 0,
    ) -> None:
        self.layout: Layout = DATASETS.build(data)
        self.cases = self.layout.cases(
            "train", None if names in ("all", "first") else names, exclude
        )
        if names == "first":
            del self.cases[1:]
        self.origins = []
        for case in self.cases:
            origin = self.layout.root / skeletons / f"{case.name}.png" if skeletons else case.mask
            if origin is None or not origin.is_file():
                raise InputError(f"{origin or case.image}: no mask or skeleton to trace from")
            self.origins.append(origin)
        self.ready, self.jitter, self.erase = bool(skeletons), jitter, erase
        self.zoom, self.seed, self.half, self.strokes = zoom, seed, half, strokes

    def files(self) -> list[Path]:
        return [*(case.image for case in self.cases), *self.origins]

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, index: int) -> Sample:
        case, origin = self.cases[index], self.origins[index]
        image = read_image(case.image)
        rng = np.random.default_rng([self.seed, zlib.crc32(case.name.encode())])
        if self.ready:
            skeleton = rescale(skeletonize(read_mask(origin)), image.shape)
        elif self.layout.centre_lines:
            skeleton = skeletonize(read_sized_mask(origin, image))
        else:
            skeleton = noisy_skeleton(read_sized_mask(origin, image), rng, self.jitter)
        skeleton = erase_branches(left_half(skeleton) if self.half else skeleton, self.erase, rng)
        if self.strokes:
            skeleton = random_strokes(skeleton, self.strokes, rng)
        return _traced(case.name, image, skeleton, self.zoom, origin)
