"""Which pixel size counts for an image, when the user and its files may each state one."""

import math
from dataclasses import dataclass

from curvtool.imaging.calibration import PixelSize

OPTION, IMAGE_FILE, MASK_FILE = "pixel-size option", "image file", "mask file"
# Sizes that differ by less are one size, rounded.
_TOLERANCE = 0.005


@dataclass(frozen=True)
class Calibration:
    #: None if the image is measured in pixels.
    size: PixelSize | None = None
    #: Who states the size, and who disagrees.
    origin: str = ""
    #: The same as a sentence, if anyone disagrees.
    conflict: str = ""

    @property
    def text(self) -> str:
        return str(self.size) if self.size else ""


def calibrate(*claims: tuple[str, PixelSize | None]) -> Calibration:
    """The first size that is stated. Each claim is its origin and its size."""
    stated = [(origin, size) for origin, size in claims if size]
    if not stated:
        return Calibration()
    (origin, size), *others = stated
    rivals = ", ".join(f"{other} in the {by}" for by, other in others if not _agree(size, other))
    if not rivals:
        return Calibration(size, origin)
    conflict = f"the pixel size is taken as {size} ({origin}), against {rivals}"
    return Calibration(size, f"{origin}, against {rivals}", conflict)


def _agree(one: PixelSize, other: PixelSize) -> bool:
    if "px" in (one.unit, other.unit):
        return one == other
    other = other.to(one.unit)
    sides = (one.width, other.width), (one.height, other.height)
    return all(math.isclose(*pair, rel_tol=_TOLERANCE) for pair in sides)
