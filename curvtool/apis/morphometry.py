"""Measuring many masks, each with its calibration, its field of view and its image."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from curvtool.apis.calibrating import IMAGE_FILE, MASK_FILE, OPTION, Calibration, calibrate
from curvtool.apis.inputs import about_images
from curvtool.apis.partners import Partners, Place, Reader
from curvtool.apis.record import MASKS, VIEWS, result_file
from curvtool.apis.subjects import Origin, Remarks, Subject, list_subjects
from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.images import read_mask
from curvtool.imaging.planes import Plane, list_planes
from curvtool.imaging.scene import Scene
from curvtool.imaging.selection import DEFAULT, Selection
from curvtool.morphometry.measure import Morphology, Row, of_size
from curvtool.utils.console import progress
from curvtool.utils.files import PathLike, digest

#: A width that is in doubt by more than this share draws a warning.
MAX_DOUBT = 0.05


@dataclass
class Measurements(Remarks):
    """A row for each image and for each branch, and one line for each thing to know."""

    images: list[Row] = field(default_factory=list)
    branches: list[Row] = field(default_factory=list)


def measure(
    masks: Iterable[PathLike],
    pixel_size: str | None = None,
    per_branch: bool = False,
    fov: PathLike | None = None,
    images: PathLike | bool = True,
    selection: Selection = DEFAULT,
    recursive: bool = False,
) -> Measurements:
    """Measure mask files, folders of them, or output folders of `curvtool predict`.

    A file that cannot be read is listed under `failures`, and the others are still measured.

    Args:
        pixel_size: such as "6um" or "2x6um", in place of what the files and records state.
        fov: one mask of the field of view for all, or a folder with one for each.
        images: the image, or a folder of them, to read widths and contrasts from. True stands for
            the sources that `predict` recorded, and False for none.
        selection: for stacks of masks and of images. The channel is the images', if they are given.
    """
    size = None if pixel_size is None else PixelSize.parse(pixel_size)
    result, of_masks = Measurements(), Selection(stack=selection.stack)
    of_own = selection if isinstance(images, bool) else of_masks
    subjects = list_subjects(masks, of_own, recursive, result)
    table = _Table(result, size, per_branch, of_own, selection, bool(images))
    if fov is not None:
        table.views = Partners(Path(fov), subjects, of_masks, are_images=False)
    if not isinstance(images, bool):
        recorded = (subject.origin.record.selection for subject in subjects if subject.origin)
        of_images = _overridden(next(recorded, DEFAULT), selection)
        table.images = Partners(Path(images), subjects, of_images, are_images=True)
    with progress("Measuring", len(subjects)) as advance:
        for subject in subjects:
            try:
                table.add(subject)
            except InputError as error:
                result.failures.append(str(error))
            advance()
    table.finish()
    return result


def _overridden(recorded: Selection, given: Selection) -> Selection:
    return Selection(given.channel or recorded.channel, given.stack or recorded.stack)


@dataclass
class _Table:
    result: Measurements
    size: PixelSize | None
    per_branch: bool
    of_masks: Selection
    of_images: Selection
    reads_images: bool
    views: Partners | None = None
    images: Partners | None = None

    def __post_init__(self) -> None:
        self._masks, self._views, self._images = Reader(), Reader(), Reader()
        self._sources: dict[tuple[Path, str, str], Path | None] = {}
        self._mask_sizes: dict[Place, PixelSize | None] = {}
        #: That of the first calibrated mask, which all others are converted to.
        self._unit: str | None = None
        self._warnings: dict[str, list[str]] = defaultdict(list)
        self._in_pixels: list[str] = []

    def add(self, subject: Subject) -> None:
        place = Place(
            subject.file.path, DEFAULT if subject.origin else self.of_masks, subject.label
        )
        mask = self._masks.mask(place)
        image = self._image(subject, mask)
        view = self._view(subject, mask, image)
        calibration = self._calibration(subject, place, image)
        pixel = self._in_common_unit(calibration.size or PixelSize(), subject)
        morphology = Morphology.of(mask, pixel, view, image.pixels if image else None)

        origin = subject.origin
        flags = origin.result.flags if origin else []
        concerns = [f"unlike what the model was fitted on: {flag}" for flag in flags]
        if (share := mask.mean()) > 0.5:
            concerns.append(f"is {share:.0%} foreground; curves must be white on black")
        if morphology.readings and morphology.readings.doubt > MAX_DOUBT:
            concerns.append(
                "its curves are too thin to tell width from blur; see image_width_doubt"
            )
        for concern in filter(None, [*concerns, calibration.conflict]):
            self._warnings[concern].append(subject.title)
        notes = origin.result.notes + ["mask edited"] * _is_edited(origin) if origin else []
        row = morphology.row()
        row |= dict(pixel_size=calibration.text, calibration=calibration.origin)
        row |= dict(flags="; ".join(flags), notes="; ".join(notes))
        self.result.images.append({"image": subject.name, **row})
        if self.per_branch:
            rows = morphology.branch_rows()
            self.result.branches += [{"image": subject.name, **row} for row in rows]

    def finish(self) -> None:
        if self._unit and self._in_pixels:
            apart = f"not calibrated, and so in columns of px, apart from those of {self._unit}"
            self._warnings[apart] = self._in_pixels
        self.result.warnings += about_images(self._warnings, limit=100)

    def _image(self, subject: Subject, mask: np.ndarray) -> Plane | None:
        if self.images:
            place = self.images.find(subject)
        elif self.reads_images and (origin := subject.origin):
            key = origin.folder, origin.result.source, origin.result.source_sha256
            if key not in self._sources:  # A stack is checked once.
                self._sources[key] = origin.record.find_source(origin.result, origin.folder)
            if not (source := self._sources[key]):
                gone = "the image has changed or moved, so no width is read from it; give --images"
                self._warnings[gone].append(subject.title)
                return None
            selection = _overridden(origin.record.selection, self.of_images)
            place = Place(source, selection, origin.result.plane)
        else:
            return None
        plane = self._images.plane(place)
        of_size(mask, plane.pixels, str(place.path))
        return plane

    def _view(self, subject: Subject, mask: np.ndarray, image: Plane | None) -> np.ndarray | None:
        if self.views:
            place = self.views.find(subject)
            view = self._views.mask(place)
            if not view.any():
                raise InputError(f"{place.path}: is empty; a field of view is white on black")
            return of_size(mask, view, str(place.path))
        if origin := subject.origin:
            name = result_file(VIEWS, origin.result.name)
            if name not in origin.result.files:
                return None
            return of_size(mask, read_mask(origin.folder / name), str(origin.folder / name))
        if not image:
            return None
        scene = Scene.of(image.pixels)
        return scene.placed(scene.view)

    def _calibration(self, subject: Subject, place: Place, image: Plane | None) -> Calibration:
        claims = [(OPTION, self.size)]
        if subject.origin and (recorded := subject.origin.result).pixel_size:
            size = PixelSize.parse(recorded.pixel_size)
            if not self.size and not self.images:  # Predict has weighed the image's file already.
                return Calibration(size, recorded.calibration)
            if recorded.calibration != IMAGE_FILE or not image or image.pixel_size != size:
                claims.append(("record of predict", size))
        if place not in self._mask_sizes:
            planes = list_planes(place.path, place.selection)
            self._mask_sizes = {replace(place, label=p.label): p.pixel_size for p in planes}
        claims += [
            (IMAGE_FILE, image.pixel_size if image else None),
            (MASK_FILE, self._mask_sizes[place]),
        ]
        return calibrate(*claims)

    def _in_common_unit(self, size: PixelSize, subject: Subject) -> PixelSize:
        if size.unit == "px":
            self._in_pixels.append(subject.title)
            return size
        self._unit = self._unit or size.unit
        return size.to(self._unit)


def _is_edited(origin: Origin) -> bool:
    name = result_file(MASKS, origin.result.name)
    return digest(origin.folder / name) != origin.result.files.get(name)
