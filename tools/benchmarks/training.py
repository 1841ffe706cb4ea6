"""A config's whole training stage on DRIVE, beside the paper's U-Net in a plain float32 loop."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from bench import Bench
from mmengine.hooks import Hook
from timing import Row, Timer, compare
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
    """Notes when each step ends, so that loading, augmenting and logging count too."""

    priority = "LOWEST"  # A step ends after its logging.

    def __init__(self, timer: Timer) -> None:
        self.timer = timer
        self.ends: list[float] = []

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
            torch.from_numpy(bench.mask).long(),
        )
    )
    network = UNet(3).to(device)
    optimizer = torch.optim.SGD(network.parameters(), 1e-2, momentum=0.9, weight_decay=1e-4)

    def step() -> float:
        images, labels = (torch.stack([one] * count).to(device) for one in (image, label))
        logits = network(images)
        curves = logits.softmax(1)[:, 1]
        dice = 2 * (curves * labels).sum() / (curves + labels).sum()
        loss = F.cross_entropy(logits, labels) + 1 - dice
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return bench.timer.medians(step)[0] * 1e6 / (count * SIDE**2)


def million_pixels(bench: Bench, config: str | None, compile: bool) -> Iterator[Row]:
    subject = f"`{config}`" if config else "`fit`'s network"
    overrides: dict[str, Any] = {"segmenter.compile": compile, "train_cfg.max_iters": STEPS}
    if config is None:
        config = "drive/yolo_fast"
        overrides["model.network.widths"] = load_config(FIT_CONFIG)["model"]["network"]["widths"]
    for name, entry in load_config(config).items():
        if isinstance(entry, dict) and isinstance(entry.get("train_cfg"), dict):
            overrides[f"{name}.train_cfg.max_iters"] = WARM_UP  # The stages before are not timed.
    plan = make_plan(config, overrides)
    stage: Any = plan.steps["segmenter"].stage
    names = list(plan.steps)
    plan.steps = {name: plan.steps[name] for name in names[: names.index("segmenter")]}
    folder, watch = bench.new_folder(), Stopwatch(bench.timer)
    execute(plan, folder)
    stage.train(Job("timed", folder, 0, folder), [watch])

    step = float(np.mean(np.diff(watch.ends[WARM_UP:])))
    count, side = stage.loader["batch_size"], stage.loader["dataset"]["size"]
    work, ours = f"Train {subject} on a million pixels", step * 1e6 / (count * side**2)
    yield compare(work, ours, "the paper's U-Net, plain float32 loop", _plain_seconds(bench))
