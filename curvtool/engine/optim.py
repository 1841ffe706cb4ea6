"""Optimizers and schedules. MMEngine's own mixed precision refuses a CPU."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from mmengine.optim import OptimWrapper, OptimWrapperDict, _ParamScheduler, build_optim_wrapper
from mmengine.registry import DefaultScope
from torch import nn
from torch.optim import Optimizer

from curvtool.registry import OPTIM_WRAPPERS, PARAM_SCHEDULERS
from curvtool.utils.device import autocast


@OPTIM_WRAPPERS.register_module()
class AutocastOptimWrapper(OptimWrapper):
    """Runs forward passes in bfloat16 where the processor has it, which needs no loss scaling."""

    def __init__(
        self,
        optimizer: Optimizer,
        accumulative_counts: int = 1,
        clip_grad: dict | None = None,
        bfloat16: bool = True,
    ) -> None:
        super().__init__(optimizer, accumulative_counts, clip_grad)
        self.bfloat16 = bfloat16

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        device = self.param_groups[0]["params"][0].device
        with super().optim_context(model), autocast(device, self.bfloat16):
            yield


def build_optimizers(model: nn.Module, config: dict) -> OptimWrapper:
    """A config without an `optimizer` holds a wrapper for each child of the model that it names."""
    if "optimizer" in config:
        # A `_scope_` in the config would reach the wrapper's type, but not the optimizer's.
        with DefaultScope.overwrite_default_scope("curvtool"):
            return build_optim_wrapper(model, config)
    return OptimWrapperDict(
        **{name: build_optimizers(getattr(model, name), one) for name, one in config.items()}
    )


@PARAM_SCHEDULERS.register_module()
class WarmCosineLR(_ParamScheduler):
    """Rises over the share `warm_up` of the steps, then falls to 0. Any number of steps will do."""

    def __init__(
        self, optimizer: OptimWrapper, end: int, warm_up: float = 0.1, by_epoch: bool = False
    ) -> None:
        self.warm_up = warm_up
        super().__init__(optimizer, "lr", end=end, by_epoch=by_epoch)

    def _get_value(self) -> list[float]:
        done = (self.last_step + 0.5) / self.end
        falling = max(done - self.warm_up, 0) / (1 - self.warm_up)
        factor = (
            done / self.warm_up if done < self.warm_up else (1 + math.cos(math.pi * falling)) / 2
        )
        return [value * factor for value in self.base_values]
