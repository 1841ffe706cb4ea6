"""Other people's ways to predict an image, in plain float32 PyTorch, with random weights."""

from itertools import pairwise, product

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F


def as_tensor(pixels: np.ndarray, network: nn.Module) -> Tensor:
    image = torch.tensor(pixels).permute(2, 0, 1).contiguous()[None] / 255
    return image.to(next(network.parameters()).device)


@torch.no_grad()
def predict_whole(network: nn.Module, pixels: np.ndarray) -> np.ndarray:
    image = as_tensor(pixels, network)
    padded = F.pad(image, (0, -image.shape[3] % 16, 0, -image.shape[2] % 16))
    return network(padded).argmax(1).cpu().numpy()


def _conv(inputs: int, outputs: int, size: int = 3) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _two_convs(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(_conv(inputs, outputs), _conv(outputs, outputs))


class MMSegUNet(nn.Module):
    """The layers that mmsegmentation's `unet-s5-d16_fcn_4xb4-40k_drive-64x64` predicts with.

    mmsegmentation 1.2.2 itself does not import beside this project's mmcv-lite.
    """

    WIDTHS = (64, 128, 256, 512, 1024)
    WINDOW, STRIDE = 64, 42

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(_two_convs(*step) for step in pairwise([3, *self.WIDTHS]))
        steps_up = list(pairwise(reversed(self.WIDTHS)))
        self.narrow = nn.ModuleList(_conv(*step, size=1) for step in steps_up)
        self.decoder = nn.ModuleList(_two_convs(*step) for step in steps_up)
        self.head = nn.Sequential(_conv(64, 64), nn.Conv2d(64, 2, 1))

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for level, block in enumerate(self.encoder):
            x = block(F.max_pool2d(x, 2) if level else x)
            skips.append(x)
        for narrow, block, skip in zip(self.narrow, self.decoder, skips[-2::-1], strict=True):
            x = narrow(F.interpolate(x, scale_factor=2, mode="bilinear"))
            x = block(torch.cat([skip, x], dim=1))
        return self.head(x)

    @torch.no_grad()
    def slide(self, pixels: np.ndarray) -> np.ndarray:
        """One window at a time, as its test setting has it."""
        image = as_tensor(pixels, self)
        total = image.new_zeros(1, 2, *image.shape[2:])
        lasts = [side - self.WINDOW for side in image.shape[2:]]
        for top, left in product(*([*range(0, last, self.STRIDE), last] for last in lasts)):
            window = np.s_[..., top : top + self.WINDOW, left : left + self.WINDOW]
            total[window] += self(image[window])
        return total.argmax(1).cpu().numpy()
