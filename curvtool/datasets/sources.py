"""Data sets of whole samples.

A sample is a dict with `name` and `image`, and, where it has them, `label` (H x W, from 0 to 1),
`weight` (H x W; 0 leaves a pixel out of the loss), `skeleton` and `fov`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch.utils.data import Dataset

from curvtool.datasets.layouts import Case, Layout
from curvtool.errors import InputError
from curvtool.imaging.geometry import dilate, resize, zoomed_shape
from curvtool.imaging.images import read_image, read_mask, size_text
from curvtool.imaging.pairing import output_names
from curvtool.registry import DATASETS
from curvtool.utils.files import atomic

Sample = dict[str, Any]


class Source(Dataset, ABC):
    metainfo: ClassVar[dict] = dict(classes=("background", "curve"))

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: int) -> Sample: ...

    def __iter__(self) -> Iterator[Sample]:
        return (self[index] for index in range(len(self)))


class FileSource(Source):
    """Reads the user's files, whose contents go into the key of each stage that uses it."""

    @abstractmethod
    def files(self) -> list[Path]: ...

    def check(self) -> None:
        """Read everything, so that a bad file is named before any stage starts."""
        for _ in self:
            pass


def read_sized_mask(path: Path, image: np.ndarray) -> np.ndarray:
    mask = read_mask(path)
    if mask.shape != image.shape[:2]:
        raise InputError(f"{path}: is {size_text(mask)}, but its image is {size_text(image)}")
    return mask


def zoomed(array: np.ndarray, zoom: float) -> np.ndarray:
    if not zoom > 0:
        raise InputError(f"zoom={zoom}: must be above 0")
    if zoom == 1:
        return array
    return resize(array.astype(np.float32, copy=False), zoomed_shape(array.shape, zoom))


class MissingLabelsError(InputError):
    """This copy of the data set has images without their masks."""


def _mask_of(case: Case) -> Path:
    if not (case.mask and case.mask.is_file()):
        where = f" at {case.mask}" if case.mask else ""
        raise MissingLabelsError(f"{case.image}: has no mask{where}")
    return case.mask


@DATASETS.register_module()
class LabelledImages(FileSource):
    """A split of a layout with its full masks, for full supervision and for scoring.

    `fov` adds the publisher's field-of-view masks, where there are any, for the metric.
    """

    def __init__(
        self,
        data: dict,
        split: str = "train",
        names: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        zoom: float = 1.0,
        fov: bool = False,
    ) -> None:
        layout: Layout = DATASETS.build(data)
        self.cases = layout.cases(split, names, exclude)
        self.masks = [_mask_of(case) for case in self.cases]
        self.centre_lines, self.zoom, self.fov = layout.centre_lines, zoom, fov

    def files(self) -> list[Path]:
        return [*(case.image for case in self.cases), *self.masks]

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, index: int) -> Sample:
        case = self.cases[index]
        image = read_image(case.image)
        label = read_sized_mask(self.masks[index], image)
        arrays = dict(image=image, label=dilate(label, 1) if self.centre_lines else label)
        if self.fov and case.fov:
            arrays["fov"] = read_sized_mask(case.fov, image)
        return dict(name=case.name) | {key: zoomed(v, self.zoom) for key, v in arrays.items()}


@DATASETS.register_module()
class ImageFiles(FileSource):
    """Images alone."""

    def __init__(self, paths: Sequence[str], zoom: float = 1.0) -> None:
        self.paths, self.zoom = [Path(path) for path in paths], zoom
        self.names = output_names(self.paths)

    def files(self) -> list[Path]:
        return self.paths

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Sample:
        return dict(name=self.names[index], image=zoomed(read_image(self.paths[index]), self.zoom))


@DATASETS.register_module()
class UnlabelledImages(ImageFiles):
    """A split of a layout, of which it keeps only the images' paths: it cannot reach a mask."""

    def __init__(
        self, data: dict, split: str = "train", exclude: Sequence[str] = (), zoom: float = 1.0
    ) -> None:
        cases = DATASETS.build(data).cases(split, exclude=exclude)
        super().__init__([case.image for case in cases], zoom)


@DATASETS.register_module()
class Bank(Source):
    """The samples that a stage wrote to its folder, or its subfolder `part`, with `Bank.write`."""

    def __init__(self, folder: str | Path, part: str = "") -> None:
        if not Path(folder).is_dir():
            raise InputError(f"{folder}: no such folder")
        self.paths = sorted(Path(folder, part).glob("[!.]*.npz"))

    @staticmethod
    def write(folder: Path, index: int, sample: Sample) -> None:
        # Half precision is finer than 10 bits everywhere, and halves the cache.
        small = {
            key: value.astype(np.float16) if key in ("image", "label", "weight") else value
            for key, value in sample.items()
        }
        # A dead run's other ranks may still be writing here when the next run takes over.
        with atomic(folder / f"{index:06d}.npz") as temporary:
            np.savez(temporary, **small)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Sample:
        with np.load(self.paths[index]) as arrays:
            return {key: _widened(value) for key, value in arrays.items()}


def _widened(array: np.ndarray) -> Any:
    if array.ndim == 0:
        return array.item()
    # Through torch, whose conversion is vectorised.
    return torch.from_numpy(array).float().numpy() if array.dtype == np.float16 else array
