"""Matching image files by name with their masks or traces.

A name is read as an identifier plus words for the file's role: `21_training` and `21_manual1` are
both `21`. Identifiers match whole, so `1` never meets `10_gt`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np

from curvtool.errors import InputError
from curvtool.imaging.listing import fold
from curvtool.imaging.listing import list_images as list_images
from curvtool.imaging.listing import list_masks as list_masks
from curvtool.imaging.listing import name_some as name_some
from curvtool.imaging.listing import output_names as output_names
from curvtool.imaging.listing import stem as stem
from curvtool.imaging.masks import is_photograph


class _Role(IntEnum):
    """What a file is. Of the files with one identifier, the lowest is the partner."""

    LABEL = 0
    SECOND_OBSERVER = 1
    PLAIN = 2
    FIELD_OF_VIEW = 3
    NOT_CURVES = 4


_ROLE_WORDS = {
    _Role.NOT_CURVES: "not_?curves?",
    _Role.FIELD_OF_VIEW: "fov(?:_mask)?",
    _Role.SECOND_OBSERVER: "manual_?2|2nd_?(?:ho|manual)|vk",
    _Role.LABEL: "manual(?:_?1)?|1st_?(?:ho|manual)|ah|gt|(?:ground_?)?truth|masks?|labels?|lbl"
    "|seg|segmentation|annotations?|skel|skeleton|traces?|scribbles?|rois?|roiset",
}
_SPLITS = {"train": "train", "training": "train", "val": "val", "test": "test", "testing": "test"}
_FILLERS = "|".join([*_SPLITS, "images?|img|raw|pred|predictions?|png|jpe?g|tiff?|ome|bmp"])


@dataclass(frozen=True)
class Pairing:
    pairs: list[tuple[Path, Path]]
    unpaired: list[Path]


def pair(left: Sequence[Path], right: Sequence[Path]) -> Pairing:
    """Give each image or prediction on the left its mask or trace on the right, in left's order.

    The two sides may be one folder. Photographs and a second observer's masks that lie among the
    labels are passed over, and are not listed as unpaired. Nor are strokes that mark "not curves".
    """
    left, right = ([p for p in side if _role(p) is not _Role.NOT_CURVES] for side in (left, right))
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


def marks_not_curves(path: Path) -> bool:
    return _role(path) is _Role.NOT_CURVES


def pair_not_curves(images: Sequence[Path], strokes: Sequence[Path]) -> dict[Path, Path]:
    """The strokes that mark no curves in each image, such as `a_not_curves.png` for `a.jpg`."""
    found: dict[Path, Path] = {}
    for key in (_without_role, _identifier):
        rest = [path for path in strokes if path not in found.values()]
        found |= _match([path for path in images if path not in found], rest, key, key)
    return found


def is_annotation(path: Path) -> bool:
    """Whether the file is named as a mask, a trace, a field of view or "not curves"."""
    return _role(path) != _Role.PLAIN


def is_label(path: Path, pixels: np.ndarray) -> bool:
    """By name and by look, since `roi_1.png` may well be a photograph."""
    return is_annotation(path) and not is_photograph(pixels)


def _words(path: Path) -> str:
    return re.sub(r"[\s._-]", "_", fold(stem(path)))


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
    if re.search(f"(?:^|_){_ROLE_WORDS[_Role.NOT_CURVES]}(?:_|$)", name):  # Beside any other word.
        return _Role.NOT_CURVES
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
