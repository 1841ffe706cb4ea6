"""Layouts of published data sets, sources of whole samples, and training patches."""

from . import (
    drawn,
    holes,
    layouts,
    patches,
    sources,
    strokes,
    surface,
    synthetic,
    traces,
    transforms,
)

__all__ = [
    "drawn",
    "holes",
    "layouts",
    "patches",
    "sources",
    "strokes",
    "surface",
    "synthetic",
    "traces",
    "transforms",
]
