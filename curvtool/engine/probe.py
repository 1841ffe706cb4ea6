"""How fast this machine trains a model, from a few steps on noise."""

import copy
import time

import torch

from curvtool.engine.optim import build_optimizers
from curvtool.engine.ranks import from_first
from curvtool.registry import MODELS
from curvtool.utils.device import default_device

CPU_PIXELS = 120_000
# A model with more weights than this is tried on a quarter of the pixels.
LARGE_MODEL = 5_000_000


def training_seconds(
    steps: int, model_config: dict, optim_wrapper: dict, batch: int, channels: int, side: int
) -> float:
    """Every rank must call it, since a model's step may wait for the others."""
    device = default_device()
    # The stages that the model starts from may not be built yet.
    config = {key: value for key, value in model_config.items() if key != "measurement"}
    model = MODELS.build(copy.deepcopy(config)).to(device).to(memory_format=torch.channels_last)
    model.init_weights()
    optimizers = build_optimizers(model, copy.deepcopy(optim_wrapper))
    # A CPU's time grows with the pixels, so a smaller crop tells enough.
    is_large = sum(weight.numel() for weight in model.parameters()) > LARGE_MODEL
    affordable = max(64, 32 * int((CPU_PIXELS / (4 if is_large else 1) / batch) ** 0.5 / 32))
    tried = min(side, affordable) if device.type == "cpu" else side
    noise = torch.rand(batch, tried, tried, channels).permute(0, 3, 1, 2)
    plane = (noise[:, :1] > 0.8).float()
    data = dict(image=noise, real=noise, weight=torch.ones_like(plane))
    data |= dict(label=plane, hole=plane, trace=plane)
    times: list[float] = []
    while from_first(len(times) < 2 or (len(times) < 10 and sum(times[1:]) < 0.4)):
        started = time.perf_counter()
        float(model.train_step(data, optimizers)["loss"].detach())
        times.append(time.perf_counter() - started)
    return steps * min(times) * (side / tried) ** 2
