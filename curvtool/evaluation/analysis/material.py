"""What an analysis looks at."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvtool.errors import InputError

Arrays = Sequence[np.ndarray]

# Each of these belongs, item by item, to an image of another field.
_PARTNERS = {
    "skeletons": "traced_images",
    "inpainting_masks": "traced_images",
    "backgrounds": "traced_images",
    "synthetic_masks": "synthetic_images",
    "train_masks": "train_images",
}


@dataclass(frozen=True)
class Material:
    """Images and masks, of any sizes. A sequence may read its items when they are asked for.

    `backgrounds` are those extracted from `traced_images`, and `background_bank` their augmented
    copies. These two and `inpainting_masks` are empty for a method that uses no background.
    """

    traced_images: Arrays
    skeletons: Arrays
    inpainting_masks: Arrays
    backgrounds: Arrays
    background_bank: Arrays
    synthetic_images: Arrays
    synthetic_masks: Arrays
    train_images: Arrays
    train_masks: Arrays = ()
    test_images: Arrays = ()

    def __post_init__(self) -> None:
        needed = ("traced_images", "skeletons", "synthetic_images", "synthetic_masks")
        for name in (*needed, "train_images"):
            if not len(getattr(self, name)):
                raise InputError(f"there are no {name.replace('_', ' ')} to analyse")
        for name, partner in _PARTNERS.items():
            count, expected = len(getattr(self, name)), len(getattr(self, partner))
            if count not in (0, expected):
                raise InputError(f"there are {count} {name} for {expected} {partner}")
