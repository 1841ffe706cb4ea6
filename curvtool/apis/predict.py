"""Masks, overlays and a report for files and folders.

The calling thread reads, and workers take an image each. With a few cores for each image, none
waits for the others after every layer, nor while a file is written.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import torch

from curvtool.apis.report import Entry, confidence, describe, thumbnails, write_report
from curvtool.errors import InputError
from curvtool.imaging.images import write_image
from curvtool.imaging.pairing import is_label, list_images, output_names
from curvtool.imaging.pictures import overlay, shrunk
from curvtool.inference.predictor import Predictor
from curvtool.morphometry.units import PixelSize
from curvtool.utils.console import progress
from curvtool.utils.device import sharing_threads
from curvtool.utils.files import PathLike

REPORT = "report.html"
MAX_WORKERS = 4
# An image above this many pixels, before or after the zoom, is predicted alone, with all the cores.
LARGE = 6_000_000
JPEG_MAX_SIDE = 65_500


@dataclass(frozen=True)
class Outcome:
    #: The masks, in the order of their images.
    written: list[Path] = field(default_factory=list)
    #: One line for each input that could not be read.
    failures: list[str] = field(default_factory=list)
    #: The images in which nothing was found.
    empty: list[Path] = field(default_factory=list)
    #: Masks and traces that lay in an input folder.
    skipped: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class _Job:
    source: Path
    mask: Path
    overlay: Path
    probability: Path

    @classmethod
    def of(cls, source: Path, name: str, output: Path) -> "_Job":
        kinds = dict(masks="png", overlays="jpg", probabilities="png")
        return cls(source, *(output / kind / f"{name}.{suffix}" for kind, suffix in kinds.items()))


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
) -> Outcome:
    """Write `masks/<stem>.png` and `overlays/<stem>.jpg` in `output`. A bad file stops no other.

    Args:
        probabilities: also write `probabilities/<stem>.png`, where 255 is certain foreground.
        flips: average over four mirror images, which takes four times as long.
        threshold: the probability above which a pixel is foreground, in place of the model's.
        report: also write `report.html`, with measurements in the unit of `pixel_size`.
    """
    cut = predictor.threshold if threshold is None else threshold
    if not 0 < cut < 1:
        raise InputError(f"threshold {cut:g}: must be between 0 and 1")
    if pixel_size is not None and not report:
        raise InputError(f"pixel size {pixel_size}: only the report uses it; add --report")
    pixel = PixelSize.parse(pixel_size)
    listed, folder = [Path(path) for path in inputs], Path(output)
    paths, given = list_images(listed), set(listed)
    jobs = [_Job.of(*named, folder) for named in zip(paths, output_names(paths), strict=True)]
    targets = [path for job in jobs for path in (job.mask, job.overlay, job.probability)]
    _check_targets(paths, targets + [folder / REPORT] * report, overwrite)

    outcome = Outcome()
    entries: list[Entry] = []
    empty: set[Path] = set()

    def segment(job: _Job, pixels: np.ndarray) -> Callable[[], None]:
        """Returns the rest of the work, which holds neither the pixels nor the probabilities."""
        probability = predictor.probability(pixels, flips)
        mask = probability > cut
        if not mask.any():
            empty.add(job.source)
        pictures: dict[Path, np.ndarray] = {job.mask: mask}
        if probabilities:
            pictures[job.probability] = cv2.convertScaleAbs(probability, alpha=255)
        certainty = confidence(probability, mask) if report else 0
        del probability
        small = thumbnails(pixels, mask) if report else []
        pictures[job.overlay] = shrunk(overlay(pixels, mask), JPEG_MAX_SIDE)

        def write() -> None:
            job.probability.unlink(missing_ok=True)  # `evaluate` would score an earlier run's.
            while pictures:
                write_image(*pictures.popitem())
            if report:
                entries.append(describe(job.mask.stem, mask, certainty, small, pixel))

        return write

    workers = min(math.gcd(torch.get_num_threads(), MAX_WORKERS), len(jobs))
    running: deque[Future[None]] = deque()

    def wait_until(count: int) -> None:
        while len(running) > count:
            running.popleft().result()

    def start(job: _Job) -> None:
        try:
            pixels = predictor.model.read(job.source)
        except InputError as error:
            outcome.failures.append(str(error))
            return
        if job.source not in given and is_label(job.source, pixels):
            outcome.skipped.append(job.source)
            return
        outcome.written.append(job.mask)
        if pixels[..., 0].size * max(predictor.model.zoom, 1) ** 2 > LARGE:
            wait_until(0)
            write = segment(job, pixels)
            del pixels
            write()
        else:
            running.append(pool.submit(lambda image: segment(job, image)(), pixels))
            wait_until(workers + 1)

    with (
        progress("predict", len(jobs)) as advance,
        sharing_threads(workers) as pool,
    ):
        for job in jobs:
            start(job)
            advance()
        wait_until(0)

    outcome.empty.extend(path for path in paths if path in empty)
    if entries:
        settings = f"threshold {cut:g}" + ", averaged over flips" * (flips or predictor.model.flips)
        write_report(folder / REPORT, entries, f"{predictor.folder}, {settings}", outcome.failures)
    return outcome


def _check_targets(inputs: Sequence[Path], targets: Sequence[Path], overwrite: bool) -> None:
    given = {path.resolve() for path in inputs}
    for folder in {parent for target in targets for parent in target.parents}:
        if folder.is_file():
            raise InputError(f"{folder}: is a file, where the results need a folder")
    for target in targets:
        if target.resolve() in given:
            raise InputError(f"{target}: is one of the inputs; choose another output folder")
        if target.exists() and not overwrite:
            raise InputError(
                f"{target}: already exists; choose another folder, or pass --overwrite"
            )
