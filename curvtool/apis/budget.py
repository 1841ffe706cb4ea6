"""From a number of minutes to a scale for the schedules."""

import math
import platform

import torch

from curvtool.pipeline.plan import Plan
from curvtool.pipeline.stages.training import Train
from curvtool.utils.cache import SPEEDS, cache_root
from curvtool.utils.device import default_device
from curvtool.utils.files import read_json, write_json

# Of a fit's time, what is not training steps: starting, measuring and labelling.
OVERHEAD_SECONDS = 10


def scale_for_minutes(config: dict, minutes: float) -> float:
    """The machine is timed once and remembered, so that the same command takes the same steps."""
    stages = [step.stage for step in Plan(config, stand_ins=True).with_targets().steps.values()]
    shapes = [s.workload() for s in stages if isinstance(s, Train)]
    machine = f"{platform.node()} {default_device().type} {torch.get_num_threads()} {shapes}"
    path = cache_root() / SPEEDS
    known = read_json(path) if path.exists() else {}
    if machine not in known:
        # To the nearest half power of two, which the noise of a short timing seldom crosses.
        seconds = max(sum(stage.expected_seconds() for stage in stages), 1)
        known[machine] = 2 ** (round(2 * math.log2(seconds)) / 2)
        write_json(path, known)
    available = max(60 * minutes - OVERHEAD_SECONDS, 15 * minutes)
    return float(f"{available / known[machine]:.2g}")
