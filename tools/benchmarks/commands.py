"""Whole commands, from their start to their end."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from bench import Bench, command, files, peak_memory, python
from timing import Row, compare, duration

import curvtool
from curvtool.imaging.images import read_mask, write_image
from curvtool.skeletons.simulate import noisy_skeleton, random_strokes

TRACED = "25"


def _fit_inputs(bench: Bench) -> tuple[Path, Path]:
    """The traced image, and a folder with its `whole.png` trace, `12.png` strokes and `15.png`."""
    [image] = files("DRIVE/training/images", f"{TRACED}_training.tif")
    [mask] = files("DRIVE/training/1st_manual", f"{TRACED}_manual1.gif")
    folder, rng = bench.new_folder(), np.random.default_rng(0)
    trace = noisy_skeleton(read_mask(mask), rng)
    first, more = random_strokes(trace, 12, rng), random_strokes(trace, 3, rng)
    for name, lines in {"whole": trace, "12": first, "15": first | more}.items():
        write_image(folder / f"{name}.png", lines)
    return image, folder


def fit(bench: Bench, release: str | None) -> Iterator[Row]:
    """`release` is the `curvtool` command of an earlier version, which needs the whole trace."""
    image, folder = _fit_inputs(bench)
    common, model = ("--unlabeled", image.parent, "--overwrite", "-o"), folder / "model"
    first = bench.timer.once(partial(command, "fit", image, folder / "12.png", *common, model))
    refit = partial(command, "fit", image, folder / "15.png", *common, model, "--start-from", model)
    times = {"`curvtool fit`, with 20 DRIVE images": first, "A refit": bench.timer.once(refit)}
    if release:
        old = [release, "fit", *map(str, (image, folder / "whole.png", *common, folder / "old"))]
        before = bench.timer.once(partial(subprocess.run, old, check=True, capture_output=True))
        yield from (
            compare(name, ours, "the earlier `fit`", before) for name, ours in times.items()
        )
    else:
        yield from (Row(name, duration(ours), "") for name, ours in times.items())
    [at_once] = bench.timer.medians(partial(curvtool.first_mask, image, folder / "12.png"))
    yield Row("A first mask from strokes", duration(at_once), "")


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
