"""Batch normalisation over the patches of all ranks, so that more ranks are the same experiment."""

from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn


def synchronized(model: nn.Module) -> nn.Module:
    """For GPUs. PyTorch's own converter would drop the activations inside timm's layers."""
    from timm.layers import convert_sync_batchnorm

    return convert_sync_batchnorm(model)


class _SumOverRanks(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        total = values.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total)
        return total

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _SumOverRanks.apply(gradient)


class SharedBatchNorm(nn.BatchNorm2d):
    """Unlike `SyncBatchNorm`, it has the second derivative that a gradient penalty needs.

    It runs on CPUs too. Every rank must have as many pixels.
    """

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and dist.is_initialized()):
            return super().forward(x)
        count, values = dist.get_world_size() * x[:, 0].numel(), x.float()
        mean = _SumOverRanks.apply(values.sum((0, 2, 3))) / count
        centred = values - mean[:, None, None]
        variance = _SumOverRanks.apply(centred.square().sum((0, 2, 3))) / count
        with torch.no_grad():
            state: Any = self
            state.running_mean.lerp_(mean, self.momentum)
            state.running_var.lerp_(variance * count / max(count - 1, 1), self.momentum)
            state.num_batches_tracked += 1
        gain = self.weight * (variance + self.eps).rsqrt()
        return (centred * gain[:, None, None] + self.bias[:, None, None]).to(x.dtype)


def share_batch_norms(model: nn.Module) -> None:
    for layer in model.modules():
        if type(layer) is nn.BatchNorm2d and layer.affine and layer.track_running_stats:
            layer.__class__ = SharedBatchNorm
