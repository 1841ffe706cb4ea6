"""TIFF and BigTIFF: plain, and with the axes that ImageJ and OME describe."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tifffile

from curvtool.imaging.readers.series import Index, Series, oriented


@contextmanager
def open_series(path: Path) -> Iterator[list[Series]]:
    with path.open("rb") as file, tifffile.TiffFile(file) as tiff:
        pages = [page for other in tiff.pages if not (page := other.aspage()).is_reduced]
        first = pages[0]

        def read(index: Index) -> np.ndarray:
            page = pages[index["p"]]
            pixels = page.asarray()
            if page.colormap is not None:
                return page.colormap.T[pixels.astype(np.uint16)]
            return np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels

        series = Series((first.imagelength, first.imagewidth), read, {"p": len(pages)})
        yield [oriented(series, first.tags.valueof("Orientation"))]
