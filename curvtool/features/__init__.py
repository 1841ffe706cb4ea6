"""Preprocessors, which turn images into a network's input. Importing the package registers them."""

from . import liot, normalize, odos, relief

__all__ = ["liot", "normalize", "odos", "relief"]
