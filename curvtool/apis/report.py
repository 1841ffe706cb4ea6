"""The report of `curvtool predict`: one HTML file, with the images to check first at its top."""

from base64 import b64encode
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

import cv2
import imagecodecs
import jinja2
import numpy as np

from curvtool.apis.distributions import distributions
from curvtool.apis.record import OVERLAYS, Record, Result, result_file
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.geometry import resize
from curvtool.imaging.images import size_text
from curvtool.imaging.pictures import OPACITY, overlay
from curvtool.morphometry.measure import Morphology, Row
from curvtool.utils.files import atomic
from curvtool.utils.spreadsheet import legible

PICTURE_SIDE = 720
#: Only so many images have pictures, or a long film would fill the memory and stall the browser.
MAX_PICTURED = 200
OUTLINE = (60, 160, 255)


@dataclass
class Entry:
    result: Result
    size: str
    confidence: float
    unit: str
    measurements: Row
    #: Data URLs of the image alone, and with its mask.
    pictures: list[str]

    @property
    def rank(self) -> tuple[bool, float, str]:
        """Flagged images come first, and then the least certain."""
        return not self.result.flags, self.confidence, self.result.name

    @property
    def overlay_url(self) -> str:
        return quote(result_file(OVERLAYS, self.result.name), errors="surrogateescape")


class Report:
    def __init__(self) -> None:
        self.entries: list[Entry] = []

    def add(self, entry: Entry) -> None:
        place = bisect(self.entries, entry.rank, key=lambda other: other.rank)
        self.entries.insert(place, entry)
        if len(self.entries) > MAX_PICTURED:
            self.entries[max(place, MAX_PICTURED)].pictures = []

    def write(self, path: Path, record: Record, passed_over: Sequence[str]) -> None:
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters["number"] = _number
        template = (files("curvtool") / "assets" / "report.html").read_text(encoding="utf-8")
        parts = environment.from_string(template).generate(
            entries=self.entries,
            record=record,
            passed_over=passed_over,
            distributions=distributions([entry.measurements for entry in self.entries]),
        )
        with atomic(path) as temporary, temporary.open("w", encoding="utf-8") as file:
            file.writelines(map(legible, parts))


def confidence(probability: np.ndarray, mask: np.ndarray) -> float:
    """The Dice that the mask would score if the probabilities were right; 0 for an empty mask."""
    found = np.count_nonzero(mask)
    return float(2 * probability[mask].sum() / (probability.sum() + found)) if found else 0.0


def thumbnails(
    pixels: np.ndarray, mask: np.ndarray, view: np.ndarray | None, size: PixelSize | None
) -> list[np.ndarray]:
    """The image alone, and with its mask and the outline of its view, in its true proportions."""
    sides = np.multiply(mask.shape, (size.height, size.width) if size else 1)
    longest = min(PICTURE_SIDE, max(mask.shape))
    shape = tuple(max(1, round(side)) for side in sides * longest / sides.max())
    pictures = [resize(overlay(pixels, mask, opacity), shape) for opacity in (0, OPACITY)]
    if view is not None:
        small = cv2.resize(view.astype(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST)
        pictures[1][small > cv2.erode(small, np.ones((3, 3), np.uint8))] = OUTLINE
    return pictures


def describe(
    result: Result,
    mask: np.ndarray,
    view: np.ndarray | None,
    certainty: float,
    pictures: list[np.ndarray],
    size: PixelSize | None,
) -> Entry:
    pixel = size or PixelSize()
    row = Morphology.of(mask, pixel, view).row()
    return Entry(result, size_text(mask), certainty, pixel.unit, row, [*map(_data_url, pictures)])


def _data_url(picture: np.ndarray) -> str:
    data = imagecodecs.jpeg8_encode(picture, level=80)
    return f"data:image/jpeg;base64,{b64encode(data).decode()}"


def _number(value: float | None) -> str:
    if value is None:
        return "\N{EN DASH}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
