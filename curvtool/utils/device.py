"""Where tensors live, and in which precision networks run there."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from torch import Tensor

from curvtool.errors import InputError

DEVICE = "CURVTOOL_DEVICE"


def default_device() -> torch.device:
    """The one that `$CURVTOOL_DEVICE` names; else this rank's NVIDIA GPU, or the CPU."""
    name = os.environ.get(DEVICE) or ("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cuda":
        name += f":{os.environ.get('LOCAL_RANK', 0)}"
    if not re.fullmatch(r"cpu|mps|cuda:\d+", name):
        raise InputError(f"device {name!r}: choose from cpu, cuda, cuda:N and mps")
    device = torch.device(name)
    if device.type == "cuda" and device.index >= torch.cuda.device_count():
        raise InputError(f"device {name}: PyTorch finds {torch.cuda.device_count()} usable GPU(s)")
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise InputError("device mps: PyTorch finds no Apple GPU")
    return device


def describe_device() -> str:
    device = default_device()
    detail = f"{torch.get_num_threads()} thread(s)" if device.type == "cpu" else "Apple's GPU"
    if device.type == "cuda":
        detail = torch.cuda.get_device_name(device)
    return f"{device} ({detail}, {'bfloat16' if has_bfloat16(device.type) else 'float32'})"


@cache
def has_bfloat16(device_type: str) -> bool:
    """Whether the processor computes in bfloat16 itself. Emulated, it is slower than float32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # The first says what the processor has, and the second how much of it PyTorch may use.
    return (
        device_type == "cpu"
        and torch.cpu.get_capabilities().get("avx512_bf16", False)
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
    )


def autocast(device: torch.device, enabled: bool = True) -> torch.autocast:
    enabled = enabled and has_bfloat16(device.type)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


@contextmanager
def sharing_threads(workers: int) -> Iterator[ThreadPoolExecutor]:
    """A pool whose workers divide PyTorch's threads among them. The caller keeps all of its own."""
    threads = torch.get_num_threads()
    share = (max(threads // workers, 1),)
    pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=share)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # Threads that start later take the last number set.


def to_tensor(images: np.ndarray, device: torch.device) -> Tensor:
    """Batch x H x W x C to batch x C x H x W. The memory stays channels-last, which is faster."""
    return torch.from_numpy(np.ascontiguousarray(images)).to(device).permute(0, 3, 1, 2)


def to_numpy(images: Tensor) -> np.ndarray:
    return images.detach().float().permute(0, 2, 3, 1).contiguous().cpu().numpy()
