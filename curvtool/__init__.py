"""Segment thin, branching structures from a few strokes.

Arrays follow one convention everywhere:

- an image is float32, height x width x channels (1 or 3, RGB), from 0 to 1;
- a mask or skeleton is bool, height x width;
- a point is (row, column), in pixels, with pixel centres on the integers;
- a tensor is batch x channels x height x width.
"""

from importlib import import_module
from typing import Any

# Resolved on first use, so that commands that need no torch start without it.
_PUBLIC = {
    "fit": "curvtool.apis.fit",
    "first_mask": "curvtool.apis.first_mask",
    "train": "curvtool.apis.train",
    "test": "curvtool.apis.test",
    "table": "curvtool.tables.api",
    "load": "curvtool.inference.loading",
    "odos": "curvtool.apis.odos",
    "InputError": "curvtool.errors",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'curvtool' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)
