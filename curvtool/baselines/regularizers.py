"""Methods that add one term to the loss on the scribbles.

A regularizer takes the `logits`, the `image` (batch x C x H x W, from 0 to 1), and the scribbles'
`label` and `weight`. It is a mean over pixels, so one factor suits any size of patch.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.baselines.base import Baseline, Losses
from curvtool.registry import MODELS


@MODELS.register_module()
class Regularized(Baseline):
    """The segmentor's loss plus `factor` times the `regularizer`."""

    def __init__(self, segmentor: dict, regularizer: dict, factor: float) -> None:
        super().__init__(segmentor)
        self.regularizer, self.factor = MODELS.build(regularizer), factor

    def losses(self, image: Tensor, label: Tensor, weight: Tensor, source: Tensor) -> Losses:
        logits = self.segmentor(image)
        with torch.autocast(image.device.type, enabled=False):
            penalty = self.regularizer(logits, image, label, weight)
        return dict(loss_seg=self.supervised(logits, label, weight), loss_reg=self.factor * penalty)


@MODELS.register_module()
class Entropy(nn.Module):
    """The entropy of the prediction, in bits (Grandvalet and Bengio 2004)."""

    def forward(self, logits: Tensor, image: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        return (F.softplus(logits) - logits * logits.sigmoid()).mean() / math.log(2)


@MODELS.register_module()
class MumfordShah(nn.Module):
    """Each class's spread about its mean colour in the patch, plus `smoothness` times its total
    variation (Kim and Ye 2019). Both are summed over the two classes.
    """

    def __init__(self, smoothness: float = 1e-3) -> None:
        super().__init__()
        self.smoothness = smoothness

    def forward(self, logits: Tensor, image: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        curve = logits.sigmoid()
        variation = curve.diff(dim=2).abs().sum() + curve.diff(dim=3).abs().sum()
        total = 2 * self.smoothness * variation
        for share in (curve, 1 - curve):
            # The mean minimises the spread, so no gradient passes through it.
            with torch.no_grad():
                area = share.sum((2, 3), keepdim=True).clamp(min=1e-6)
                mean = (share * image).sum((2, 3), keepdim=True) / area
                spread = (image - mean).square().sum(1, keepdim=True)
            total = total + (share * spread).sum()
        return total / curve.numel()


@MODELS.register_module()
class ActiveContour(nn.Module):
    """The length of the contour plus `region` times the area on the wrong side (Chen et al. 2019).

    The paper measures that area against a full mask. Here it counts on the scribbles alone.
    """

    def __init__(self, region: float = 5.0) -> None:
        super().__init__()
        self.region = region

    def forward(self, logits: Tensor, image: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        curve = logits.sigmoid()
        down, across = curve.diff(dim=2)[..., :-1], curve.diff(dim=3)[..., :-1, :]
        length = (down.square() + across.square() + 1e-8).sqrt().sum()
        wrong = curve * (1 - label).square() + (1 - curve) * label.square()
        return (length + self.region * (weight * wrong).sum()) / curve.numel()
