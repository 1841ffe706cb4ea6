"""Whole commands, from their start to their end."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from bench import Bench, command, files, peak_memory, python
from timing import Row, compare, duration

from curvtool.imaging.images import read_mask, write_image
from curvtool.skeletons.simulate import noisy_skeleton

TRACED = "25"


def fit(bench: Bench) -> Iterator[Row]:
    [image] = files("DRIVE/training/images", f"{TRACED}_training.tif")
    [mask] = files("DRIVE/training/1st_manual", f"{TRACED}_manual1.gif")
    folder = bench.new_folder()
    write_image(folder / "trace.png", noisy_skeleton(read_mask(mask), np.random.default_rng(0)))
    arguments = image, folder / "trace.png", "--unlabeled", image.parent, "-o", folder / "model"
    work = partial(command, "fit", *arguments, "--overwrite")
    first, again = bench.timer.once(work), bench.timer.once(work)
    name = "`curvtool fit`, one trace and 20 DRIVE images"
    yield Row(name, duration(first), f"again, from the cache: {duration(again)}")


def startup(bench: Bench) -> Iterator[Row]:
    image, out = files("DRIVE/test/images")[0], bench.new_folder()
    ours, torch = bench.timer.medians(
        partial(command, "predict", bench.model, image, "-o", out, "--overwrite"),
        partial(python, "-c", "import torch"),
    )
    yield compare("`curvtool predict`, one DRIVE image", ours, "`import torch`", torch)


def huge(bench: Bench) -> Iterator[Row]:
    """Time and peak memory on a mosaic of 8000 x 8000 RGB pixels, beside those on one image."""

    def cost(pixels: np.ndarray) -> str:
        folder = bench.new_folder()
        write_image(folder / "image.png", pixels)
        start = bench.timer.now()
        peak = peak_memory("predict", bench.model, folder / "image.png", "-o", folder / "out")
        return f"{duration(bench.timer.now() - start)}, {peak / 1e9:.2f} GB"

    mosaic = np.tile(bench.image, (14, 15, 1))[:8000, :8000]
    name = "`curvtool predict`, 8000x8000 pixels"
    yield Row(name, cost(mosaic), f"one DRIVE image: {cost(bench.image)}")
