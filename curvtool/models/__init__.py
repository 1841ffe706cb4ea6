"""Trainable models, and saving, loading and running them."""

from . import augment, guide, inpainter, segmentor, translator

__all__ = ["augment", "guide", "inpainter", "segmentor", "translator"]
