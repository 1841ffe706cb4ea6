"""Methods that learn, off the scribbles, from a running average of their own past."""

import copy
import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dist import all_reduce, broadcast
from torch import Tensor
from torch.nn import functional as F

from curvtool.baselines.base import Baseline, Losses, check_share
from curvtool.datasets.sources import Bank, Sample
from curvtool.engine.ranks import share
from curvtool.errors import InputError
from curvtool.inference.tiling import predict_probability
from curvtool.losses.masked import masked_mean
from curvtool.registry import DATASETS, MODELS


@MODELS.register_module()
class USTM(Baseline):
    """An uncertainty-aware, transformation-consistent mean teacher (Liu et al. 2022).

    The teacher averages the segmentor's weights with `decay`, and sees the batch turned by quarter
    turns, `passes` times, under `noise` (a deviation, of white). Where the entropy of its mean is
    below a limit, the segmentor should match its first pass. Over the run the limit rises from 0.75
    bits to 1, and the term's weight to `factor`. Without dropout, passes differ by noise alone.
    """

    def __init__(
        self,
        segmentor: dict,
        factor: float = 1.0,
        decay: float = 0.99,
        passes: int = 8,
        noise: float = 0.025,
    ) -> None:
        super().__init__(segmentor)
        if passes < 1:
            raise InputError(f"passes={passes}: must be at least 1")
        self.teacher = copy.deepcopy(self.segmentor).requires_grad_(False)
        self.factor, self.decay = factor, check_share("decay", decay)
        self.passes, self.noise = passes, noise

    def begin_step(self, step: int, steps: int) -> None:
        super().begin_step(step, steps)
        # A plain mean at first, or the random start would linger.
        rate = max(1 - self.decay, 1 / max(step, 1))
        for old, new in zip(self.teacher.parameters(), self.segmentor.parameters(), strict=True):
            old.lerp_(new, rate)

    def losses(self, image: Tensor, label: Tensor, weight: Tensor, source: Tensor) -> Losses:
        logits, turns = self.segmentor(image), int(torch.randint(4, ()))
        turned = image.rot90(turns, (2, 3)).contiguous()
        with torch.no_grad():
            passes = torch.stack([self.teacher(self._noisy(turned)) for _ in range(self.passes)])
            passes = passes.sigmoid().rot90(-turns, (3, 4))
            mean = passes.mean(0)
            bits = (torch.special.entr(mean) + torch.special.entr(1 - mean)) / math.log(2)
        certain = bits < 0.75 + 0.25 * self.ramp()
        gap = masked_mean((logits.sigmoid() - passes[0]).square(), certain)
        return dict(
            loss_seg=self.supervised(logits, label, weight),
            loss_consistency=self.factor * self.ramp() * gap,
        )

    def _noisy(self, image: Tensor) -> Tensor:
        return torch.randn_like(image).clamp_(-2, 2).mul_(self.noise).add_(image).clamp_(0, 1)


@DATASETS.register_module()
class LocatedBank(Bank):
    """Gives `label` three more channels: each pixel's sample number, row and column.

    They pass through every augmentation with it, and so tell where a patch's pixels came from.
    """

    def __getitem__(self, index: int) -> Sample:
        sample = super().__getitem__(index)
        label = sample["label"]
        planes = label, np.full(label.shape, index), *np.indices(label.shape)
        return sample | dict(label=np.stack(planes, -1, dtype=np.float32))


@MODELS.register_module()
class Scribble2Label(Baseline):
    """Pseudo-labels from predictions that stay confident over time (Lee and Jeong 2020).

    `updates` times in a run, the segmentor predicts each whole image of the bank `scribbles`, and
    that image's average moves towards the prediction by `rate`. After the share `warm_up` of the
    run, pixels off the scribbles whose average gives a class more than `confidence` are learned as
    that class, weighted by `factor`. Patches must come from a `LocatedBank` of `scribbles`.
    """

    def __init__(
        self,
        segmentor: dict,
        scribbles: str,
        factor: float = 0.5,
        rate: float = 0.2,
        confidence: float = 0.8,
        warm_up: float = 0.1,
        updates: int = 50,
    ) -> None:
        super().__init__(segmentor)
        # The bank is not built yet when the model is first timed.
        self.samples: Any = Bank(scribbles) if Path(scribbles).exists() else []
        self.factor, self.updates = factor, updates
        self.rate, self.warm_up = check_share("rate", rate), check_share("warm_up", warm_up)
        self.confidence = check_share("confidence", confidence)
        shapes = [sample["label"].shape for sample in self.samples]
        largest = np.max([(1, 1), *shapes], axis=0)
        self.averages: Tensor
        self.register_buffer("averages", torch.full((len(shapes), *largest), 0.5, dtype=torch.half))

    def begin_step(self, step: int, steps: int) -> None:
        super().begin_step(step, steps)
        if step and step * self.updates // steps > (step - 1) * self.updates // steps:
            self.averages.lerp_(self._predictions(), self.rate)

    def _predictions(self) -> Tensor:
        # Only the first rank's batch statistics are saved, so only they may shape the run.
        for buffer in self.segmentor.buffers():
            broadcast(buffer)
        model = copy.deepcopy(self.segmentor).eval()
        model.zoom = 1.0  # The bank's images are zoomed already.
        predictions = torch.zeros_like(self.averages)
        for index in share(len(self.samples)):
            plane = torch.from_numpy(predict_probability(model, self.samples[index]["image"]))
            predictions[index, : len(plane), : plane.shape[1]] = plane
        all_reduce(predictions)
        return predictions

    def losses(self, image: Tensor, label: Tensor, weight: Tensor, source: Tensor) -> Losses:
        logits = self.segmentor(image)
        pseudo = logits.new_zeros(())
        if self.progress > self.warm_up:
            average = self.averages[label[:, 1:].round().long().split(1, dim=1)].float()
            confident = torch.maximum(average, 1 - average) > self.confidence
            errors = F.binary_cross_entropy_with_logits(logits, average.round(), reduction="none")
            pseudo = masked_mean(errors, confident * (1 - weight))
        return dict(
            loss_seg=self.supervised(logits, label[:, :1], weight), loss_pseudo=self.factor * pseudo
        )
