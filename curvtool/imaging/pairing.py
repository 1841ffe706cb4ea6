"""Finding image files, and matching them by name with their masks or traces.

A name is read as an identifier plus words for the file's role: `21_training` and `21_manual1` are
both `21`. Identifiers match whole, so `1` never meets `10_gt`.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np

from curvtool.errors import InputError
from curvtool.imaging.masks import is_photograph
from curvtool.imaging.readers import IMAGE_SUFFIXES
from curvtool.utils.files import PathLike

CLUTTER = ("thumbs.db", "desktop.ini")


class _Role(IntEnum):
    """What a file is. Of the files with one identifier, the lowest is the partner."""

    LABEL = 0
    SECOND_OBSERVER = 1
    PLAIN = 2
    FIELD_OF_VIEW = 3


_ROLE_WORDS = {
    _Role.FIELD_OF_VIEW: "fov(?:_mask)?",
    _Role.SECOND_OBSERVER: "manual_?2|2nd_?(?:ho|manual)|vk",
    _Role.LABEL: "manual(?:_?1)?|1st_?(?:ho|manual)|ah|gt|(?:ground_?)?truth|masks?|labels?|lbl"
    "|seg|segmentation|annotations?|skel|skeleton|traces?|scribbles?|rois?|roiset",
}
_SPLITS = {"train": "train", "training": "train", "val": "val", "test": "test", "testing": "test"}
_FILLERS = "|".join([*_SPLITS, "images?|img|raw|pred|predictions?|png|jpe?g|tiff?|bmp"])


@dataclass(frozen=True)
class Pairing:
    pairs: list[tuple[Path, Path]]
    unpaired: list[Path]


def stem(path: PathLike) -> str:
    """The file's name without its suffix, which may be a double one such as `.ppm.gz`."""
    path = Path(path)
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def list_images(inputs: Iterable[PathLike], suffixes: Sequence[str] = IMAGE_SUFFIXES) -> list[Path]:
    """The given files, and the files with one of `suffixes` directly inside the given folders.

    Inputs keep their order; a folder is in natural order (2 before 10). No file comes twice.
    """
    paths = [Path(path) for path in inputs]
    found: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir():
            inside = (file for file in path.iterdir() if not file.name.startswith("."))
            files = [f for f in inside if f.name.lower().endswith(tuple(suffixes)) and f.is_file()]
        elif path.exists():
            files = [] if path.name.startswith(("._", ".DS_Store")) else [path]
        else:
            raise InputError(f"{path}: no such file or folder")
        for file in sorted(files, key=_natural):
            if file.name.lower() not in CLUTTER:
                found.setdefault(file.parent.resolve() / file.name, file)
    if not found:
        raise InputError(f"{name_some(paths)}: no images found (subfolders are not searched)")
    return list(found.values())


def list_masks(inputs: Iterable[PathLike]) -> list[Path]:
    """As `list_images`, but an output folder of `curvtool predict` stands for its `masks`."""
    return list_images(p / "masks" if (p / "masks").is_dir() else p for p in map(Path, inputs))


def pair(left: Sequence[Path], right: Sequence[Path]) -> Pairing:
    """Give each image or prediction on the left its mask or trace on the right, in left's order.

    The two sides may be one folder. Photographs and a second observer's masks that lie among the
    labels are passed over, and are not listed as unpaired.
    """
    plain = {_identifier(path) for path in left if _role(path) is _Role.PLAIN}
    labels = {p for p in left if _role(p) is not _Role.PLAIN and _identifier(p) in plain}
    sources = [path for path in left if path not in labels]
    taken = {path.resolve() for path in sources}
    partners = _best_role([path for path in right if path.resolve() not in taken] or right)

    found: dict[Path, Path] = {}
    for key in (_without_role, _identifier):
        used = set(found.values())
        rest = [path for path in partners if path not in used]
        found |= _match([path for path in sources if path not in found], rest, key, key)
    # A suffix of the user's own, as in `a_drawn.png`, counts only where nothing else matches.
    found = found or _match(sources, partners, _words, _without_last_word)
    if not found:
        raise InputError(
            f"no names match between {name_some(left)} and {name_some(right)}; "
            "name each pair alike, as in a.jpg and a_mask.png"
        )
    on_right = {path.resolve() for path in right}
    used = set(found.values())
    unpaired = [p for p in left if p not in found and not (p in labels and p.resolve() in on_right)]
    unpaired += [path for path in partners if path not in used]
    return Pairing([(p, found[p]) for p in left if p in found], list(dict.fromkeys(unpaired)))


def is_annotation(path: Path) -> bool:
    """Whether the file is named as a mask, a trace or a field of view."""
    return _role(path) != _Role.PLAIN


def is_label(path: Path, pixels: np.ndarray) -> bool:
    """By name and by look, since `roi_1.png` may well be a photograph."""
    return is_annotation(path) and not is_photograph(pixels)


def output_names(paths: Sequence[Path]) -> list[str]:
    """A stem for each path's results, distinct even on a file system that ignores case.

    Stems that collide gain their suffix (`a_png`), else their folder (`day1_a`), else a number.
    """
    names = [stem(path) for path in paths]
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[_fold(name)].append(index)
    taken = set(groups)
    for group in (group for group in groups.values() if len(group) > 1):
        options = (
            [paths[i].stem + paths[i].suffix.replace(".", "_") for i in group],
            [f"{paths[i].resolve().parent.name}_{names[i]}" for i in group],
        )
        distinct = (option for option in options if len({*map(_fold, option)}) == len(group))
        for index, base in zip(group, next(distinct, [names[i] for i in group]), strict=True):
            name, number = base, 0
            while _fold(name) in taken:
                number += 1
                name = f"{base}-{number}"
            taken.add(_fold(name))
            names[index] = name
    return names


def name_some(paths: Sequence[PathLike], limit: int = 3) -> str:
    """A few of the paths, for a one-line message."""
    more = f" and {len(paths) - limit} more" if len(paths) > limit else ""
    return ", ".join(map(str, paths[:limit])) + more if paths else "no files"


def _natural(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", stem(path).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _words(path: Path) -> str:
    return re.sub(r"[\s._-]", "_", _fold(stem(path)))


def _strip(name: str, words: str) -> str:
    """Remove `words` from the end of a name, and from its start as in `mask_a` and `mask01`."""
    name = re.sub(rf"(?<=.)(?:_+(?:{words}))+$|(?<=\d)(?:{words})$", "", name)
    return re.sub(rf"^(?:{words})(?:_+(?=.)|(?=\d))", "", name)


def _without_role(path: Path) -> str:
    return _strip(_words(path), "|".join(_ROLE_WORDS.values()))


def _identifier(path: Path) -> str:
    return _strip(_words(path), "|".join([*_ROLE_WORDS.values(), _FILLERS]))


def _without_last_word(path: Path) -> str:
    return re.sub(r"_+[^\W\d_]+$", "", _words(path))


def _role(path: Path) -> _Role:
    name = _words(path)
    roles = (role for role, words in _ROLE_WORDS.items() if _strip(name, words) != name)
    return next(roles, _Role.PLAIN)


def _best_role(paths: Sequence[Path]) -> list[Path]:
    """Drop each role that is outranked anywhere, so a missing label finds no stand-in."""
    roles = defaultdict(set)
    for path in paths:
        roles[_identifier(path)].add(_role(path))
    outranked = {role for group in roles.values() for role in group if role > min(group)}
    return [path for path in paths if _role(path) not in outranked]


def _splits_differ(one: Path, other: Path) -> bool:
    a, b = ({_SPLITS[w] for w in _words(p).split("_") if w in _SPLITS} for p in (one, other))
    return bool(a and b and a != b)


def _match(
    left: Sequence[Path],
    right: Sequence[Path],
    left_key: Callable[[Path], str],
    right_key: Callable[[Path], str],
) -> dict[Path, Path]:
    by_key = defaultdict(list)
    for path in right:
        by_key[right_key(path)].append(path)
    found = {}
    for path in left:
        matches = [other for other in by_key[left_key(path)] if not _splits_differ(path, other)]
        if len(matches) > 1:
            raise InputError(f"{path}: matches each of {name_some(matches)}; keep one of them")
        if matches:
            found[path] = matches[0]
    for partner, count in Counter(found.values()).items():
        if count > 1:
            rivals = [path for path in found if found[path] == partner]
            raise InputError(f"{partner}: matches each of {name_some(rivals)}; keep one of them")
    return found
