"""Finding image files in folders, and naming their results."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from curvtool.errors import InputError
from curvtool.imaging.readers import IMAGE_SUFFIXES, is_dicom
from curvtool.utils.files import PathLike

CLUTTER = ("thumbs.db", "desktop.ini", "dicomdir", "__macosx")


@dataclass(frozen=True)
class Listing:
    """`subfolders` gives each file's folder below the input in which it was found, such as "day1/".

    `passed_over` holds every other file and subfolder, but for hidden ones and `CLUTTER`.
    """

    files: list[Path]
    subfolders: list[str]
    passed_over: list[Path]

    @property
    def names(self) -> list[str]:
        """A distinct name for each file's results that keeps the folder tree, such as "day1/a"."""
        return output_names(self.files, self.subfolders)

    def inside(self, subfolder: str) -> list[Path]:
        return [f for f, s in zip(self.files, self.subfolders, strict=True) if s == subfolder]


def stem(path: PathLike) -> str:
    """The file's name without its suffix, which may be a double one such as `.ppm.gz`."""
    path = Path(path)
    if path.suffix[1:].isdecimal():  # DICOM files are named like `1.2.840.17`.
        return path.name
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def find_images(
    inputs: Iterable[PathLike],
    suffixes: Sequence[str] = IMAGE_SUFFIXES,
    recursive: bool = False,
    exclude: Iterable[PathLike] = (),
) -> Listing:
    """The given files, and in the given folders the files with one of `suffixes` and DICOM files.

    Inputs keep their order; a folder is in natural order (2 before 10). No file comes twice.
    What a folder holds of `exclude`, such as the folder for the results, is left out unnamed.
    """
    paths = [Path(path) for path in inputs]
    seen = {os.path.realpath(path) for path in exclude}
    found: dict[Path, tuple[Path, str]] = {}
    others: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if not path.is_dir():
            if not path.name.startswith(("._", ".DS_Store")) and path.name.lower() not in CLUTTER:
                found.setdefault(_place(path), (path, ""))
            continue
        for entry in _walk(path, recursive, seen):
            if entry.is_file() and (
                entry.name.lower().endswith(tuple(suffixes)) or is_dicom(entry)
            ):
                below = "".join(f"{part}/" for part in entry.relative_to(path).parts[:-1])
                found.setdefault(_place(entry), (entry, below))
            else:
                others.setdefault(_place(entry), entry)
    given = {_place(path) for path in paths}
    passed_over = [path for place, path in others.items() if place not in given]
    if not found:
        depth = "" if recursive else " (subfolders are not searched)"
        held = f"; passed over: {name_some(passed_over)}" if passed_over else ""
        raise InputError(f"{name_some(paths)}: no images found{depth}{held}")
    files, subfolders = zip(*found.values(), strict=True)
    return Listing(list(files), list(subfolders), passed_over)


def list_images(
    inputs: Iterable[PathLike], suffixes: Sequence[str] = IMAGE_SUFFIXES, recursive: bool = False
) -> list[Path]:
    """The files that `find_images` finds."""
    return find_images(inputs, suffixes, recursive).files


def list_masks(inputs: Iterable[PathLike]) -> list[Path]:
    """As `list_images`, but an output folder of `curvtool predict` stands for its `masks`."""
    return list_images(p / "masks" if (p / "masks").is_dir() else p for p in map(Path, inputs))


def _place(path: Path) -> Path:
    return path.parent.resolve() / path.name


def _walk(folder: Path, recursive: bool, seen: set[str]) -> Iterator[Path]:
    """A folder's files, and then its subfolders or what they hold. Links may run in a circle."""
    seen.add(os.path.realpath(folder))
    entries = [p for p in folder.iterdir() if p.name[0] != "." and p.name.lower() not in CLUTTER]
    for entry in sorted(entries, key=lambda entry: (entry.is_dir(), _natural(entry))):
        if os.path.realpath(entry) not in seen:
            yield from _walk(entry, recursive, seen) if recursive and entry.is_dir() else [entry]


def output_names(paths: Sequence[Path], subfolders: Sequence[str] = ()) -> list[str]:
    """A stem for each path's results, distinct even on a file system that ignores case.

    Stems that collide gain their suffix (`a_png`), else their folder (`day1_a`), else a number.
    Each name starts with its entry of `subfolders`, as a `Listing` gives them.
    """
    below = subfolders or [""] * len(paths)
    names = [folder + stem(path) for folder, path in zip(below, paths, strict=True)]
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[fold(name)].append(index)
    taken = set(groups)
    for group in (group for group in groups.values() if len(group) > 1):
        options = (
            [below[i] + paths[i].stem + paths[i].suffix.replace(".", "_") for i in group],
            [f"{below[i]}{paths[i].resolve().parent.name}_{stem(paths[i])}" for i in group],
        )
        distinct = (option for option in options if len({*map(fold, option)}) == len(group))
        for index, base in zip(group, next(distinct, [names[i] for i in group]), strict=True):
            name, number = base, 0
            while fold(name) in taken:
                number += 1
                name = f"{base}-{number}"
            taken.add(fold(name))
            names[index] = name
    return names


def name_some(paths: Sequence[PathLike], limit: int = 3) -> str:
    """A few of the paths, for a one-line message."""
    more = f" and {len(paths) - limit} more" if len(paths) > limit else ""
    return ", ".join(map(str, paths[:limit])) + more if paths else "no files"


def _natural(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", stem(path).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
