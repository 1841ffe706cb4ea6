"""What a colour table or four inks mean."""

import numpy as np

# How far a display table's colour travels in all, in steps from black to white. Jet's goes 4.
_LONGEST_TABLE = 10


def is_display_table(table: np.ndarray) -> bool:
    """Whether a table (entries x RGB, 0 to 1) only shows measured values, as jet or an inverted
    grey does. Otherwise it is a palette, whose entries are the picture's colours in any order.
    """
    if len(table) < 256:
        return False
    steps = np.abs(np.diff(table, axis=0)).max(axis=1)
    is_padded = not steps[-len(steps) // 4 :].any()
    return bool(steps.sum() < _LONGEST_TABLE and not is_padded)


def cmyk_to_rgb(inks: np.ndarray) -> np.ndarray:
    """As Pillow converts a CMYK JPEG, but at any depth."""
    full = np.iinfo(inks.dtype).max if inks.dtype.kind == "u" else 1
    light = 1 - inks.astype(np.float32) / full
    rgb = light[..., :3] * light[..., 3:4] * full
    return (rgb.round() if inks.dtype.kind == "u" else rgb).astype(inks.dtype)
