"""Random draws that NumPy lacks."""

import math
from collections.abc import Sequence

import numpy as np


def log_uniform(rng: np.random.Generator, bounds: Sequence[float]) -> float:
    """Between two positive bounds, with each doubling equally likely."""
    return math.exp(rng.uniform(math.log(bounds[0]), math.log(bounds[1])))
