"""A baseline is a way to train an ordinary `Segmentor`, which is all that a run leaves."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.model import BaseModel
from torch import Tensor

from curvtool.engine.checkpoints import load_start
from curvtool.errors import InputError
from curvtool.models.segmentor import Segmentor
from curvtool.networks.unet import UNet
from curvtool.pipeline.stage import Job
from curvtool.pipeline.stages.training import Train
from curvtool.registry import MODELS, STAGES

Losses = dict[str, Tensor]


def check_share(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"{name}={value}: must be from 0 to 1")
    return value


def unet_of(segmentor: Segmentor) -> UNet:
    """For the methods that reach inside the network."""
    if not isinstance(segmentor.network, UNet):
        name = type(segmentor.network).__name__
        raise InputError(f"model.network: this baseline needs a UNet, not {name}")
    return segmentor.network


class Baseline(BaseModel, ABC):
    """Holds the `segmentor`, and whatever else its method needs while training.

    All state is in parameters and buffers, so that a run resumes exactly. Every parameter joins
    each step's loss, if only with a weight of 0, as several ranks require.
    """

    def __init__(self, segmentor: dict) -> None:
        built: Segmentor = MODELS.build(segmentor)
        super().__init__(built.data_preprocessor)
        self.segmentor = built
        #: The share of the run that is done. Phases are stated in it, and so scale with the run.
        self.progress = 0.0

    def init_weights(self) -> None:
        for module in self.modules():
            if isinstance(module, Segmentor):
                module.init_weights()

    def begin_step(self, step: int, steps: int) -> None:
        """Called on every rank, without gradients, before each step. `step` counts from 0."""
        self.progress = step / steps

    def ramp(self, start: float = 0.0, end: float = 1.0) -> float:
        """Laine and Aila's exp(-5 (1 - t)^2), from about 0 to 1 between two shares of the run."""
        if self.progress >= end:
            return 1.0
        if self.progress <= start:
            return math.exp(-5)
        return math.exp(-5 * ((end - self.progress) / (end - start)) ** 2)

    def supervised(self, logits: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        """The segmentor's own loss."""
        return torch.stack([loss(logits, label, weight) for loss in self.segmentor.losses]).sum()

    @abstractmethod
    def losses(self, image: Tensor, label: Tensor, weight: Tensor, source: Tensor) -> Losses:
        """`image` is batch x C x H x W, `label` and `weight` have one channel, `source` is batch.

        With scribbles, `weight` is 0 off them, and `label` means nothing there.
        """

    def forward(  # type: ignore[override]
        self,
        image: Tensor,
        label: Tensor,
        weight: Tensor,
        source: Tensor | None = None,
        mode: str = "loss",
        **other_entries: Tensor,
    ) -> Losses:
        if mode != "loss":
            raise ValueError(f"mode={mode!r}: a baseline gives only losses; its segmentor predicts")
        source = image.new_zeros(len(image)) if source is None else source
        return self.losses(image, label, weight, source)

    def val_step(self, data: Any) -> list[dict[str, Any]]:
        return self.segmentor.val_step(data)


class _BaselineHook(Hook):
    def __init__(self, init_from: str | None) -> None:
        self.init_from = init_from

    def before_train(self, runner: Any) -> None:
        segmentor = runner.bare_model.segmentor
        if self.init_from and runner.iter == 0:
            load_start(segmentor, self.init_from)
        # However training ends, by Ctrl-C too, the stage then finds the segmentor to save.
        runner.cleanup.callback(setattr, runner, "model", segmentor)

    @torch.no_grad()
    def before_train_iter(self, runner: Any, batch_idx: int, data_batch: Any = None) -> None:
        runner.bare_model.begin_step(batch_idx, runner.max_iters)


@STAGES.register_module()
class TrainBaseline(Train):
    """Trains the Segmentor `model` inside `method`, a `Baseline`, and leaves the Segmentor."""

    def __init__(self, method: dict, model: dict, **arguments: Any) -> None:
        super().__init__(dict(method, segmentor=model), **arguments)
        del self.runner_arguments["init_from"]

    def train(self, job: Job, hooks: Sequence = ()) -> Segmentor:
        return super().train(job, [_BaselineHook(self.init_from), *hooks])
