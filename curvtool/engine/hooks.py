"""Hooks that keep a run safe and show how far it is."""

import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from mmengine.dist import get_world_size, is_main_process
from mmengine.hooks import Hook
from mmengine.optim import OptimWrapperDict

from curvtool.engine.checkpoints import save_checkpoint
from curvtool.errors import TrainingError
from curvtool.imaging.pictures import write_prediction
from curvtool.registry import HOOKS
from curvtool.utils.console import progress


def _has_updated(optimizers: Any) -> bool:
    """False while gradients are being accumulated, since a checkpoint does not hold them."""
    each = optimizers.values() if isinstance(optimizers, OptimWrapperDict) else [optimizers]
    return all(optimizer.should_update() for optimizer in each)


@HOOKS.register_module()
class SafeCheckpointHook(Hook):
    """Saves every `seconds` and on Ctrl-C, and stops when the loss is no longer finite."""

    priority = "VERY_LOW"  # After the schedulers have stepped.

    def __init__(self, path: Path, seconds: float = 60) -> None:
        self.path, self.seconds = path, seconds
        self.interrupted = False

    def before_train(self, runner: Any) -> None:
        self.saved_at = time.monotonic()
        # Ctrl-C waits for the end of the step, where weights and optimizer agree.
        if get_world_size() == 1 and threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGINT, self._interrupt)
            runner.cleanup.callback(signal.signal, signal.SIGINT, previous)

    def _interrupt(self, *_: object) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True

    def after_train_iter(
        self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        step = batch_idx + 1
        is_wanted = self.interrupted or time.monotonic() - self.saved_at >= self.seconds
        is_due = is_wanted and _has_updated(runner.optim_wrapper)
        checked = [outputs["loss"]]
        if is_due or step == runner.max_iters:
            checked += runner.bare_model.state_dict().values()
        if not all(torch.isfinite(value).all() for value in checked):
            kept = f"; the last good checkpoint is {self.path}" if self.path.exists() else ""
            raise TrainingError(f"{runner.title}: the loss is not finite at step {step}{kept}")
        if is_due and is_main_process():
            save_checkpoint(runner, self.path, step)
            self.saved_at = time.monotonic()
        if self.interrupted and (is_due or step == runner.max_iters):
            raise KeyboardInterrupt


@HOOKS.register_module()
class ProgressHook(Hook):
    def before_train(self, runner: Any) -> None:
        cleanup: ExitStack = runner.cleanup
        self.advance = cleanup.enter_context(progress(runner.title, runner.max_iters, runner.iter))

    def after_train_iter(
        self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        self.advance()


class SnapshotHook(Hook):
    """Calls `take(model, step)` on the first rank at `count` even steps, up to the last."""

    def __init__(self, take: Callable[[Any, int], None], count: int) -> None:
        self.take, self.count = take, count

    def after_train_iter(
        self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        before, after = (
            step * self.count // runner.max_iters for step in (batch_idx, batch_idx + 1)
        )
        if after > before and is_main_process():
            self.take(runner.bare_model, batch_idx + 1)


@HOOKS.register_module()
class SavePredictionsHook(Hook):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def after_test_iter(
        self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        for item in outputs:
            write_prediction(self.folder, item["name"], item["image"], item["prediction"])
