"""Where tensors live, and in which precision networks run there."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from torch import Tensor


def default_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cpu")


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
