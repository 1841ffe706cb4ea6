"""Generalized cross-entropy (Zhang and Sabuncu 2018)."""

from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.errors import InputError
from curvtool.losses.masked import masked_mean
from curvtool.registry import MODELS


@MODELS.register_module()
class GeneralizedCrossEntropy(nn.Module):
    """(1 - p^q) / q, where p is the probability of the label. `DiceCrossEntropy` has the contract.

    It is cross-entropy as `q` nears 0, and at 1 the absolute error, which wrong labels sway least.
    """

    def __init__(self, q: float = 0.7) -> None:
        super().__init__()
        if not 0 < q <= 1:
            raise InputError(f"q={q}: must be above 0 and at most 1")
        self.q = q

    def forward(self, logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
        # Through logarithms, since the slope of p^q is infinite at 0.
        curve, ground = ((self.q * F.logsigmoid(side)).exp() for side in (logits, -logits))
        return masked_mean((1 - target * curve - (1 - target) * ground) / self.q, weight)
