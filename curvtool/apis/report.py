"""The report of `curvtool predict`: one HTML file, with the least certain images first."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import imagecodecs
import jinja2
import numpy as np

from curvtool.imaging.images import size_text
from curvtool.imaging.pictures import OPACITY, overlay, shrunk
from curvtool.morphometry.measure import Morphology, Row
from curvtool.morphometry.units import PixelSize
from curvtool.utils.files import atomic

PICTURE_SIDE = 720


@dataclass(frozen=True)
class Entry:
    name: str
    size: str
    confidence: float
    measurements: Row
    #: Data URLs of the image alone, and with its mask.
    plain: str
    overlay: str


def confidence(probability: np.ndarray, mask: np.ndarray) -> float:
    """The Dice that the mask would score if the probabilities were right; 0 for an empty mask."""
    found = np.count_nonzero(mask)
    return float(2 * probability[mask].sum() / (probability.sum() + found)) if found else 0.0


def thumbnails(pixels: np.ndarray, mask: np.ndarray) -> list[np.ndarray]:
    """The image alone, and with its mask."""
    return [shrunk(overlay(pixels, mask, opacity), PICTURE_SIDE) for opacity in (0, OPACITY)]


def describe(
    name: str, mask: np.ndarray, certainty: float, pictures: list[np.ndarray], pixel: PixelSize
) -> Entry:
    row = Morphology.of(mask).row(pixel)
    return Entry(name, size_text(mask), certainty, row, *map(_data_url, pictures))


def write_report(path: Path, entries: Sequence[Entry], model: str, failures: Sequence[str]) -> None:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["number"] = _number
    template = (files("curvtool") / "assets" / "report.html").read_text(encoding="utf-8")
    ordered = sorted(entries, key=lambda entry: (entry.confidence, entry.name))
    page = environment.from_string(template).stream(entries=ordered, model=model, failures=failures)
    with atomic(path) as temporary:
        page.dump(str(temporary), encoding="utf-8", errors="replace")


def _data_url(picture: np.ndarray) -> str:
    data = imagecodecs.jpeg8_encode(picture, level=80)
    return f"data:image/jpeg;base64,{b64encode(data).decode()}"


def _number(value: float | None) -> str:
    if value is None:
        return "\N{EN DASH}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
