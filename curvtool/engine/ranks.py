"""Several processes under torchrun: NCCL on GPUs, gloo on CPUs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from mmengine.dist import get_rank, get_world_size

from curvtool.errors import InputError
from curvtool.utils.device import default_device

T = TypeVar("T")
# Ranks wait here while one of them builds a stage or holds a lock; NCCL gives up in ten minutes.
_patient_group: Any = None


@contextmanager
def launched(launcher: str) -> Iterator[None]:
    global _patient_group
    if launcher == "none":
        if int(os.environ.get("WORLD_SIZE", 1)) > 1 and not dist.is_initialized():
            raise InputError("started by torchrun without --launcher pytorch")
        yield
        return
    if "RANK" not in os.environ:
        raise InputError("--launcher pytorch needs torchrun; use tools/dist_train.sh")
    device = default_device()
    if device.type == "cuda":
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    _patient_group = dist.new_group(backend="gloo", timeout=timedelta(days=7))
    try:
        yield
        wait_for_all()
    finally:
        _patient_group = None
        dist.destroy_process_group()


def wait_for_all() -> None:
    if _patient_group is not None:
        dist.barrier(_patient_group)


def from_first(value: T) -> T:
    """The first rank's value, on every rank."""
    box = [value]
    if _patient_group is not None:
        dist.broadcast_object_list(box, 0, _patient_group)
    return box[0]


def share(count: int) -> range:
    """The indices below `count` that fall to this rank."""
    return range(get_rank(), count, get_world_size())
