"""From what a user hands to `fit`, to lists of files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from curvtool.errors import InputError
from curvtool.imaging.calibration import UNITS, PixelSize
from curvtool.imaging.images import read_pixels, write_image
from curvtool.imaging.pairing import (
    is_annotation,
    is_label,
    list_images,
    marks_not_curves,
    name_some,
    pair,
    pair_not_curves,
)
from curvtool.imaging.planes import Source, read_plane
from curvtool.imaging.selection import Selection
from curvtool.inference.profile import SAME, size_ratio
from curvtool.skeletons.formats import TRACE_SUFFIXES
from curvtool.utils.console import say, warn

#: One image or folder, or a list with an entry for each image.
Given = Source | Sequence[Source | None] | None
#: An image, its trace, and its "not a curve" strokes.
Row = tuple[Path, Path | None, Path | None]
MAX_UNLABELLED = 24


def _as_file(source: Any, path: Path) -> Any:
    if not isinstance(source, np.ndarray):
        return source and Path(source)
    if source.dtype == bool and source.ndim == 2:
        write_image(path.with_suffix(".png"), source)
        return path.with_suffix(".png")
    read_pixels(source)  # So that an array of the wrong shape or type is named as one.
    pixels = np.atleast_3d(source)
    kind = "rgb" if pixels.shape[2] > 2 else "minisblack"
    alpha = ["unassalpha"] if pixels.shape[2] in (2, 4) else None
    tifffile.imwrite(
        path,
        pixels[..., 0] if pixels.shape[2] == 1 else pixels,
        photometric=kind,
        extrasamples=alpha,
    )
    return path


def _is_one(given: Any) -> bool:
    if isinstance(given, np.ndarray):
        return given.ndim == 2 or given.shape[2:] in [(1,), (2,), (3,), (4,)]
    return given is None or isinstance(given, str | os.PathLike)


def _as_files(given: Any, scratch: Path, name: str) -> list[Any]:
    listed = [given] if _is_one(given) else given
    return [_as_file(one, scratch / f"{name}{index or ''}.tif") for index, one in enumerate(listed)]


def traced_rows(image: Given, trace: Given, not_curves: Given, scratch: Path) -> list[Row]:
    given = dict(image=image, trace=trace, not_curves=not_curves)
    images, traces, unwanted = (_as_files(one, scratch, name) for name, one in given.items())
    if _is_one(image) and any(path and path.is_dir() for path in (images[0], traces[0])):
        return _paired(images[0], traces[0], unwanted[0])
    if not_curves is None:
        unwanted = [_partner(*one) for one in zip(images, traces, strict=False)]
    if not len(images) == len(traces) == len(unwanted):
        raise InputError(f"{len(images)} images need as many traces, and as many not_curves if any")
    rows = [row for row in zip(images, traces, unwanted, strict=True) if row[1] or row[2]]
    if not any(trace for _, trace, _ in rows):
        raise InputError("no image has a trace; draw a few strokes on the curves that you want")
    return rows


def _beside(trace: Path) -> list[Path]:
    """The files in the traces' folder that are named as "not a curve" strokes."""
    files = sorted((trace if trace.is_dir() else trace.parent).glob("[!.]*"))
    return [p for p in files if p.name.lower().endswith(TRACE_SUFFIXES) and marks_not_curves(p)]


def _partner(image: Path, trace: Path | None) -> Path | None:
    """The "not a curve" strokes beside a trace, named after it or after its image."""
    if trace is None:
        return None
    return next(
        (p for one in (trace, image) for p in pair_not_curves([one], _beside(trace)).values()), None
    )


def _paired(image: Path, trace: Path, not_curves: Path | None) -> list[Row]:
    images = list_images([image])
    pairing = pair(images, list_images([trace], TRACE_SUFFIXES))
    traces = dict(pairing.pairs)
    photographs = [path for path in images if path in traces or not is_annotation(path)]
    strokes = list_images([not_curves], TRACE_SUFFIXES) if not_curves else _beside(trace)
    unwanted = pair_not_curves(photographs, strokes)
    if not_curves and not unwanted and len(photographs) == len(strokes) == 1:
        unwanted = {photographs[0]: strokes[0]}
    unused = [path for path in pairing.unpaired if path not in images]
    if left := unused + [path for path in strokes if path not in unwanted.values()]:
        warn(f"without an image, so left out: {name_some(left)}")
    if bare := [path for path in photographs if path not in traces | unwanted]:
        say(f"Without strokes: {name_some(bare)}")
    return [(p, traces.get(p), unwanted.get(p)) for p in photographs if p in traces | unwanted]


def _is_readable(path: Path, selection: Selection) -> bool:
    try:
        read_pixels(path, selection)
    except InputError as error:
        warn(f"{error}; it is left out")
        return False
    return True


def unlabelled_files(
    given: Given, rows: list[Row], selection: Selection, scratch: Path, asked_for: bool
) -> list[Path]:
    """At most `MAX_UNLABELLED` photographs. Without any, the traced images stand in.

    A bad file stops the fit only if these images were `asked_for`.
    """
    paths = list_images(_as_files(given, scratch, "unlabeled")) if given is not None else []
    drawn = {path.resolve() for row in rows for path in row[1:] if path}
    paths = [path for path in paths if path.resolve() not in drawn]
    named = [path for path in paths if is_annotation(path)]
    any_plane = Selection(1, selection.stack)  # A mask has none of the photographs' channels.
    if labels := [path for path in named if is_label(path, read_pixels(path, any_plane))]:
        say(f"Not used, since they are masks or traces: {name_some(labels)}")
    paths = [path for path in paths if path not in labels] or [row[0] for row in rows]
    if len(paths) > MAX_UNLABELLED:
        say(f"Using {MAX_UNLABELLED} of the {len(paths)} unlabelled images, evenly spaced")
        paths = [paths[i * len(paths) // MAX_UNLABELLED] for i in range(MAX_UNLABELLED)]
    kept = set(paths) if asked_for else {row[0] for row in rows}
    return [path for path in paths if path in kept or _is_readable(path, selection)] or [rows[0][0]]


def at_scale_of(
    stated: str | None, rows: list[Row], selection: Selection
) -> tuple[list[Row], str | None]:
    """The rows, led by the image whose pixel size the model takes, and that size.

    A model that is fitted further keeps the size that it has `stated`.
    """
    for index, row in enumerate(rows):
        size = read_plane(row[0], selection).pixel_size
        if stated is None or size_ratio(size, PixelSize.parse(stated)) == SAME:
            own = str(size) if size and size.unit in UNITS else None
            return [row, *rows[:index], *rows[index + 1 :]], own
    raise InputError(
        f"{rows[0][0]}: the model to go on from has pixels of {stated}, and no traced image has; "
        "give its images and strokes too"
    )
