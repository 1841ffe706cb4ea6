"""Whole commands, start-up included, and the same job through each interface."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from bench import Bench, command, files, python, tenfold
from timing import Row, Work, longer

import curvtool
from curvtool.apis.evaluate import evaluate
from curvtool.apis.predict import predict_files
from curvtool.imaging.images import write_image
from curvtool.skeletons.simulate import noisy_skeleton

# Of `fit`'s schedule. What is left is mostly the work around training.
SCALE = 0.02


def startup(bench: Bench) -> Iterator[Row]:
    first, second = (files(f"DRIVE/test/{name}_manual")[0] for name in ("1st", "2nd"))
    table = bench.new_folder() / "table.csv"
    commands = {
        "`curvtool --help`": ["--help"],
        "`curvtool evaluate`, one mask, start to end": ["evaluate", second, first],
        "`curvtool measure`, one mask, start to end": [
            "measure",
            first,
            "-o",
            table,
            "--overwrite",
        ],
    }
    works = [partial(command, *arguments) for arguments in commands.values()]
    *ours, torch = bench.timer.medians(*works, partial(python, "-c", "import torch"), warm_up=0)
    for name, seconds in zip(commands, ours, strict=True):
        yield longer(name, seconds, "`import torch`", torch, 1)


def interfaces(bench: Bench) -> Iterator[Row]:
    images, truth = (files(f"DRIVE/test/{name}") for name in ("images", "1st_manual"))
    model, out, once = bench.model, bench.new_folder(), bench.timer.once
    in_python = partial(predict_files, bench.predictor, images, out, overwrite=True)
    from_shell = partial(command, "predict", model, "-o", out, "--overwrite")
    one, torch = bench.timer.medians(
        partial(from_shell, images[0]), partial(python, "-c", "import torch"), warm_up=0
    )
    yield longer("`curvtool predict`, one image", one, "`import torch`", torch)
    [plain] = bench.timer.medians(in_python)
    whole = once(partial(from_shell, *images))
    yield longer("`curvtool predict`, 20 images", whole, "in a running Python", plain)
    for option in ("flips", "report", "probabilities"):
        seconds = once(partial(in_python, **{option: True}))
        yield longer(f"`predict_files({option}=True)`, 20 images", seconds, "without", plain)

    apart = plain + once(partial(evaluate, out, truth[0].parent))
    config, base = "drive/unet_supervised", "`predict_files` and `evaluate`"
    seconds = once(partial(curvtool.test, config, model, bench.new_folder()))
    yield longer("`curvtool.test`, DRIVE", seconds, base, apart)
    seconds = once(partial(command, "test", config, model, "--work-dir", bench.new_folder()))
    yield longer("`curvtool test`, DRIVE", seconds, base, apart)
    seconds = once(partial(command, "train", "drive/yolo_coarse", "--dry-run"))
    yield longer("`curvtool train --dry-run`", seconds, "`import torch`", torch)


def fit(bench: Bench) -> Iterator[Row]:
    trace = noisy_skeleton(bench.masks[0], np.random.default_rng(0))
    others, folder = files("DRIVE/training/images"), bench.new_folder()
    write_image(folder / "image.png", bench.image)
    write_image(folder / "trace.png", trace)

    def uncached(work: Work) -> float:
        os.environ["CURVTOOL_CACHE"] = str(bench.new_folder())
        return bench.timer.once(work)

    def in_python(image: np.ndarray, skeleton: np.ndarray, unlabelled: list[Path]) -> float:
        return uncached(
            lambda: curvtool.fit(image, skeleton, unlabelled, overrides=dict(scale=SCALE))
        )

    usual = in_python(bench.image, trace, others[:2])
    base = f"`curvtool.fit`, one trace and 2 images, `scale={SCALE}`"
    arguments = [folder / "image.png", folder / "trace.png", "--overwrite", "-o", folder / "model"]
    arguments += ["--unlabeled", bench.folder_of(others, 2), "--cfg-options", f"scale={SCALE}"]
    from_shell = partial(command, "fit", *arguments)
    yield longer("`curvtool fit`", uncached(from_shell), base, usual)
    yield longer(
        "`curvtool fit` again, from the cache", bench.timer.once(from_shell), "that", usual
    )
    seconds = in_python(bench.image, trace, others)
    yield longer("`curvtool.fit`, 20 images", seconds, "that", usual, 12)
    seconds = in_python(tenfold(bench.image), tenfold(trace), others[:2])
    yield longer("`curvtool.fit`, a traced mosaic of ten", seconds, "that", usual, 12)
