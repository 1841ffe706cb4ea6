"""The perceptual loss of a high receptive field (equation 2)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.networks.weights import frozen_timm
from curvtool.registry import MODELS


def feature_distance(features: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor:
    """The mean over layers of each layer's mean squared difference. Targets get no gradient."""
    pairs = zip(features, targets, strict=True)
    return torch.stack([F.mse_loss(a.float(), b.detach().float()) for a, b in pairs]).mean()


@MODELS.register_module()
class PerceptualLoss(nn.Module):
    """Compares images by the four stages of a frozen timm ResNet, dilated to a stride of 8.

    `weights` is a local file to use in place of the download. The network exists only after
    `init_weights`, and is no submodule: it is never saved, optimised or set to train.
    """

    def __init__(
        self, network: str = "resnet50.a1_in1k", weights: str | None = None, pretrained: bool = True
    ) -> None:
        super().__init__()
        self.network = network
        self.weights = weights
        self.pretrained = pretrained
        self._frozen: tuple[Any, ...] = ()  # a tuple hides it from nn.Module

    def init_weights(self) -> None:
        weights = None if self.weights is None else Path(self.weights)
        network = frozen_timm(self.network, weights, self.pretrained, output_stride=8)
        self._frozen = (network.to(memory_format=torch.channels_last),)

    def _features(self, image: Tensor) -> list[Tensor]:
        network = self._frozen[0]
        mean, std = (
            image.new_tensor(network.pretrained_cfg[key])[:, None, None] for key in ("mean", "std")
        )
        return network.forward_intermediates((image - mean) / std, 4, intermediates_only=True)

    def forward(self, prediction: Tensor, target: Tensor) -> Tensor:
        """Both are N x 3 x H x W, from 0 to 1."""
        if not self._frozen:
            raise RuntimeError("call init_weights() before training with PerceptualLoss")
        self._frozen[0].to(prediction.device)
        return feature_distance(self._features(prediction), self._features(target.detach()))
