"""What an analysis looks at."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Arrays = Sequence[np.ndarray]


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
