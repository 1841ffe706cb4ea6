"""One trace in, a segmenter out: fills in the `yolo_fast` config and runs it."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from curvtool.apis.budget import scale_for_minutes
from curvtool.apis.train import run_plan
from curvtool.errors import InputError
from curvtool.imaging.images import read_image, read_pixels, write_image
from curvtool.imaging.pairing import is_annotation, is_label, list_images, name_some, pair
from curvtool.inference import store
from curvtool.inference.predictor import Predictor, load
from curvtool.pipeline.config import PACKAGED, load_config
from curvtool.pipeline.plan import Plan
from curvtool.skeletons.formats import TRACE_SUFFIXES
from curvtool.skeletons.read import read_skeleton
from curvtool.utils.console import say, warn
from curvtool.utils.files import PathLike

Input = PathLike | np.ndarray
CONFIG = PACKAGED / "_base_" / "fit.py"
# Beside the model's two files: the preview, the config and the logs, which prediction never needs.
RECORDS = "fit"
MAX_UNLABELLED = 64


def fit(
    image: Input,
    skeleton: Input,
    unlabeled: PathLike | Sequence[Input] | None = None,
    output: PathLike | None = None,
    minutes: float | None = None,
    seed: int = 0,
    width_scale: float = 1.0,
    overwrite: bool = False,
    overrides: Mapping[str, Any] | None = None,
) -> Predictor:
    """Learn from an image and a rough trace of all its curves, or from two folders of them.

    Args:
        unlabeled: a folder, or a list of paths or arrays, of more images of the same kind.
        output: the model's folder. Without it the model lives as long as the returned object.
        minutes: about how long to take on this machine, in place of the config's step counts.
        width_scale: makes the masks wider or thinner than `fit` would draw them.
        overwrite: allow an `output` that holds a finished model, which moves to `earlier/` in it.
        overrides: entries of the config, as `--cfg-options`.
    """
    for name, value in dict(minutes=minutes, width_scale=width_scale).items():
        if value is not None and not 0 < value < np.inf:
            raise InputError(f"{name}={value}: must be above 0")
    scratch = tempfile.TemporaryDirectory(prefix="curvtool-")
    folder = Path(output) if output is not None else Path(scratch.name) / "model"
    check_output(folder, overwrite)

    pairs = _traced_pairs(image, skeleton, Path(scratch.name))
    others = _unlabelled(unlabeled, pairs, Path(scratch.name))
    entries = {
        "traces.pairs": [[str(path.resolve()) for path in paths] for paths in pairs],
        "unlabelled.paths": [str(path.resolve()) for path in others],
        "seed": seed,
        "settings.width_scale": width_scale,
        **(overrides or {}),
    }
    if minutes is not None:
        if "scale" in entries:
            raise InputError("minutes and scale both set the number of steps; give one")
        entries["scale"] = scale_for_minutes(load_config(CONFIG, entries), minutes)
    plan = Plan(load_config(CONFIG, entries)).with_targets()
    plan.refuse_unread(overrides or {})
    run_plan(plan, folder / RECORDS, folder)

    predictor = load(folder)
    predictor.keeps_alive = scratch
    return predictor


def check_output(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; a model is a folder")
    if (folder / store.DESCRIPTION).exists():
        if not (store.read_description(folder).get("partial") or overwrite):
            raise InputError(
                f"{folder}: already holds a model; choose another folder, or pass --overwrite"
            )
    elif (
        any(p.name != RECORDS for p in folder.glob("[!.]*"))
        and not (folder / RECORDS / "config.json").exists()
    ):
        raise InputError(f"{folder}: holds other files; choose a new or empty folder for the model")


def _as_file(source: Input, path: Path) -> Path:
    if not isinstance(source, np.ndarray):
        return Path(source)
    image = read_image(source)
    tifffile.imwrite(path, image, photometric="rgb" if image.shape[2] == 3 else "minisblack")
    return path


def _traced_pairs(image: Input, skeleton: Input, scratch: Path) -> list[tuple[Path, Path]]:
    path = _as_file(image, scratch / "image.tif")
    if isinstance(skeleton, np.ndarray):
        height, width = read_image(path).shape[:2]
        write_image(scratch / "trace.png", read_skeleton(skeleton, (height, width)))
        skeleton = scratch / "trace.png"
    trace = Path(skeleton)
    if not (path.is_dir() or trace.is_dir()):
        return [(path, trace)]
    pairing = pair(list_images([path]), list_images([trace], TRACE_SUFFIXES))
    if pairing.unpaired:
        warn(f"without a partner, so left out: {name_some(pairing.unpaired)}")
    return pairing.pairs


def _unlabelled(
    sources: PathLike | Sequence[Input] | None, pairs: list[tuple[Path, Path]], scratch: Path
) -> list[Path]:
    if sources is None:
        return [image for image, _ in pairs]
    is_image = isinstance(sources, np.ndarray) and (
        sources.ndim == 2 or sources.shape[2:] in [(1,), (3,), (4,)]
    )
    listed: Any = [sources] if is_image or isinstance(sources, str | os.PathLike) else sources
    paths = list_images(
        _as_file(source, scratch / f"{index}.tif") for index, source in enumerate(listed)
    )
    traces = {trace.resolve() for _, trace in pairs}
    paths = [path for path in paths if path.resolve() not in traces]
    if labels := [p for p in paths if is_annotation(p) and is_label(p, read_pixels(p))]:
        say(f"Not used, since they are masks or traces: {name_some(labels)}")
    photographs = [path for path in paths if path not in labels]
    if len(photographs) > MAX_UNLABELLED:
        say(f"Using {MAX_UNLABELLED} of the {len(photographs)} unlabelled images, evenly spaced")
        photographs = [
            photographs[i * len(photographs) // MAX_UNLABELLED] for i in range(MAX_UNLABELLED)
        ]
    return photographs or [image for image, _ in pairs]
