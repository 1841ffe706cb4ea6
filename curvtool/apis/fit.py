"""Strokes in, a segmenter out: fills in the `fit` config and runs it."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from curvtool.apis.budget import scale_for_minutes
from curvtool.apis.fit_inputs import Given, at_scale_of, traced_rows, unlabelled_files
from curvtool.apis.train import run_plan
from curvtool.errors import InputError
from curvtool.imaging.selection import Selection, Stack
from curvtool.inference import store
from curvtool.inference.loading import load
from curvtool.inference.predictor import Predictor
from curvtool.pipeline.config import PACKAGED, load_config
from curvtool.pipeline.plan import Plan
from curvtool.utils.files import PathLike
from curvtool.utils.shipped import SHIPPED, model_folder

CONFIG, REFIT_CONFIG = (PACKAGED / "_base_" / name for name in ("fit.py", "refit.py"))
# Beside the model's two files: the preview, the config and the logs, which prediction never needs.
RECORDS = "fit"


def fit(
    image: Given,
    skeleton: Given,
    unlabeled: Given = None,
    output: PathLike | None = None,
    minutes: float | None = None,
    seed: int = 0,
    width_scale: float | None = None,
    overwrite: bool = False,
    overrides: Mapping[str, Any] | None = None,
    *,
    not_curves: Given = None,
    complete: bool = False,
    selective: bool = True,
    masks: bool | None = None,
    start_from: PathLike | None = None,
    sensitivity: float | None = None,
    channel: int | str | None = None,
    stack: Stack | None = None,
) -> Predictor:
    """Learn to find the curves that are like the traced ones.

    `image`, `skeleton` and `not_curves` are files or arrays, or folders whose files pair by name,
    or lists with an entry for each image.

    Args:
        skeleton: strokes along the middle of some curves, or of all.
        unlabeled: a folder, or a list of paths or arrays, of more images of the same kind.
            If `image` is a folder, they are its images by default.
        output: the model's folder. Without it the model lives as long as the returned object.
        minutes: about how long to take on this machine, in place of the config's step counts.
        width_scale: makes the masks wider or thinner than `fit` would draw them.
        overwrite: allow an `output` that holds a finished model, which moves to `earlier/` in it.
        overrides: entries of the config, as `--cfg-options`.
        not_curves: strokes on things to leave out.
        complete: every curve of the traced images is traced, so all else is background.
        selective: leave out curves that are fainter than the traced ones.
        masks: whether the traces are full masks. By default their widths tell.
        start_from: a fitted model to go on from, which is faster. Give all the strokes again.
            Its width and sensitivity stay, unless they are given.
        sensitivity: above 1 the model finds fainter curves, and below 1 only clearer ones.

    >>> model = curvtool.fit("image.png", "trace.png", overrides={"scale": 0.01})
    look: ...
    >>> model.predict("image.png").shape
    (96, 88)
    """
    numbers = dict(minutes=minutes, width_scale=width_scale, sensitivity=sensitivity)
    for name, value in numbers.items():
        if value is not None and not 0 < value < np.inf:
            raise InputError(f"{name}={value}: must be above 0")
    scratch = tempfile.TemporaryDirectory(prefix="curvtool-")
    folder = Path(output) if output is not None else Path(scratch.name) / "model"
    check_output(folder, overwrite)

    selection = Selection(channel, stack)
    rows = traced_rows(image, skeleton, not_curves, Path(scratch.name))
    asked_for = unlabeled is not None
    if not asked_for and isinstance(image, str | os.PathLike) and Path(image).is_dir():
        unlabeled = image
    others = unlabelled_files(unlabeled, rows, selection, Path(scratch.name), asked_for)
    start_from = None if start_from and model_folder(start_from) == SHIPPED else start_from
    last = store.read_description(Path(start_from)) if start_from else {}
    earlier = last.get("model", {})
    rows, size = at_scale_of(last.get("profile", {}).get("pixel_size"), rows, selection)
    entries = {
        "traces.images": [[path and str(path.resolve()) for path in row] for row in rows],
        "traces.masks": masks,
        "unlabelled.images": [str(path.resolve()) for path in others],
        "files.channel": selection.channel,
        "files.stack": stack,
        "files.pixel_size": size,
        "start_from": start_from and str(Path(start_from).resolve()),
        "width_scale": width_scale or earlier.get("width_scale", 1.0),
        "sensitivity": sensitivity or earlier.get("sensitivity", 1.0),
        "seed": seed,
        "complete": complete,
        "selective": selective,
        **(overrides or {}),
    }
    config = REFIT_CONFIG if start_from else CONFIG
    if weights := (earlier.get("preprocessor") or {}).get("weights"):
        entries |= {"channels": len(weights), "model.preprocessor.weights": weights}
        entries.setdefault("threshold", earlier["threshold"])
    if minutes is not None:
        if "scale" in entries:
            raise InputError("minutes and scale both set the number of steps; give one")
        entries["scale"] = scale_for_minutes(load_config(config, entries), minutes)
    plan = Plan(load_config(config, entries)).with_targets()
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
