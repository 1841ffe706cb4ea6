"""Synthesizers: `(backgrounds, curves)` gives images, in batches."""

from . import learned, renderer, styles

__all__ = ["learned", "renderer", "styles"]
