"""How near the works that were timed come to what the processor can compute."""

from collections.abc import Iterator

import numpy as np
import torch
from bench import Bench, operations
from numba import njit
from timing import Row

from curvtool.utils.device import has_bfloat16

MULTIPLY_CYCLES = 3  # The latency of a 64-bit integer multiplication, on Zen and on Intel's Core.
CHAIN = 30_000_000
SIDE = 3072


@njit
def _square_again_and_again(value: np.int64) -> np.int64:
    for _ in range(CHAIN):
        value *= value
    return value


def arithmetic(bench: Bench, per_cycle: int) -> Iterator[Row]:
    """`per_cycle` is a core's float32 operations in a cycle. In bfloat16 it does twice as many."""
    # The system reports the base clock, which a busy core exceeds by far.
    [chain] = bench.timer.medians(lambda: _square_again_and_again(np.int64(3)))
    hertz = CHAIN * MULTIPLY_CYCLES / chain
    cores = 1 if bench.timer.cpu else torch.get_num_threads()
    widths = {"float32": per_cycle} | ({"bfloat16": 2 * per_cycle} if has_bfloat16("cpu") else {})
    for kind, width in widths.items():
        theory = cores * hertz * width
        rates = dict(_kernel_rates(bench, getattr(torch, kind)))
        formula = f"in theory, {cores} x {hertz / 1e9:.2f} GHz x {width}: {_rate(theory)}"
        for name, rate in rates.items():
            yield Row(f"{name}, {kind}", _rate(rate), formula, f"{rate / theory:.0%} of theory")
    for work, (count, seconds) in bench.arithmetic.items():
        rate, best = count / seconds, max(rates.values())
        yield Row(
            f"{work}: {count / 1e9:.3g} GFLOP",
            _rate(rate),
            f"the faster {kind} row",
            f"{rate / best:.0%} of it, {rate / theory:.0%} of theory",
        )


def _kernel_rates(bench: Bench, dtype: torch.dtype) -> Iterator[tuple[str, float]]:
    """Both, since products and convolutions run in different libraries."""
    matrix = torch.randn(SIDE, SIDE, dtype=dtype)
    planes, kernel = (
        torch.randn(count, side, side, 256, dtype=dtype).permute(0, 3, 1, 2)
        for count, side in ((2, 96), (256, 3))
    )
    works = {
        f"A matrix product of side {SIDE}": lambda: matrix @ matrix,
        "A 3x3 convolution of 256 channels": lambda: torch.conv2d(planes, kernel),
    }
    for name, work in works.items():
        yield name, operations(work) / bench.timer.medians(work, warm_up=0)[0]


def _rate(per_second: float) -> str:
    return f"{per_second / 1e9:,.0f} GFLOP/s"
