"""The inpainting generator of LaMa (Suvorov et al. 2022), built on fast Fourier convolutions.

Attribute names and positions in `model` are those of the published weights.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

#: The local and the global channels.
Branches = tuple[Tensor, Tensor]


def _reflecting(inputs: int, outputs: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False, padding_mode="reflect")


class FourierUnit(nn.Module):
    """A pointwise convolution of the spectrum, so that every output pixel sees the whole image."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv_layer = nn.Conv2d(2 * channels, 2 * channels, 1, bias=False)
        self.bn = nn.BatchNorm2d(2 * channels)

    def forward(self, features: Tensor) -> Tensor:
        # In float32: half-precision FFTs exist only on GPUs and for powers of two.
        spectrum = torch.fft.rfft2(features.float(), norm="ortho")
        # Each channel's real and imaginary parts lie side by side.
        parts = torch.stack([spectrum.real, spectrum.imag], 2).flatten(1, 2)
        parts = F.relu(self.bn(self.conv_layer(parts)), True).float()
        spectrum = torch.complex(parts[:, 0::2], parts[:, 1::2])
        return torch.fft.irfft2(spectrum, features.shape[2:], norm="ortho").to(features.dtype)


class SpectralTransform(nn.Module):
    """The path from global to global channels: a residual Fourier unit at half the width."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        self.conv1 = nn.Sequential(
            nn.Conv2d(channels, half, 1, bias=False), nn.BatchNorm2d(half), nn.ReLU(True)
        )
        self.fu = FourierUnit(half)
        self.conv2 = nn.Conv2d(half, channels, 1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        features = self.conv1(features)
        return self.conv2(features + self.fu(features))


class FFC(nn.Module):
    """One fast Fourier convolution: each branch feeds both (Figure 3)."""

    def __init__(self, local: int, wide: int) -> None:
        super().__init__()
        self.ffc = nn.ModuleDict(
            {
                "convl2l": _reflecting(local, local),
                "convl2g": _reflecting(local, wide),
                "convg2l": _reflecting(wide, local),
                "convg2g": SpectralTransform(wide),
            }
        )
        self.bn_l = nn.BatchNorm2d(local)
        self.bn_g = nn.BatchNorm2d(wide)

    def forward(self, branches: Branches) -> Branches:
        local, wide = branches
        to_local = self.ffc["convl2l"](local) + self.ffc["convg2l"](wide)
        to_wide = self.ffc["convl2g"](local) + self.ffc["convg2g"](wide)
        return F.relu(self.bn_l(to_local), True), F.relu(self.bn_g(to_wide), True)


class ResidualBlock(nn.Module):
    def __init__(self, local: int, wide: int) -> None:
        super().__init__()
        self.conv1 = FFC(local, wide)
        self.conv2 = FFC(local, wide)

    def forward(self, branches: Branches) -> Branches:
        local, wide = self.conv2(self.conv1(branches))
        return branches[0] + local, branches[1] + wide


class LocalConv(nn.Module):
    """An encoder layer: an FFC that has no global channels yet."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, padding: int) -> None:
        super().__init__()
        conv = nn.Conv2d(
            inputs, outputs, kernel, stride, padding, bias=False, padding_mode="reflect"
        )
        self.ffc = nn.ModuleDict({"convl2l": conv})
        self.bn_l = nn.BatchNorm2d(outputs)

    def forward(self, features: Tensor) -> Tensor:
        return F.relu(self.bn_l(self.ffc["convl2l"](features)), True)


class Split(LocalConv):
    """The encoder's last layer, which opens the global branch."""

    def __init__(self, inputs: int, local: int, wide: int) -> None:
        super().__init__(inputs, local, 3, 2, 1)
        self.ffc["convl2g"] = _reflecting(inputs, wide, 2)
        self.bn_g = nn.BatchNorm2d(wide)

    def forward(self, features: Tensor) -> Branches:  # type: ignore[override]
        local, wide = self.ffc["convl2l"](features), self.ffc["convl2g"](features)
        return F.relu(self.bn_l(local), True), F.relu(self.bn_g(wide), True)


class Join(nn.Module):
    def forward(self, branches: Branches) -> Tensor:
        return torch.cat(branches, 1)


class FFCGenerator(nn.Module):
    """Fills holes. The defaults give the paper's 19,073,155 parameters.

    `downsamplings` layers each halve the size and double the `width`; `blocks` residual blocks
    then treat `global_ratio` of the channels in the frequency domain.
    """

    def __init__(
        self, width: int = 64, blocks: int = 6, downsamplings: int = 3, global_ratio: float = 0.75
    ) -> None:
        super().__init__()
        #: H and W are multiples of this, and at least twice it.
        self.size_multiple = 2**downsamplings
        widths = [width * 2**step for step in range(downsamplings + 1)]
        wide = int(widths[-1] * global_ratio)
        local = widths[-1] - wide
        layers: list[nn.Module] = [nn.ReflectionPad2d(3), LocalConv(4, width, 7, 1, 0)]
        layers += [LocalConv(inputs, 2 * inputs, 3, 2, 1) for inputs in widths[:-2]]
        layers.append(Split(widths[-2], local, wide))
        layers += [ResidualBlock(local, wide) for _ in range(blocks)]
        layers.append(Join())
        for outputs in reversed(widths[:-1]):
            up = nn.ConvTranspose2d(2 * outputs, outputs, 3, 2, padding=1, output_padding=1)
            layers += [up, nn.BatchNorm2d(outputs), nn.ReLU(True)]
        self.model = nn.Sequential(*layers, nn.ReflectionPad2d(3), nn.Conv2d(width, 3, 7))

    def forward(self, image: Tensor, hole: Tensor) -> Tensor:
        """The whole image redrawn, in float32, from its pixels outside the hole.

        `image` is N x 3 x H x W, from 0 to 1; `hole` is N x 1 x H x W, and 1 where to fill.
        """
        masked = torch.cat([image * (1 - hole), hole], 1)
        return self.model(masked.contiguous(memory_format=torch.channels_last)).float().sigmoid()
