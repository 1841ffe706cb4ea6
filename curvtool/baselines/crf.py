"""Regularizers that relax a Potts model: pixels that are near and alike should agree.

Two pixels with probabilities p and q disagree by p (1 - q) + (1 - p) q. Their affinity is a
Gaussian of their distance (`sigma_xy`, in pixels) and of their colours' (`sigma_rgb`, of white).
"""

from itertools import product

import torch
from torch import Tensor, nn

from curvtool.errors import InputError
from curvtool.registry import MODELS


def potts(probability: Tensor, degree: Tensor, pull: Tensor) -> Tensor:
    """The disagreement over all pairs, each once, weighted by a symmetric affinity A.

    `degree` is A 1 and `pull` is A p, both without gradients: the gradient is A 1 - 2 A p, which
    saves a backward pass through A.
    """
    return (probability * (degree - 2 * pull) + probability.detach() * pull).sum()


def _check_positive(**values: float) -> None:
    for name, value in values.items():
        if not value > 0:
            raise InputError(f"{name}={value}: must be above 0")


@MODELS.register_module()
class DenseCRF(nn.Module):
    """The disagreement between all pairs of a patch (Tang et al. 2018), over their spatial weight.

    The paper filters on a permutohedral lattice, which needs a compiled extension. Here each pixel
    is paired with `partners` pixels, drawn afresh at each step. Neither the value nor the gradient
    is biased by that, and both are exact once `partners` is the whole patch.
    """

    def __init__(
        self, sigma_rgb: float = 15 / 255, sigma_xy: float = 100.0, partners: int = 64
    ) -> None:
        super().__init__()
        _check_positive(sigma_rgb=sigma_rgb, sigma_xy=sigma_xy, partners=partners)
        self.sigma_rgb, self.sigma_xy, self.partners = sigma_rgb, sigma_xy, partners

    def forward(self, logits: Tensor, image: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        probability = logits.sigmoid().flatten(1)
        axes = [torch.arange(side, device=image.device) / self.sigma_xy for side in image.shape[2:]]
        rows, columns = ((-0.5 * (axis[:, None] - axis).square()).exp().sum() for axis in axes)
        places = torch.cartesian_prod(*axes).T
        filtered = torch.stack([
            self._filter(torch.cat([colours / self.sigma_rgb, places]), one)
            for colours, one in zip(image.flatten(2), probability.detach(), strict=True)
        ])  # fmt: skip
        return 2 * potts(probability, *filtered.unbind(1)) / (len(image) * rows * columns)

    def _filter(self, features: Tensor, probability: Tensor) -> Tensor:
        """A 1 and A p (2 x N) for D x N `features` in units of their sigma."""
        chosen = torch.randperm(len(probability), device=features.device)[: self.partners]
        features = features - features.mean(1, keepdim=True)
        half = -0.5 * features.square().sum(0, keepdim=True)
        ones = torch.ones_like(half)
        # -|a - b|^2 / 2 as one matrix product. Below the clamp, exp is slow and as good as 0.
        exponent = torch.cat([features, half, ones])[:, chosen].T @ torch.cat(
            [features, ones, half]
        )
        values = torch.stack([ones[0], probability])[:, chosen]
        return values @ exponent.clamp_(min=-30).exp_() * (len(probability) / len(chosen))


@MODELS.register_module()
class GatedCRF(nn.Module):
    """Each pixel's disagreement with those in a square of `radius` (Obukhov et al. 2019).

    The gates: only pixels off the scribbles are scored, and only against pixels inside the patch.
    """

    def __init__(self, sigma_rgb: float = 0.1, sigma_xy: float = 6.0, radius: int = 5) -> None:
        super().__init__()
        _check_positive(sigma_rgb=sigma_rgb, sigma_xy=sigma_xy, radius=radius)
        self.sigma_rgb, self.sigma_xy, self.radius = sigma_rgb, sigma_xy, radius

    def forward(self, logits: Tensor, image: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        probability, gate = logits.sigmoid()[:, 0], 1 - weight[:, 0]
        colours = (image / self.sigma_rgb).transpose(0, 1).contiguous()
        known = probability.detach()
        degree, pull = torch.zeros_like(known), torch.zeros_like(known)
        reach = range(-self.radius, self.radius + 1)
        # Half of the offsets reach each pair once.
        for down, across in (offset for offset in product(reach, reach) if offset > (0, 0)):
            here = (..., _overlap(down), _overlap(across))
            there = (..., _overlap(-down), _overlap(-across))
            distance = (colours[here] - colours[there]).square_().sum(0)
            distance += (down**2 + across**2) / self.sigma_xy**2
            affinity = distance.clamp_(max=60).mul_(-0.5).exp_().mul_(gate[here] + gate[there])
            for one, other in ((here, there), (there, here)):
                degree[one].add_(affinity)
                pull[one].addcmul_(affinity, known[other])
        return potts(probability, degree, pull) / gate.sum().clamp(min=1)


def _overlap(shift: int) -> slice:
    """The positions along an axis that are still on it after `shift`."""
    return slice(None, -shift) if shift > 0 else slice(-shift, None)
