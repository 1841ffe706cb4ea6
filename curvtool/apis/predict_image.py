"""One image's share of `curvtool predict`: from its pixels to its files."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from curvtool.apis.record import MASKS, OVERLAYS, PROBABILITIES, VIEWS, Result, result_file
from curvtool.apis.report import Entry, confidence, describe, thumbnails
from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.images import write_image
from curvtool.imaging.pictures import overlay, shrunk
from curvtool.imaging.planes import source_name
from curvtool.inference.predictor import Predictor
from curvtool.utils.files import digest

JPEG_MAX_SIDE = 65_500


@dataclass(frozen=True)
class Settings:
    """The options that apply to each image. The record lists them all."""

    threshold: float
    flips: bool
    probabilities: bool
    report: bool


@dataclass
class Job:
    """`run` completes `result` and the last three fields, and lets go of the pixels."""

    #: The image's name in messages.
    title: str
    result: Result
    pixels: np.ndarray
    size: PixelSize | None
    failure: str = ""
    is_empty: bool = False
    entry: Entry | None = None

    def run(self, predictor: Predictor, settings: Settings, folder: Path) -> None:
        # Each array is freed as early as can be, which bounds the memory for a huge image.
        pixels, size = self.pixels, self.size
        del self.pixels
        try:
            found = predictor.segment(
                pixels, size if size and size.unit != "px" else None, settings.flips
            )
        except InputError as error:
            self.failure = f"{self.title}: {error}".replace(f": {source_name(pixels)}", "", 1)
            return
        mask, view = found.mask, None if found.view.all() else found.view
        if settings.threshold != predictor.threshold:
            mask = found.probability > settings.threshold
        self.is_empty = not mask.any()
        self.result.flags, self.result.notes = list(found.flags), list(found.notes)
        pictures = {MASKS: mask} if view is None else {MASKS: mask, VIEWS: view}
        if settings.probabilities:
            pictures[PROBABILITIES] = cv2.convertScaleAbs(found.probability, alpha=255)
        certainty = confidence(found.probability, mask) if settings.report else 0
        del found
        small = thumbnails(pixels, mask, view, size) if settings.report else []
        pictures[OVERLAYS] = shrunk(overlay(pixels, mask), JPEG_MAX_SIDE)
        del pixels

        for kind in reversed(list(pictures)):
            name = result_file(kind, self.result.name)
            write_image(folder / name, pictures.pop(kind))
            self.result.files[name] = digest(folder / name)
        if settings.report:
            self.entry = describe(self.result, mask, view, certainty, small, size)
