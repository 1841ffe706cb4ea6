"""Several processes under torchrun or Slurm: NCCL on GPUs, gloo on CPUs."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from mmengine.dist import get_rank, get_world_size

from curvtool.errors import InputError
from curvtool.utils.device import DEVICE, default_device

T = TypeVar("T")
# Ranks wait here while one of them builds a stage or holds a lock; NCCL gives up in ten minutes.
_patient_group: Any = None


@contextmanager
def launched(launcher: str, device_name: str | None = None) -> Iterator[None]:
    global _patient_group
    if device_name:
        os.environ[DEVICE] = device_name
    if launcher == "slurm":
        os.environ.update(_slurm_place())
    device = default_device()
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if launcher == "none":
        if int(os.environ.get("WORLD_SIZE", 1)) > 1 and not dist.is_initialized():
            raise InputError("started by torchrun without --launcher pytorch")
        yield
        return
    if "RANK" not in os.environ:
        raise InputError("--launcher pytorch needs torchrun; use tools/dist_train.sh")
    _check_choice(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    _patient_group = dist.new_group(backend="gloo", timeout=timedelta(days=7))
    try:
        yield
        wait_for_all()
    finally:
        _patient_group = None
        dist.destroy_process_group()


def _check_choice(device: torch.device) -> None:
    chosen = os.environ.get(DEVICE)
    if chosen and chosen not in ("cpu", "cuda"):
        raise InputError(f"device {chosen}: ranks cannot share it; choose cuda or cpu")
    is_meant = chosen or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if device.type == "cpu" and not is_meant and shutil.which("nvidia-smi"):
        raise InputError(
            "this machine has NVIDIA's tools, but PyTorch can use no GPU; "
            "check nvidia-smi and PyTorch's build, or give --device cpu"
        )


def _slurm_place() -> dict[str, str]:
    """What torchrun would have set, from what srun has."""
    given = os.environ
    if "SLURM_PROCID" not in given:
        raise InputError("--launcher slurm needs srun; use tools/slurm_train.sh")
    command = ["scontrol", "show", "hostnames", given["SLURM_JOB_NODELIST"]]
    first = given.get("MASTER_ADDR") or subprocess.check_output(command, text=True).split()[0]
    # Where Slurm binds a GPU to each task, each sees only its own.
    is_bound = torch.cuda.device_count() == 1
    return dict(
        RANK=given["SLURM_PROCID"],
        LOCAL_RANK="0" if is_bound else given["SLURM_LOCALID"],
        WORLD_SIZE=given["SLURM_NTASKS"],
        MASTER_ADDR=first,
        # By job, since two may share a node.
        MASTER_PORT=given.get("MASTER_PORT") or str(20_000 + int(given["SLURM_JOB_ID"]) % 10_000),
    )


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
