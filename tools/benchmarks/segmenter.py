"""A config's whole training stage on DRIVE, beside the paper's U-Net in a plain float32 loop."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from bench import Bench, operations
from mmengine.hooks import Hook
from plain_steps import dice_cross_entropy, update
from timing import Row, Timer, duration, faster
from torch.nn import functional as F

from curvtool.apis.fit import CONFIG as FIT_CONFIG
from curvtool.apis.train import make_plan
from curvtool.imaging.levels import to_float
from curvtool.networks.unet import UNet
from curvtool.pipeline.config import load_config
from curvtool.pipeline.execute import execute
from curvtool.pipeline.stage import Job
from curvtool.utils.device import default_device

SIDE = 576
# After the first steps, kernels have been chosen, or compiled.
STEPS, WARM_UP = 150, 20


class Stopwatch(Hook):
    """Steps end to end, and their part before the preprocessor starts: loading and augmenting."""

    priority = "LOWEST"  # A step ends after its logging.

    def __init__(self, timer: Timer) -> None:
        self.timer = timer
        self.ends: list[float] = []
        self.ready: list[float] = []

    def before_train(self, runner: Any) -> None:
        runner.bare_model.preprocessor.register_forward_pre_hook(
            lambda *_: self.ready.append(self.timer.now())
        )

    def after_train_iter(self, runner: Any, **_: Any) -> None:  # type: ignore[override]
        self.ends.append(self.timer.now())


def _plain_seconds(bench: Bench) -> float:
    """For a million pixels of whole images."""
    device = default_device()
    count = 12 if device.type == "cuda" else 2
    image, label = (
        F.pad(planes[..., :SIDE, :], (0, SIDE - planes.shape[-1]))
        for planes in (
            torch.from_numpy(to_float(bench.image)).permute(2, 0, 1).contiguous(),
            torch.from_numpy(bench.masks[0]).long(),
        )
    )
    network = UNet(3).to(device)
    optimizer = torch.optim.SGD(network.parameters(), 1e-2, momentum=0.9, weight_decay=1e-4)

    def step() -> float:
        images, labels = (torch.stack([one] * count).to(device) for one in (image, label))
        return update(optimizer, dice_cross_entropy(network(images), labels))

    return bench.timer.medians(step)[0] * 1e6 / (count * SIDE**2)


def training(bench: Bench, config: str, compile: bool) -> Iterator[Row]:
    return _timed(bench, f"`{config}`", config, {"segmenter.compile": compile})


def fit_network(bench: Bench) -> Iterator[Row]:
    widths = load_config(FIT_CONFIG)["model"]["network"]["widths"]
    return _timed(bench, "`fit`'s network", "drive/yolo_fast", {"model.network.widths": widths})


def _timed(bench: Bench, subject: str, config: str, options: dict[str, Any]) -> Iterator[Row]:
    overrides = options | {"train_cfg.max_iters": STEPS}
    for name, entry in load_config(config).items():
        if isinstance(entry, dict) and isinstance(entry.get("train_cfg"), dict):
            overrides[f"{name}.train_cfg.max_iters"] = WARM_UP  # The stages before are not timed.
    plan = make_plan(config, overrides)
    stage: Any = plan.steps["segmenter"].stage
    names = list(plan.steps)
    plan.steps = {name: plan.steps[name] for name in names[: names.index("segmenter")]}
    folder, watch = bench.new_folder(), Stopwatch(bench.timer)
    execute(plan, folder)
    model = stage.train(Job("timed", folder, 0, folder), [watch])

    step = float(np.mean(np.diff(watch.ends[WARM_UP:])))
    preparing = np.mean(np.subtract(watch.ready[WARM_UP + 1 :], watch.ends[WARM_UP:-1]))
    count, side = stage.loader["batch_size"], stage.loader["dataset"]["size"]
    work, ours = f"Train {subject} on a million pixels", step * 1e6 / (count * side**2)
    yield faster(work, ours, "the paper's U-Net, plain float32 loop", _plain_seconds(bench))
    whole, share = f"the step: {duration(step)}", f"{preparing / step:.1%}"
    yield Row("Load and augment its batch", duration(preparing), whole, share)
    if not stage.compile:
        images = torch.rand(count, model.channels, side, side, device=default_device())
        counted = operations(lambda: model.train()(images).sum().backward())
        bench.arithmetic[f"A step of {subject}, {count} x {side} px"] = counted, step
