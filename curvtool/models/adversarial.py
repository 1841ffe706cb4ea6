"""What the models that train against a discriminator share."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import is_model_wrapper
from torch import Tensor


def bare(module: Any) -> Any:
    return module.module if is_model_wrapper(module) else module


def passed_on(loss: Tensor, copies: Sequence[Tensor], originals: Sequence[Tensor]) -> Tensor:
    """`loss`, which came from detached `copies`, as a function of the `originals` alone.

    So one pass of the discriminator serves both networks, and each learns from its own loss.
    """
    slopes = torch.autograd.grad(loss, copies, retain_graph=True)
    pairs = zip(originals, slopes, strict=True)
    linear = torch.stack([(original * slope).sum() for original, slope in pairs]).sum()
    return loss.detach() + (linear - linear.detach())
