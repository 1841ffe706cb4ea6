"""Trainable models. Importing the package registers them."""

from . import augment, general, guide, inpainter, segmentor, translator

__all__ = ["augment", "general", "guide", "inpainter", "segmentor", "translator"]
