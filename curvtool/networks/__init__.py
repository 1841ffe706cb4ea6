"""Segmentation networks, one file each. Importing the package registers them."""

from . import (
    cs2net,
    curvenet,
    efficient_unet,
    iternet,
    medformer,
    swin_unet,
    transformer_unet,
    transunet,
    unet,
    utnet,
)

__all__ = [
    "cs2net",
    "curvenet",
    "efficient_unet",
    "iternet",
    "medformer",
    "swin_unet",
    "transformer_unet",
    "transunet",
    "unet",
    "utnet",
]
