"""From what a user hands to `fit`, to lists of files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from curvtool.errors import InputError
from curvtool.imaging.images import read_pixels, write_image
from curvtool.imaging.pairing import (
    find_not_curves,
    is_annotation,
    is_label,
    list_images,
    name_some,
    pair,
)
from curvtool.imaging.planes import Source
from curvtool.imaging.selection import Selection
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
        unwanted = [find_not_curves(one) if one and one.is_file() else None for one in traces]
    if not len(images) == len(traces) == len(unwanted):
        raise InputError(f"{len(images)} images need as many traces, and as many not_curves if any")
    rows = [row for row in zip(images, traces, unwanted, strict=True) if row[1] or row[2]]
    if not any(trace for _, trace, _ in rows):
        raise InputError("no image has a trace; draw a few strokes on the curves that you want")
    return rows


def _paired(image: Path, trace: Path, not_curves: Path | None) -> list[Row]:
    images = list_images([image])
    pairing = pair(images, list_images([trace], TRACE_SUFFIXES))
    traces = dict(pairing.pairs)
    photographs = [path for path in images if path in traces or not is_annotation(path)]
    if not_curves:
        unwanted = dict(pair(photographs, list_images([not_curves], TRACE_SUFFIXES)).pairs)
    else:
        folder = trace if trace.is_dir() else trace.parent
        beside = {
            path: find_not_curves(traces.get(path, folder / path.name)) for path in photographs
        }
        unwanted = {path: found for path, found in beside.items() if found}
    used = {*images, *unwanted.values()}
    if left := [path for path in pairing.unpaired if path not in used]:
        warn(f"without an image, so left out: {name_some(left)}")
    if bare := [path for path in photographs if path not in traces | unwanted]:
        say(f"Without strokes: {name_some(bare)}")
    return [(p, traces.get(p), unwanted.get(p)) for p in photographs if p in traces | unwanted]


def unlabelled_files(
    given: Given, rows: list[Row], selection: Selection, scratch: Path
) -> list[Path]:
    """At most `MAX_UNLABELLED` photographs. Without any, the traced images stand in."""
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
        return [paths[i * len(paths) // MAX_UNLABELLED] for i in range(MAX_UNLABELLED)]
    return paths
