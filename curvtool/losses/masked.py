"""Averaging a loss over the pixels that count."""

from torch import Tensor


def masked_mean(values: Tensor, weight: Tensor) -> Tensor:
    """0, with a gradient of 0, where no pixel has weight. One weight may serve all channels."""
    return (values * weight).sum() / weight.expand_as(values).sum().clamp(min=1e-6)
