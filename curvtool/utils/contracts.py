"""Checks on what a component gives, since it may be a plugin."""

from typing import Any

import numpy as np

from curvtool.errors import InputError

# Filters overshoot a little; an image of 0 to 255, or of -1 to 1, does by far more.
OVERSHOOT = 0.25


def check_image(image: Any, like: np.ndarray, maker: object) -> None:
    name, shape = type(maker).__name__, getattr(image, "shape", None)
    if not isinstance(image, np.ndarray) or shape != like.shape:
        found = f"{type(image).__name__} of shape {shape}"
        raise InputError(f"{name}: gave a {found}; it must give an array of shape {like.shape}")
    low, high = image.min(), image.max()
    if not -OVERSHOOT <= low <= high <= 1 + OVERSHOOT:
        raise InputError(f"{name}: gave values from {low:g} to {high:g}; images run from 0 to 1")
