"""The physical size of a pixel, as a user types it and as a file states it."""

import math
import re
from dataclasses import dataclass

from curvtool.errors import InputError

_METRES = {"nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0}
UNITS = tuple(_METRES)
_SPELLINGS = {
    **dict.fromkeys(("\N{MICRO SIGN}m", "\N{GREEK SMALL LETTER MU}m", "micron", "microns"), "um"),
    "\\u00b5m": "um",  # ImageJ writes the escape itself.
    **{
        prefix + word: unit
        for prefix, unit in zip(("nano", "micro", "milli", "centi", ""), UNITS, strict=True)
        for word in ("meter", "meters", "metre", "metres")
    },
}
# Units that only files use, as a multiple of one of ours.
_FOREIGN = {
    **dict.fromkeys(("inch", "inches", "in"), (25.4, "mm")),
    **dict.fromkeys(
        ("\N{LATIN SMALL LETTER A WITH RING ABOVE}", "\\u00c5", "angstrom"), (0.1, "nm")
    ),
    "pm": (1e-3, "nm"),
    "km": (1e3, "m"),
}
_DEFAULT_DPI = (1, 72, 75, 96, 100, 120, 144, 150, 180, 200, 240, 300, 350, 400, 600, 1200, 2400)
_FINEST_PRINT_DPI = 1200
_NUMBER = r"(\d*\.?\d+(?:[eE][-+]?\d{1,2})?)"


@dataclass(frozen=True)
class PixelSize:
    """One pixel's width (along x) and height (along y). The default means "not calibrated"."""

    width: float = 1
    height: float = 1
    unit: str = "px"

    @classmethod
    def parse(cls, text: str | None) -> "PixelSize":
        """Read `6um`, `0.25 mm` or, for oblong pixels, `2x6um`. None and `1px` mean pixels."""
        if text is None:
            return cls()
        pattern = rf"{_NUMBER}(?:\s*[xX\N{{MULTIPLICATION SIGN}}]\s*{_NUMBER})?\s*([^\W\d]*)"
        match = re.fullmatch(pattern, str(text).strip())
        sides = (float(match[1]), float(match[2] or match[1])) if match else (0, 0)
        if not match or not all(0 < side < math.inf for side in sides):
            raise InputError(
                f"pixel size {text}: give a positive number and unit, such as 6.5um or 2x6um"
            )
        unit = _SPELLINGS.get(match[3], match[3])
        if unit not in UNITS and not (unit == "px" and 1 in sides):
            raise InputError(
                f"pixel size {text}: needs one of the units {', '.join(UNITS)}, as in {match[1]}um"
            )
        return cls(sides[0], sides[1], unit)

    def to(self, unit: str) -> "PixelSize":
        """The same size in another of `UNITS`."""
        if unit == self.unit:
            return self
        if unit not in UNITS or self.unit not in UNITS:
            raise InputError(f"pixel size {self}: cannot be given in {unit}")
        factor = _METRES[self.unit] / _METRES[unit]
        return PixelSize(_round(self.width * factor, 12), _round(self.height * factor, 12), unit)

    def __str__(self) -> str:
        sides = dict.fromkeys(repr(float(s)).removesuffix(".0") for s in (self.width, self.height))
        return "x".join(sides) + self.unit


def stated_size(width: float | None, height: float | None, unit: str) -> PixelSize | None:
    """The size that a file's metadata give, or None if they give no length above zero."""
    name = unit.strip().lower()
    factor, unit = _FOREIGN.get(name, (1, _SPELLINGS.get(name, name)))
    sides = [float(side or 0) * factor for side in (width, height or width)]
    if unit not in UNITS or not all(0 < side < math.inf for side in sides):
        return None
    # Files hold fractions and 32-bit floats, in which 6 becomes 5.9999999.
    return PixelSize(_round(sides[0], 6), _round(sides[1], 6), unit)


def is_print_default(size: PixelSize, tolerance: float = 1e-3) -> bool:
    """Whether the size is that of a usual screen or printer, which programs write unasked."""
    size = size.to("mm")
    return all(
        any(math.isclose(25.4 / side, dpi, rel_tol=tolerance) for dpi in _DEFAULT_DPI)
        for side in (size.width, size.height)
    )


def resolution_size(x: float, y: float, unit: str) -> PixelSize | None:
    """The calibration, if it is one, in a bare resolution tag of pixels per "inch" or "cm".

    Cameras and editors fill this tag with any figure that a printer could use, nearly always per
    inch. So a figure per inch counts only if it is finer than print.
    """
    size = stated_size(1 / x, 1 / y, unit) if x > 0 and y > 0 else None
    # JPEG holds whole numbers, so 72 per inch becomes 28 per cm. Some write 1 per mm, or 72 per cm.
    if size is None or is_print_default(size, 0.025 if max(x, y) < 40 else 0.003):
        return None
    if max(x, y) <= (_FINEST_PRINT_DPI if unit == "inch" else 10) or x == y in (72, 96, 300):
        return None
    return size.to("um" if size.to("um").width < 100 else "mm")


def _round(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
