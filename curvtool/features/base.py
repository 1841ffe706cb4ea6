"""What the Segmentor asks of a preprocessor."""

from torch import nn


class Preprocessor(nn.Module):
    """Maps batch x `in_channels` x H x W images (0 to 1) to batch x `out_channels` x H x W.

    It runs inside the model, after augmentation, in float32 and without gradients.
    Constructors take `in_channels` (1 or 3).
    """

    out_channels: int
    #: How far, in pixels, an output looks from its own position. Tiles overlap by at least this.
    reach: int = 0
    #: Whether it is blind to gain and offset, and so asks for images that are stretched from their
    #: darkest to their brightest. Values may then lie outside 0 to 1. See `levels.value_range`.
    stretched: bool = False
