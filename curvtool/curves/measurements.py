"""What the traces say about the curves: all that the fitted generator and renderer know."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from curvtool.curves.shapes import Curves
from curvtool.utils.files import PathLike, read_json, write_json

QUANTILES = np.linspace(0.01, 0.99, 25)
FILE = "measurements.json"


@dataclass(frozen=True)
class Measurements:
    """`radii` are at `QUANTILES`, and `contrasts` are the typical ones at those radii.

    `spread` is the deviation of log contrast about that, and `density` the length of curve
    for each pixel of the field of view. Labels are `label_width` times as wide as the curves,
    as drawn with a `brush` of that radius. The rest is as in `SnappedTrace`.
    """

    bright: bool
    colour: list[float]
    edge: float
    grain: float
    radii: list[float]
    contrasts: list[float]
    spread: float
    density: float
    label_width: float = 1.0
    brush: float = 0.0

    def label(self, curves: Curves) -> np.ndarray:
        """A brush sets the width of thin curves, and adds little to those much wider than it."""
        return curves.with_radii(np.hypot(curves.radii * self.label_width, self.brush)).coverage()

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, asdict(self))

    @staticmethod
    def load(folder: PathLike) -> "Measurements":
        return Measurements(**read_json(Path(folder) / FILE))

    def describe(self, zoom: float = 1.0) -> str:
        """One line for the user, in pixels of the image before it was resized by `zoom`."""
        thin, typical, thick = 2 * np.interp([0.05, 0.5, 0.95], QUANTILES, self.radii) / zoom
        return (
            f"{'bright' if self.bright else 'dark'} curves, {thin:.1f} to {thick:.1f} px wide "
            f"(median {typical:.1f}), contrast {np.median(self.contrasts):.2f}, "
            f"{1000 * self.density * zoom:.0f} px traced in every 1,000; "
            f"masks will be {self.label_width:.2f} times as wide"
            + (f", and at least {2 * self.brush / zoom:.1f} px" if self.brush else "")
        )
