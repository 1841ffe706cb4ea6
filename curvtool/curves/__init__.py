"""Curve generators: `(shape, rng)` gives `Curves`."""

from . import colonization, fitted, regions, varied

__all__ = ["colonization", "fitted", "regions", "varied"]
