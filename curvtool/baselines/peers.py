"""Co-teaching (Han et al. 2018) and TriNet (Zhang et al. 2020): peers choose the pixels."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.baselines.base import Baseline, Losses, check_share
from curvtool.errors import InputError
from curvtool.registry import MODELS


def small_loss(logits: Tensor, label: Tensor, weight: Tensor, forget: float) -> Tensor:
    """The pixels of a batch that are left when the share `forget` that fit worst is dropped."""
    errors = F.binary_cross_entropy_with_logits(logits.detach(), label, reduction="none")
    counted = errors[weight > 0]
    if not len(counted):
        return weight > 0
    return errors <= counted.kthvalue(max(round((1 - forget) * len(counted)), 1)).values


@MODELS.register_module()
class PeerTeaching(Baseline):
    """Each of `networks` learns the pixels that all the others find `small_loss`.

    Two are co-teaching, and three are TriNet's selection by consensus. They differ only in their
    first weights, and the first network is the one kept. The share of pixels that each drops rises
    to `forget` between the two shares of the run in `rise`. Each rank ranks its own pixels.
    """

    def __init__(
        self, segmentor: dict, networks: int, forget: float, rise: Sequence[float] = (0.1, 0.8)
    ) -> None:
        super().__init__(segmentor)
        if networks < 2:
            raise InputError(f"networks={networks}: must be at least 2")
        self.peers = nn.ModuleList(MODELS.build(segmentor) for _ in range(networks - 1))
        self.forget, self.rise = check_share("forget", forget), rise

    def losses(self, image: Tensor, label: Tensor, weight: Tensor, source: Tensor) -> Losses:
        outputs = [network(image) for network in (self.segmentor, *self.peers)]
        forget = self.forget * self.ramp(*self.rise)
        kept = [small_loss(logits, label, weight, forget) for logits in outputs]
        losses = {}
        for own, logits in enumerate(outputs):
            agreed = torch.stack(kept[:own] + kept[own + 1 :]).all(0)
            losses[f"loss_{own}"] = self.supervised(logits, label, weight * agreed)
        return losses
