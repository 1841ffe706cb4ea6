"""Trainable models. Importing the package registers them."""

from . import augment, guide, inpainter, segmentor, translator

__all__ = ["augment", "guide", "inpainter", "segmentor", "translator"]
