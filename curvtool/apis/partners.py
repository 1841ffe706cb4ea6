"""Finding and reading the image, or the field of view, that belongs to a mask."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from curvtool.apis.inputs import Input, list_inputs
from curvtool.apis.subjects import Subject
from curvtool.errors import InputError
from curvtool.imaging.images import read_mask
from curvtool.imaging.pairing import pair
from curvtool.imaging.planes import Plane, read_planes, source_name
from curvtool.imaging.selection import DEFAULT, Selection
from curvtool.utils.files import digest


@dataclass(frozen=True)
class Place:
    """One plane of a file."""

    path: Path
    selection: Selection = DEFAULT
    label: str = ""


class Reader:
    """Keeps its last file open, so that a stack that is asked for in order is read once."""

    def __init__(self) -> None:
        self._file: tuple[Path, Selection] | None = None
        self._planes: Iterator[Plane] = iter(())
        self._passed: set[str] = set()

    def plane(self, place: Place) -> Plane:
        file = place.path, place.selection
        if file != self._file or place.label in self._passed:
            self._planes, self._passed = read_planes(*file), set()
        self._file = None  # If reading fails, the next call starts afresh.
        for plane in self._planes:
            self._passed.add(plane.label)
            if plane.label == place.label:
                self._file = file
                return plane
        raise InputError(f"{place.path}: has no plane {place.label or 'that stands for all of it'}")

    def mask(self, place: Place) -> np.ndarray:
        if not place.label and place.selection in (DEFAULT, Selection(stack="each")):
            return read_mask(place.path)  # Which also knows masks on a transparent layer.
        pixels = self.plane(place).pixels
        try:
            return read_mask(pixels)
        except InputError as error:
            raise InputError(str(error).replace(source_name(pixels), str(place.path))) from error


class Partners:
    """The files of `--images` or `--fov`, matched with the masks by name within each subfolder."""

    def __init__(
        self, path: Path, subjects: Sequence[Subject], selection: Selection, are_images: bool
    ) -> None:
        self.path, self.selection, self.are_images = path, selection, are_images
        masks = {subject.file.path.resolve() for subject in subjects}
        is_tree = any(subject.file.subfolder for subject in subjects)
        files = list_inputs([path], selection, recursive=is_tree).files
        files = [file for file in files if file.path.resolve() not in masks]
        self._by_name = {
            name: (file, label)
            for file in files
            for label, name in file.names.items()
            if label  # Masks that were saved frame by frame, beside their stack.
        }
        self._by_file_name = defaultdict(list)
        for file in files:
            self._by_file_name[file.path.name].append(file)
        self._digest = cache(digest)
        self._trouble: dict[str, str] = {}
        titles = {(subject.file.subfolder, _named_after(subject)) for subject in subjects}
        if path.is_file() and files and (len(titles) == 1 or not are_images):
            self._paired = dict.fromkeys(titles, files[0])
        else:
            self._paired, self._trouble = _paired(titles, files, are_images)

    def find(self, subject: Subject) -> Place:
        file, label = self._file(subject)
        labels = list(file.names)
        if label not in labels:
            own = list(subject.file.names)
            if len(labels) == len(own):  # Frames may have been saved as slices.
                label = labels[own.index(subject.label)]
            elif len(labels) == 1 and not self.are_images:
                label = labels[0]
            else:
                raise InputError(
                    f"{file.path}: has no plane that belongs to {subject.title}; check --stack"
                )
        return Place(file.path, self.selection, label)

    def _file(self, subject: Subject) -> tuple[Input, str]:
        result = subject.origin and subject.origin.result
        label = result.plane if result else subject.label
        if result and self.are_images:
            for file in self._by_file_name[Path(result.source).name]:
                if self._digest(file.path) == result.source_sha256:
                    return file, label
        if subject.name in self._by_name:
            return self._by_name[subject.name]
        if paired := self._paired.get((subject.file.subfolder, _named_after(subject))):
            return paired, label
        kind = "image" if self.are_images else "field of view"
        cause = self._trouble.get(subject.file.subfolder, "none has its name")
        raise InputError(f"{subject.title}: has no {kind} in {self.path} ({cause})")


def _named_after(subject: Subject) -> Path:
    """The masks of a stack's planes are all named after that stack."""
    result = subject.origin and subject.origin.result
    if not result or not result.plane:
        return subject.file.path
    return subject.file.path.with_name(Path(result.source).name)


def _paired(
    titles: set[tuple[str, Path]], files: list[Input], are_images: bool
) -> tuple[dict[tuple[str, Path], Input], dict[str, str]]:
    """Each mask's partner, and for each subfolder in which names cannot be matched, why."""
    found: dict[tuple[str, Path], Input] = {}
    trouble = {}
    for subfolder in {subfolder for subfolder, _ in titles}:
        masks = sorted(path for below, path in titles if below == subfolder)
        others = {file.path: file for file in files if file.subfolder == subfolder}
        try:
            if are_images:  # `pair` gives each image its mask, and passes over traces among them.
                pairs = [(mask, image) for image, mask in pair(list(others), masks).pairs]
            else:
                pairs = pair(masks, list(others)).pairs
            found |= {(subfolder, mask): others[other] for mask, other in pairs}
        except InputError as error:
            trouble[subfolder] = str(error)
    return found, trouble
