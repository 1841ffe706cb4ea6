"""What the files and folders on a command line stand for, and the name of each plane in them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from curvtool.apis.record import EARLIER, SUFFIXES, is_output_folder
from curvtool.errors import InputError
from curvtool.imaging.listing import find_images, fold, name_some
from curvtool.imaging.planes import list_planes
from curvtool.imaging.selection import DEFAULT, Selection
from curvtool.utils.files import PathLike


@dataclass(frozen=True)
class Input:
    path: Path
    #: Where it lies below the folder that was given, such as "day1/".
    subfolder: str
    #: The name of each plane's result, by the plane's label.
    names: dict[str, str]


@dataclass
class Inputs:
    files: list[Input] = field(default_factory=list)
    #: What lay in the folders and is not read, by the reason.
    passed_over: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))

    def remarks(self, limit: int = 10) -> list[str]:
        return [
            f"Passed over {reason}: {name_some(paths, limit)}"
            for reason, paths in self.passed_over.items()
        ]


def list_inputs(
    paths: Iterable[PathLike], selection: Selection = DEFAULT, recursive: bool = False
) -> Inputs:
    """The image files, each once. Names keep the tree of subfolders, and no two are alike."""
    given, inputs = list(paths), Inputs()
    listing = find_images(given, recursive=recursive)
    below = zip(listing.files, listing.subfolders, strict=True)
    searched = {folder for file, sub in below for folder in file.parents[: sub.count("/")]}
    if results := sorted(filter(_holds_results, searched)):
        listing = find_images(given, recursive=recursive, exclude=results)
    for path in [*listing.passed_over, *results]:
        inputs.passed_over[_reason(path)].append(path)

    names = listing.names
    taken = set(map(fold, names))
    for file, subfolder, name in zip(listing.files, listing.subfolders, names, strict=True):
        planes = {
            label: _unused(f"{name}_{label}", taken) if label else name
            for label in _labels(file, selection)
        }
        inputs.files.append(Input(file, subfolder, planes))
    return inputs


def _holds_results(path: Path) -> bool:
    return path.name in (*SUFFIXES, EARLIER) and is_output_folder(path.parent)


def _reason(path: Path) -> str:
    if not path.is_dir():
        return "as no image, going by the name"
    return "as curvtool's results" if _holds_results(path) else "without --recursive"


def _labels(path: Path, selection: Selection) -> list[str]:
    if selection.stack:
        with suppress(InputError):  # Reading the file will fail too, and name the cause.
            return [plane.label for plane in list_planes(path, selection)]
    return [""]


def _unused(base: str, taken: set[str]) -> str:
    """A frame's name may be that of another file, as `a.tif` has beside `a_t001.png`."""
    name, number = base, 0
    while fold(name) in taken:
        number += 1
        name = f"{base}-{number}"
    taken.add(fold(name))
    return name


def about_images(
    phrases: Mapping[str, Sequence[str]], lead: str = "", limit: int = 20
) -> list[str]:
    """A line for each phrase, which starts with some of the images that it is about."""
    lines = [f"{name_some(images)}: {lead}{phrase}" for phrase, images in phrases.items()]
    rest = len({image for images in list(phrases.values())[limit:] for image in images})
    return lines[:limit] + [f"and the like for {rest} more"] * bool(rest)
