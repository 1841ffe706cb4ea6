"""Time and memory on ten times the pixels, images and attractors."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from bench import Bench, files, peak_memory, tenfold
from growth import canvas
from timing import Row, duration, longer

import curvtool
from curvtool.apis.evaluate import evaluate
from curvtool.apis.morphometry import measure
from curvtool.apis.predict import predict_files
from curvtool.curves.growth import grow
from curvtool.evaluation.scores import score
from curvtool.imaging.images import write_image
from curvtool.morphometry.measure import measure_mask

LIMIT = 12
# Memory counts as flat if it grows by less than this.
FLAT = 0.05


def pixels(bench: Bench) -> Iterator[Row]:
    works: dict[str, tuple[Callable[..., object], list]] = {
        "Predict": (bench.predictor.predict, [bench.image]),
        "Evaluate": (score, bench.masks),
        "Measure": (measure_mask, bench.masks[:1]),
        "ODoS of": (curvtool.odos, [bench.image]),
    }
    for name, (work, arrays) in works.items():
        many, one = bench.timer.medians(
            partial(work, *map(tenfold, arrays)), partial(work, *arrays)
        )
        yield longer(f"{name} a mosaic of ten DRIVE images", many, "one", one, LIMIT)
    many, one = bench.timer.medians(partial(grow, *canvas(269)), partial(grow, *canvas(85)))
    yield longer(f"Grow from {269**2:,} attractors", many, f"{85**2:,}", one, LIMIT)


def images(bench: Bench) -> Iterator[Row]:
    photographs, first, second = (
        files(f"DRIVE/test/{name}") for name in ("images", "1st_manual", "2nd_manual")
    )
    out = bench.new_folder()
    yield from _ten_times(
        bench,
        "Predict",
        [photographs[:10]],
        lambda folder: predict_files(bench.predictor, [folder], out, overwrite=True),
        lambda folder: ["predict", bench.model, folder, "-o", out, "--overwrite"],
    )
    yield from _ten_times(
        bench, "Evaluate", [second[:10], first[:10]], evaluate, lambda *two: ["evaluate", *two]
    )
    yield from _ten_times(
        bench,
        "Measure",
        [first[:5]],
        lambda folder: measure([folder]),
        lambda folder: ["measure", folder, "-o", out / "table.csv", "--overwrite"],
    )


def _ten_times(
    bench: Bench, name: str, sides: list[list[Path]], work: Any, arguments: Any
) -> Iterator[Row]:
    """The time is that of `work` in Python, which has started; the memory is the command's."""
    count = len(sides[0])
    few, many = ([bench.folder_of(side, n) for side in sides] for n in (count, 10 * count))
    [short] = bench.timer.medians(partial(work, *few))
    title = f"{name} {10 * count} DRIVE files"
    yield longer(title, bench.timer.once(partial(work, *many)), str(count), short, LIMIT)
    low, high = (peak_memory(*arguments(*folders)) / 1e6 for folders in (few, many))
    growth = high / low - 1
    cells = f"{high:,.0f} MB", f"{count}: {low:,.0f} MB", f"{growth:+.1%}"
    yield Row(f"{title}: peak memory", *cells, f"under +{FLAT:.0%}", growth < FLAT)


def huge(bench: Bench) -> Iterator[Row]:
    """Peak memory on a mosaic of 8000 x 8000 RGB pixels, beside that on one image."""
    folder = bench.new_folder()
    mosaic = np.tile(bench.image, (14, 15, 1))[:8000, :8000]
    write_image(folder / "one.png", bench.image)
    write_image(folder / "8.png", mosaic)
    tifffile.imwrite(folder / "16.tif", mosaic * np.uint16(257), photometric="rgb")
    del mosaic

    def peak(name: str, *options: str) -> float:
        target = bench.new_folder()
        return peak_memory("predict", bench.model, folder / name, "-o", target, *options) / 1e9

    beside = f"one DRIVE image: {peak('one.png'):.2f} GB"
    for kind, name, *options in (
        ("8-bit PNG", "8.png", "--probabilities"),
        ("16-bit TIFF", "16.tif", "--probabilities"),
        ("16-bit TIFF", "16.tif", "--probabilities", "--report"),
    ):
        start = bench.timer.now()
        most = peak(name, *options)
        taken = f"in {duration(bench.timer.now() - start)}"
        work = f"`predict {' '.join(options)}`, 8000x8000 {kind}"
        yield Row(work, f"{most:.2f} GB", beside, taken, "under 2 GB", most < 2)
