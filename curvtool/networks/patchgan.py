"""The PatchGAN discriminator (Isola et al. 2017), shared by the inpainter and the synthesizer."""

from torch import Tensor, nn


class PatchDiscriminator(nn.Module):
    """Judges overlapping patches, of 70 pixels a side with the default three `layers`.

    Each of the `layers` halves the size and doubles the width. Two more convolutions keep the
    size, less one pixel each, so a side must be at least `3 * 2**layers` pixels.
    """

    def __init__(self, in_channels: int, width: int = 64, layers: int = 3) -> None:
        super().__init__()
        widths = [width * min(2**index, 8) for index in range(layers + 1)]
        first = nn.Sequential(nn.Conv2d(in_channels, width, 4, 2, 1), nn.LeakyReLU(0.2, True))
        self.stages = nn.ModuleList([first])
        for index in range(1, layers + 1):
            stride = 2 if index < layers else 1
            conv = nn.Conv2d(widths[index - 1], widths[index], 4, stride, 1, bias=False)
            norm = nn.BatchNorm2d(widths[index])
            self.stages.append(nn.Sequential(conv, norm, nn.LeakyReLU(0.2)))
        self.head = nn.Conv2d(widths[-1], 1, 4, padding=1)

    def forward(self, image: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Logits that each patch is real (a side of H / 2**layers - 2), and each stage's output."""
        features = []
        for stage in self.stages:
            image = stage(image)
            features.append(image)
        return self.head(image), features
