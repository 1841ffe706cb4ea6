"""Unpaired translation from (background, curves) to images: YoloCurvSeg, section 3.3.

Inside, images run from -1 to 1, and the source is the background with the curves as a last channel.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from mmengine.model import BaseModel
from mmengine.optim import OptimWrapperDict
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.curves.measurements import Measurements
from curvtool.errors import InputError
from curvtool.inference.tiling import blend_tiles
from curvtool.losses.contrastive import PatchContrast
from curvtool.models.adversarial import bare, passed_on
from curvtool.models.sketch import Sketch
from curvtool.networks.patchgan import PatchDiscriminator
from curvtool.networks.resnet_generator import ResnetGenerator
from curvtool.registry import MODELS
from curvtool.utils.device import autocast

Losses = dict[str, Tensor]


class Painter(nn.Module):
    """The generator G. With `residual`, it learns only the change to a `Sketch`."""

    def __init__(self, channels: int, width: int, blocks: int, residual: bool) -> None:
        super().__init__()
        self.network = ResnetGenerator(channels + 1, channels, width, blocks)
        self.sketch, self.residual = Sketch(channels), residual
        if residual:
            for parameter in self.network.layers[-1].parameters():
                nn.init.zeros_(parameter)

    def paint(self, source: Tensor, taps: Sequence[int] = ()) -> tuple[Tensor, list[Tensor]]:
        output, features = self.network(source, taps)
        output = output.float()
        if self.residual:
            sketch = 2 * self.sketch((source[:, :-1] + 1) / 2, source[:, -1:]) - 1
            output = output + torch.atanh(0.98 * sketch.clamp(-1, 1))
        return torch.tanh(output) / 0.98, features


class Critics(nn.Module):
    """A PatchGAN for each domain, under the least-squares loss.

    Real and fake images are normalised together, so that a difference in brightness stays visible.
    """

    def __init__(self, channels: Sequence[int], width: int, layers: int) -> None:
        super().__init__()
        self.critics = nn.ModuleList(PatchDiscriminator(c, width, layers) for c in channels)

    def forward(self, reals: Sequence[Tensor], fakes: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The critics' own loss, and the generator's."""
        losses = []
        for critic, *images in zip(self.critics, reals, fakes, strict=True):
            real, fake = critic(torch.cat(images))[0].float().chunk(2)
            own = ((real - 1).square().mean() + fake.square().mean()) / 2
            losses.append(torch.stack([own, (fake - 1).square().mean()]))
        own, generators = torch.stack(losses).sum(dim=0)
        return own, generators


class Translator(BaseModel):
    """The adversarial step. `generator(source, real)` gives real and fake batches of each domain
    and its other, weighted losses. `tile` is the size at which whole images are translated."""

    references: ClassVar = dict(channels="@channels", measurement="@measurement")

    def __init__(
        self,
        generator: Painter,
        discriminator: Critics,
        lambda_adv: float,
        measurement: str | None,
        arguments: dict,
    ) -> None:
        super().__init__()
        self.generator, self.discriminator, self.lambda_adv = generator, discriminator, lambda_adv
        self.tile: int | None = arguments["tile"]
        self.measurement, self._portable = measurement, arguments

    def portable_config(self) -> dict:
        return dict(self._portable, tile=self.tile)

    def init_weights(self) -> None:
        if self.measurement:
            bare(self.generator).sketch.fit(Measurements.load(self.measurement))

    def forward(self, source: Tensor) -> Tensor:  # type: ignore[override]
        """Background (0 to 1) and curves to an image (0 to 1)."""
        centred = torch.cat([2 * source[:, :-1] - 1, source[:, -1:]], dim=1)
        return ((bare(self.generator).paint(centred)[0] + 1) / 2).clamp(0, 1)

    def train_step(self, data: dict, optim_wrapper: OptimWrapperDict) -> Losses:  # type: ignore[override]
        batch = self.data_preprocessor(data, True)
        source, real = (
            torch.cat([2 * batch["image"] - 1, batch["label"]], dim=1),
            2 * batch["real"] - 1,
        )

        with optim_wrapper["generator"].optim_context(self.generator):
            reals, fakes, losses = self.generator(source, real)
        shown = [fake.detach().requires_grad_() for fake in fakes]
        with optim_wrapper["discriminator"].optim_context(self.discriminator):
            critic, adversarial = self.discriminator(reals, shown)
        losses["adv"] = passed_on(self.lambda_adv * adversarial, shown, fakes)
        loss = torch.stack(list(losses.values())).sum()
        optim_wrapper["generator"].update_params(loss)
        optim_wrapper["discriminator"].update_params(critic)
        return {
            name: value.detach() for name, value in dict(loss=loss, disc=critic, **losses).items()
        }

    @torch.no_grad()
    def translate(
        self, backgrounds: Sequence[np.ndarray], labels: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        device, multiple = next(self.parameters()).device, ResnetGenerator.size_multiple
        with autocast(device):
            return [
                blend_tiles(self, np.dstack(pair), self.tile, multiple, device)
                for pair in zip(backgrounds, labels, strict=True)
            ]


class ContrastivePainter(Painter):
    def __init__(
        self, channels: int, width: int, blocks: int, residual: bool,
        layers: Sequence[int], temperature: float, lambdas: tuple[float, float],
    ) -> None:  # fmt: skip
        super().__init__(channels, width, blocks, residual)
        if max(layers) >= 12 + blocks:
            raise InputError(
                f"layers={layers}: with {blocks} blocks the encoder ends at {11 + blocks}"
            )
        widths = [
            channels + 1 if layer == 0 else width * 2 ** min(layer // 4, 2)
            for layer in sorted(layers)
        ]
        self.contrast = PatchContrast(widths, temperature=temperature)
        self.layers, self.lambdas = layers, lambdas

    def forward(self, source: Tensor, real: Tensor) -> tuple[list[Tensor], list[Tensor], Losses]:
        inputs = torch.cat([source, F.pad(real, (0, 0, 0, 0, 0, 1))])
        painted, keys = self.paint(inputs, self.layers)
        # Without the curves beside it, the output must show them, and gains marks that no real
        # image has. That is the price of alignment only where no sketch provides it.
        again = torch.cat([painted, inputs[:, -1:] * self.residual], dim=1)
        _, queries = self.network(again, self.layers, finish=False)
        contrast, identity = self.contrast(queries, keys).view(2, -1).mean(dim=1)
        losses = dict(contrast=self.lambdas[0] * contrast, identity=self.lambdas[1] * identity)
        return [real], [painted[: len(source)]], losses


@MODELS.register_module()
class ContrastiveTranslator(Translator):
    """The paper's synthesizer, with the weights of equation 9."""

    def __init__(
        self,
        channels: int,
        width: int = 64,
        blocks: int = 9,
        residual: bool = True,
        critic_layers: int = 2,
        layers: Sequence[int] = (0, 4, 8, 12, 16),
        temperature: float = 0.07,
        lambda_adv: float = 1.0,
        lambda_c: float = 1.0,
        lambda_id: float = 0.5,
        measurement: str | None = None,
        tile: int | None = None,
    ) -> None:
        shape: dict[str, Any] = dict(
            channels=channels, width=width, blocks=blocks, residual=residual, layers=layers
        )
        generator = ContrastivePainter(
            **shape, temperature=temperature, lambdas=(lambda_c, lambda_id)
        )
        arguments = dict(shape, critic_layers=critic_layers, tile=tile)
        super().__init__(
            generator, Critics([channels], width, critic_layers), lambda_adv, measurement, arguments
        )


class CyclePainter(Painter):
    def __init__(
        self, channels: int, width: int, blocks: int, residual: bool, lambda_cycle: float
    ) -> None:
        super().__init__(channels, width, blocks, residual)
        self.inverse = ResnetGenerator(channels, channels + 1, width, blocks)
        self.lambda_cycle = lambda_cycle

    def forward(self, source: Tensor, real: Tensor) -> tuple[list[Tensor], list[Tensor], Losses]:
        painted, _ = self.paint(source)
        restored, taken_apart = self.inverse(torch.cat([painted, real]))[0].float().tanh().chunk(2)
        cycle = F.l1_loss(restored, source) + F.l1_loss(self.paint(taken_apart)[0], real)
        return [real, source], [painted, taken_apart], dict(cycle=self.lambda_cycle * cycle)


@MODELS.register_module()
class CycleTranslator(Translator):
    """CycleGAN (Zhu et al. 2017) in the synthesizer's place, as in the paper's ablation."""

    def __init__(
        self,
        channels: int,
        width: int = 64,
        blocks: int = 9,
        residual: bool = True,
        critic_layers: int = 2,
        lambda_cycle: float = 10.0,
        measurement: str | None = None,
        tile: int | None = None,
    ) -> None:
        shape: dict[str, Any] = dict(
            channels=channels, width=width, blocks=blocks, residual=residual
        )
        critics = Critics([channels, channels + 1], width, critic_layers)
        arguments = dict(shape, critic_layers=critic_layers, tile=tile)
        super().__init__(
            CyclePainter(**shape, lambda_cycle=lambda_cycle), critics, 1.0, measurement, arguments
        )
