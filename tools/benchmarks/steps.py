"""A training step of the papers' networks at full width, beside the same in a plain loop."""

from collections.abc import Iterator

import numpy as np
import plain_steps
import torch
from bench import Bench, operations
from timing import Row, faster

from curvtool.datasets.holes import RandomHoles
from curvtool.engine.loop import stack_patches
from curvtool.engine.optim import build_optimizers
from curvtool.imaging.geometry import random_window
from curvtool.imaging.levels import to_float
from curvtool.pipeline.config import load_config
from curvtool.registry import MODELS
from curvtool.utils.device import default_device
from curvtool.utils.heap import keeping_memory

# For each: its config and stage, what makes its model stand alone, and the plain step.
SUBJECTS = {
    "the inpainter": (
        ("drive/yolo_coarse", "inpainter"),
        dict(perceptual=dict(pretrained=False)),
        plain_steps.inpainter,
    ),
    "the synthesizer": (
        ("drive/yolo_coarse", "translator"),
        dict(channels=3),
        plain_steps.synthesizer,
    ),
    "IterNet": (
        ("drive/odos_iternet", None),
        dict(channels=3, zoom=1, preprocessor=None),
        plain_steps.iternet,
    ),
}


def small(bench: Bench) -> Iterator[Row]:
    """Crops of 64 px are what a small `scale` makes of each config's."""
    yield _compare(bench, "the inpainter", 8, 64)
    yield _compare(bench, "the synthesizer", 1, 64)
    yield _compare(bench, "IterNet", 16, 64)


def large(bench: Bench) -> Iterator[Row]:
    yield _compare(bench, "the inpainter", 1, 256)
    yield _compare(bench, "the synthesizer", 1, 128)
    yield _compare(bench, "IterNet", 4, 128)


def _patch(bench: Bench, side: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    here, there = (random_window(bench.image.shape, side, rng) for _ in range(2))
    label, hole = bench.masks[0][here], RandomHoles().draw((side, side), rng)
    planes = dict(label=label, hole=hole, weight=np.ones_like(hole))
    patch = dict(image=to_float(bench.image[here]), real=to_float(bench.image[there]))
    return patch | {name: plane[..., None].astype(np.float32) for name, plane in planes.items()}


def _compare(bench: Bench, name: str, count: int, side: int) -> Row:
    (config, stage), alone, make_plain = SUBJECTS[name]
    settings = load_config(config)[stage] if stage else load_config(config)
    device, rng = default_device(), np.random.default_rng(0)
    model = MODELS.build(settings["model"] | alone).to(device).to(memory_format=torch.channels_last)
    model.init_weights()
    optimizers, plain = build_optimizers(model, settings["optim_wrapper"]), make_plain(device)
    batch = stack_patches([_patch(bench, side, rng) for _ in range(count)])

    def step() -> float:
        return model.train_step(dict(batch), optimizers)["loss"].item()

    def plain_step() -> float:
        return plain({key: value.contiguous().to(device) for key, value in batch.items()})

    work = f"A step of {name}, {count} x {side} px"
    counted = operations(step)
    with keeping_memory():  # As in our training. It holds for the process, so both sides gain.
        ours, theirs = bench.timer.medians(step, plain_step, warm_up=3)
    bench.arithmetic[work] = counted, ours
    return faster(work, ours, "a plain float32 loop", theirs, 2)
