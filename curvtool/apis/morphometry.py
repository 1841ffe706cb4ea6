"""Measuring many mask files."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from curvtool.errors import InputError
from curvtool.imaging.pairing import list_masks, output_names
from curvtool.morphometry.measure import Morphology, Row
from curvtool.morphometry.units import PixelSize
from curvtool.utils.console import progress
from curvtool.utils.files import PathLike


@dataclass
class Measurements:
    """A row for each image and for each branch, and one line for each file that gave trouble."""

    images: list[Row] = field(default_factory=list)
    branches: list[Row] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def measure(
    masks: Iterable[PathLike], pixel_size: str | None = None, per_branch: bool = False
) -> Measurements:
    """Measure mask files, folders of them, or output folders of `curvtool predict`.

    A file that cannot be read is listed under `failures`, and the others are still measured.
    """
    pixel = PixelSize.parse(pixel_size)
    paths = list_masks(masks)
    result = Measurements()
    with progress("Measuring", len(paths)) as advance:
        for name, path in zip(output_names(paths), paths, strict=True):
            try:
                _add_image(result, name, path, pixel, per_branch)
            except InputError as error:
                result.failures.append(str(error))
            advance()
    return result


def _add_image(
    result: Measurements, name: str, path: Path, pixel: PixelSize, per_branch: bool
) -> None:
    morphology = Morphology.of(path)
    if (share := morphology.mask.mean()) > 0.5:
        result.warnings.append(f"{path}: is {share:.0%} foreground; curves must be white on black")
    result.images.append({"image": name, **morphology.row(pixel)})
    if per_branch:
        result.branches += [{"image": name, **row} for row in morphology.branch_rows(pixel)]
