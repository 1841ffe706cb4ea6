"""MMEngine's Runner, mended for CPUs, for GANs and for several runs in one process."""

import copy
import itertools
import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from mmengine.dist import get_dist_info, get_world_size
from mmengine.logging import MMLogger
from mmengine.model import (
    BaseModel,
    MMDistributedDataParallel,
    MMSeparateDistributedDataParallel,
    is_model_wrapper,
)
from mmengine.runner import Runner
from torch import nn

from curvtool.engine.checkpoints import hooked_state, load_checkpoint, load_start
from curvtool.engine.hooks import ProgressHook, SafeCheckpointHook
from curvtool.engine.norms import share_batch_norms, synchronized
from curvtool.engine.optim import build_optimizers
from curvtool.inference.store import load_plain_state, plain_state, save_model
from curvtool.utils.device import default_device

_numbers = itertools.count()
# configs/_base_/runtime.py repeats these two, so that a config can change a part of them.
DEFAULT_HOOKS: dict[str, Any] = dict(
    logger=dict(type="LoggerHook", interval=50, log_metric_by_epoch=False),
    checkpoint=dict(type="CheckpointHook"),
    visualization=dict(type="ValidationHook"),
)
VISUALIZER: dict[str, Any] = dict(type="Visualizer", vis_backends=[dict(type="LocalVisBackend")])


class CurveRunner(Runner):
    """Trains or tests one model. The process group, if any, is already started.

    Args:
        title: names the progress bar, and the log `<log_dir>/<title>.log`.
        checkpoint: the file that training saves to and, if it exists, resumes from.
        init_from: the weights to start from, as `load_start` takes them.
        deterministic: have a GPU use only algorithms whose results repeat.
        runner_arguments: those of MMEngine's Runner.
    """

    def __init__(
        self,
        model: dict | nn.Module,
        title: str,
        log_dir: Path,
        seed: int = 0,
        checkpoint: Path | None = None,
        checkpoint_seconds: float = 60,
        init_from: str | None = None,
        custom_hooks: Sequence = (),
        default_hooks: dict | None = None,
        visualizer: dict = VISUALIZER,
        deterministic: bool = False,
        **runner_arguments: Any,
    ) -> None:
        self.title, self.checkpoint, self.init_from = title, checkpoint, init_from
        self.cleanup = ExitStack()
        self._is_exact = deterministic
        self._trains = "train_cfg" in runner_arguments
        hooks = [ProgressHook(), *custom_hooks]
        if checkpoint:
            hooks.append(SafeCheckpointHook(checkpoint, checkpoint_seconds))
        # Runners that share a name share their logger, message hub and visualizer.
        name = f"{title}_{next(_numbers)}"
        super().__init__(
            model,
            str(log_dir),
            experiment_name=name,
            launcher="pytorch" if get_world_size() > 1 else "none",
            randomness=dict(seed=seed),
            default_scope="curvtool",
            # Each step is seeded from its number, so there is no sampler to seed.
            default_hooks=copy.deepcopy(
                DEFAULT_HOOKS | (default_hooks or {}) | dict(sampler_seed=None)
            ),
            visualizer=copy.deepcopy(dict(visualizer, name=name)),
            log_processor=dict(by_epoch=False, window_size=50),
            custom_hooks=hooks,
            **runner_arguments,
        )
        self.cleanup.callback(self.visualizer.close)

    @property
    def bare_model(self) -> Any:
        return self.model.module if is_model_wrapper(self.model) else self.model

    def setup_env(self, env_cfg: dict) -> None:
        # MMEngine's would start NCCL on a CPU, and change the process's threads and start method.
        torch.backends.cudnn.benchmark = not self._is_exact
        self._rank, self._world_size = get_dist_info()
        self._timestamp = self.title

    def build_logger(
        self, log_level: int | str = "INFO", log_file: str | None = None, **kwargs: Any
    ) -> MMLogger:
        logger = super().build_logger(log_level, str(Path(self.work_dir) / f"{self.title}.log"))
        logger.handlers = [h for h in logger.handlers if isinstance(h, logging.FileHandler)]
        for handler in logger.handlers:  # MMEngine keeps every logger, and its file, for good.
            self.cleanup.callback(handler.close)
            self.cleanup.callback(logger.removeHandler, handler)
        logger.addHandler(logging.NullHandler())
        return logger

    def _log_env(self, env_cfg: dict) -> None:
        # MMEngine's runs the compiler to ask for its version, for each stage.
        self.logger.info(f"torch {torch.__version__}, {self.world_size} x {default_device()}")

    def dump_config(self) -> None:
        """The pipeline saves the config, as JSON: MMEngine's Python dump breaks on backslashes."""

    def wrap_model(self, model_wrapper_cfg: dict | None, model: Any) -> nn.Module:
        device = default_device()
        model = model.to(device).to(memory_format=torch.channels_last)
        if not (self.distributed and self._trains):
            return model
        on_gpu = device.type == "cuda"
        if type(model).train_step is not BaseModel.train_step:
            wrapper = MMSeparateDistributedDataParallel  # Its own step updates children in turn.
            share_batch_norms(model)
        else:
            wrapper = MMDistributedDataParallel
            model = synchronized(model) if on_gpu else model
        return wrapper(model, device_ids=[device] if on_gpu else None, broadcast_buffers=False)

    def build_optim_wrapper(self, optim_wrapper: Any) -> Any:
        if isinstance(optim_wrapper, dict):
            return build_optimizers(self.bare_model, optim_wrapper)
        return optim_wrapper

    def _init_model_weights(self) -> None:
        # Every rank built the same weights from the seed, so there is nothing to broadcast.
        if self.init_from:
            load_start(self.bare_model, self.init_from)
        else:
            self.bare_model.init_weights()

    def load_or_resume(self) -> None:
        if self.checkpoint and self.checkpoint.exists():
            self._resume = True  # Hooks restore their state only then.
            load_checkpoint(self, self.checkpoint)
            self.logger.info(f"resumed at step {self.iter}")

    def save_model(self, folder: Path, **facts: Any) -> None:
        """The model that training would leave if it ended now."""
        model, own = self.bare_model, plain_state(self.bare_model)
        load_plain_state(model, hooked_state(self)["state_dict"])
        save_model(getattr(model, "segmentor", model), folder, **facts)  # A baseline holds one.
        load_plain_state(model, own)

    def train(self) -> nn.Module:
        with self.cleanup:
            if self._is_exact and not torch.are_deterministic_algorithms_enabled():
                os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
                # Some backward passes have no exact form on a GPU. PyTorch then names them.
                torch.use_deterministic_algorithms(True, warn_only=True)
                self.cleanup.callback(torch.use_deterministic_algorithms, False)
            super().train()
        load_plain_state(self.bare_model, hooked_state(self)["state_dict"])
        return self.bare_model

    def test(self) -> dict:
        with self.cleanup:
            return super().test()


def whole_image_loader(loader: dict) -> dict:
    """For validation and testing. Images differ in size, so a batch is a list of samples."""
    sampler = dict(type="DefaultSampler", shuffle=False)
    return dict(batch_size=1, sampler=sampler, collate_fn=list) | loader
