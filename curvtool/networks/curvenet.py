"""The general model's network: a U-Net shaped for the speed of a CPU."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.networks.base import Network
from curvtool.networks.blocks import Residual, resized
from curvtool.registry import MODELS
from curvtool.utils.shipped import general_folder

FOLD = 2
# The planes of `Relief` that every model has. Those after them differ from model to model.
SHARED_PLANES = 3


def _conv(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, 3, stride, 1)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return nn.Sequential(layer, nn.ReLU(inplace=True))


@MODELS.register_module()
class CurveNet(Network):
    """It packs 2x2 pixels into channels, adds its skips, and has no normalisation layer.

    So a patch and a whole image give the same answer, in training as in prediction.

    Args:
        blocks: the number of residual convolutions at each level, on the way down.
        pretrained: "general", or the folder of another model with this network, to start from.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int = 2,
        widths: Sequence[int] = (32, 48, 64, 96),
        blocks: Sequence[int] = (1, 1, 2, 2),
        pretrained: str | None = None,
    ) -> None:
        super().__init__()
        self.size_multiple, self.pretrained = FOLD * 2 ** (len(widths) - 1), pretrained
        self.stem = _conv(in_channels * FOLD**2, widths[0])
        self.down = nn.ModuleList(_conv(*step, stride=2) for step in pairwise(widths))
        self.encoder = nn.ModuleList(
            nn.Sequential(*(Residual(_conv(width, width)) for _ in range(count)))
            for width, count in zip(widths, blocks, strict=True)
        )
        steps_up = list(pairwise(reversed(widths)))
        self.narrow = nn.ModuleList(nn.Conv2d(deep, wide, 1) for deep, wide in steps_up)
        self.decoder = nn.ModuleList(_conv(wide, wide) for _, wide in steps_up)
        self.head = nn.Conv2d(widths[0], num_classes * FOLD**2, 1)

    def load_pretrained(self) -> None:
        if self.pretrained is None:
            return
        saved = load_file(general_folder(self.pretrained) / "weights.safetensors")
        state = {key.removeprefix("network."): value for key, value in saved.items()}
        stem, shared = torch.zeros_like(self.state_dict()["stem.0.weight"]), SHARED_PLANES * FOLD**2
        stem[:, :shared] = state["stem.0.weight"][:, :shared]
        self.load_state_dict(state | {"stem.0.weight": stem})

    def forward(self, x: Tensor) -> Tensor:
        x = self.encoder[0](self.stem(F.pixel_unshuffle(x, FOLD)))
        skips = []
        for down, blocks in zip(self.down, self.encoder[1:], strict=True):  # type: ignore[arg-type]
            skips.append(x)
            x = blocks(down(x))
        for narrow, block in zip(self.narrow, self.decoder, strict=True):
            x = block(resized(narrow(x), scale_factor=2).add_(skips.pop()))
        return F.pixel_shuffle(self.head(x), FOLD)
