"""Masks, overlays and a report for files and folders."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import torch

from curvtool.apis.inputs import list_inputs
from curvtool.apis.predict_image import Settings
from curvtool.apis.predict_run import Outcome, Run
from curvtool.apis.record import REPORT, SUFFIXES, Record, result_file
from curvtool.apis.results import ResultFolder
from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.pairing import is_label
from curvtool.imaging.selection import DEFAULT, Selection
from curvtool.inference import store
from curvtool.inference.predictor import Predictor
from curvtool.utils.console import progress
from curvtool.utils.device import sharing_threads
from curvtool.utils.files import PathLike, digest

MAX_WORKERS = 4


def predict_files(
    predictor: Predictor,
    inputs: Iterable[PathLike],
    output: PathLike,
    overwrite: bool = False,
    probabilities: bool = False,
    flips: bool = False,
    threshold: float | None = None,
    report: bool = False,
    pixel_size: str | None = None,
    selection: Selection = DEFAULT,
    recursive: bool = False,
) -> Outcome:
    """Write `masks/<stem>.png`, `overlays/<stem>.jpg` and `record.json` in `output`.

    A bad file stops no other.

    Args:
        overwrite: clear the folder of an earlier run. What may be the user's goes to `earlier/`.
        probabilities: also write `probabilities/<stem>.png`, where 255 is certain foreground.
        flips: average over four mirror images, which takes four times as long.
        threshold: the probability above which a pixel is foreground, in place of the model's.
        report: also write `report.html`.
        pixel_size: such as "6um" or "2x6um", in place of what the files state.
        selection: the channel to read, and what to make of a stack.
        recursive: search subfolders too, and keep their tree in the results.
    """
    cut = predictor.threshold if threshold is None else threshold
    if not 0 < cut < 1:
        raise InputError(f"threshold {cut:g}: must be between 0 and 1")
    size = None if pixel_size is None else PixelSize.parse(pixel_size)
    paths, path = [Path(one) for one in inputs], Path(output)
    given, listing = set(paths), list_inputs(paths, selection, recursive)
    names = [name for one in listing.files for name in one.names.values()]
    targets = [result_file(kind, name) for kind in SUFFIXES for name in names]
    folder = ResultFolder(path, targets + [REPORT] * report)
    folder.check([one.path for one in listing.files], overwrite)

    settings = Settings(cut, flips, probabilities, report)
    options = predictor.options() | asdict(settings) | asdict(selection)
    options |= dict(pixel_size=size and str(size), recursive=recursive)
    run = Run(predictor, settings, size, folder, _new_record(predictor, path, options))
    workers = min(math.gcd(torch.get_num_threads(), MAX_WORKERS), len(names))
    try:
        with progress("predict", len(names)) as advance, sharing_threads(workers) as pool:
            for one in listing.files:
                for job in run.jobs(one):
                    if one.path not in given and is_label(one.path, job.pixels):
                        listing.passed_over["as masks or traces"].append(Path(job.title))
                    else:
                        run.start(job, pool, workers)
                    advance()
            run.wait_until(0)
        run.finish(listing)
    finally:
        run.save_record()
    return run.outcome


def _new_record(predictor: Predictor, output: Path, options: dict) -> Record:
    model = dict(
        folder=str(predictor.folder.resolve()),
        weights_sha256=digest(predictor.folder / store.WEIGHTS),
        description_sha256=digest(predictor.folder / store.DESCRIPTION),
        partial=predictor.partial,
        always_flips=predictor.model.flips,
    )
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    return Record(version("curvtool"), now, str(output.resolve()), model, options)
