"""A training loop in which each step is a function of the seed and the step's number."""

import random
import sys
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import torch
from mmengine.dist import broadcast, get_rank, get_world_size
from mmengine.runner import IterBasedTrainLoop, Runner
from torch import Tensor, nn
from torch.utils.data import DataLoader

from curvtool.registry import DATASETS, LOOPS
from curvtool.utils.device import default_device


class StepBatches:
    """The keys of this rank's part of each batch, from step `start` on, without end."""

    def __init__(self, batch_size: int, seed: int) -> None:
        self.batch_size, self.seed, self.start = batch_size, seed, 0
        self.slots = range(get_rank(), batch_size, get_world_size())

    def __iter__(self) -> Iterator[list[tuple[int, int]]]:
        for step in count(self.start):
            yield [(self.seed, step * self.batch_size + slot) for slot in self.slots]

    def __len__(self) -> int:
        return 2**31  # MMEngine's schedulers and log ask for the length of an epoch.


def stack_patches(patches: list[dict]) -> dict[str, Tensor]:
    arrays = {key: torch.from_numpy(np.stack([p[key] for p in patches])) for key in patches[0]}
    return {key: a.permute(0, 3, 1, 2) if a.ndim == 4 else a for key, a in arrays.items()}


def build_step_loader(
    seed: int, dataset: dict, batch_size: int, num_workers: int | None = None
) -> DataLoader:
    """`batch_size` is that of all ranks together. By default only a GPU on Linux gets workers."""
    patches = DATASETS.build(dataset)
    on_gpu = default_device().type == "cuda"
    # A spawned worker runs the user's script again, so workers are forked wherever that is safe.
    forks = sys.platform == "linux"
    if num_workers is None:
        # A learned synthesizer runs on the GPU, which forked workers cannot use.
        is_online = any(getattr(source, "synthesizer", None) for source in patches.sources)
        num_workers = 4 if on_gpu and forks and not is_online else 0
    return DataLoader(
        patches,
        batch_sampler=StepBatches(batch_size, seed),
        collate_fn=stack_patches,
        num_workers=num_workers,
        pin_memory=on_gpu,
        multiprocessing_context="fork" if forks and num_workers else None,
    )


def seed_step(seed: int, step: int) -> None:
    value = int(np.random.SeedSequence([seed, step, get_rank()]).generate_state(1)[0])
    # mmcv's own transforms, and many plugins, draw from the global generators.
    random.seed(value)
    np.random.seed(value)  # noqa: NPY002
    torch.default_generator.manual_seed(value)
    if torch.cuda.is_available():
        torch.cuda.manual_seed(value)
    elif torch.backends.mps.is_available():
        torch.mps.manual_seed(value)


@LOOPS.register_module()
class StepLoop(IterBasedTrainLoop):
    """Resumes at once and exactly, where MMEngine's loop loads every earlier batch again."""

    def __init__(
        self, runner: Runner, dataloader: dict, max_iters: int, val_interval: int = 1000
    ) -> None:
        loader = build_step_loader(runner.seed, **dataloader)
        super().__init__(runner, loader, max_iters, val_interval=val_interval)
        del self.dataloader_iterator

    def resume_at(self, step: int) -> None:
        self._iter = step

    def run(self) -> nn.Module:
        runner: Any = self.runner
        runner.call_hook("before_train")
        runner.call_hook("before_train_epoch")
        self.dataloader.batch_sampler.start = self._iter
        batches = iter(self.dataloader)
        runner.model.train()
        while self._iter < self._max_iters and not self.stop_training:
            seed_step(runner.seed, self._iter)
            self.run_iter(next(batches))
            is_due = self._iter % self.val_interval == 0 or self._iter == self._max_iters
            if runner.val_loop is not None and is_due:
                # The first rank's are saved. Their mean would make validation change the model.
                for buffer in runner.model.buffers():
                    broadcast(buffer)
                runner.val_loop.run()
                runner.model.train()
        runner.call_hook("after_train_epoch")
        runner.call_hook("after_train")
        return runner.model
