"""Hooks that disturb a run."""

import os
import random
import signal

import numpy as np
from mmengine.hooks import Hook

from curvtool.registry import HOOKS


@HOOKS.register_module(force=True)
class Fault(Hook):
    """Breaks it at the step and in the way that `$FAULT` says, such as `stop@3`."""

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        runner.logger.info(
            f"fault hook saw step {batch_idx + 1}, lr {runner.optim_wrapper.get_lr()}"
        )
        kind, _, step = os.environ.get("FAULT", "").partition("@")
        if step != str(batch_idx + 1):
            return
        if kind == "stop":
            raise OSError("the power went")
        if kind == "nan":
            data_batch["image"][:] = float("nan")
        if kind == "ctrl-c":
            signal.raise_signal(signal.SIGINT)


@HOOKS.register_module(force=True)
class GlobalNoise(Hook):
    """Draws from Python's and NumPy's global generators, as mmcv's transforms do."""

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        data_batch["image"] *= random.uniform(0.5, 1) * np.random.uniform(0.5, 1)  # noqa: NPY002
