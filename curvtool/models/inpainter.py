"""The inpainter: an FFC generator trained against a PatchGAN (equations 2 to 6)."""

from pathlib import Path

import numpy as np
import torch
from mmengine.model import BaseModel
from mmengine.optim import OptimWrapperDict
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.errors import InputError
from curvtool.imaging.filling import texture_fill
from curvtool.imaging.images import to_channels
from curvtool.inference.tiling import blend_tiles
from curvtool.losses.masked import masked_mean
from curvtool.losses.perceptual import PerceptualLoss, feature_distance
from curvtool.models.adversarial import bare, passed_on
from curvtool.models.batch_fill import batch_texture_fill
from curvtool.networks.ffc import FFCGenerator
from curvtool.networks.patchgan import PatchDiscriminator
from curvtool.networks.weights import check_fit, read_lama
from curvtool.registry import MODELS
from curvtool.utils.device import autocast, to_numpy, to_tensor


def _patch_loss(logits: Tensor, is_real: Tensor | float, weight: Tensor) -> Tensor:
    """Cross-entropy of each patch, counted by the share of its pixels that have weight."""
    labels = torch.zeros_like(logits, dtype=torch.float32) + is_real
    losses = F.binary_cross_entropy_with_logits(logits.float(), labels, reduction="none")
    return masked_mean(losses, F.adaptive_avg_pool2d(weight, (logits.shape[2], logits.shape[3])))


@MODELS.register_module()
class Inpainter(BaseModel):
    """Learns to fill random holes, in order to fill the dilated skeleton afterwards.

    `weights` is a published LaMa file to start from, whose block count replaces `blocks`.
    `perceptual` holds the arguments of `PerceptualLoss`. The lambdas are those of equation 6.

    Two options, not in the paper, serve training from scratch. `lambda_l1` weighs an L1 loss.
    With `residual` the generator learns only what to add to `texture_fill`, since a fill whose
    colour is a few levels off shows as a curve again. It is on unless `weights` are given.
    """

    def __init__(
        self,
        width: int = 64,
        blocks: int = 6,
        downsamplings: int = 3,
        global_ratio: float = 0.75,
        discriminator_width: int = 64,
        discriminator_layers: int = 3,
        weights: str | None = None,
        perceptual: dict | None = None,
        lambda_adv: float = 3.0,
        lambda_dp: float = 10.0,
        lambda_gp: float = 1e-4,
        lambda_l1: float = 0.0,
        residual: bool | None = None,
        tile: int = 1024,
        data_preprocessor: dict | nn.Module | None = None,
    ) -> None:
        if isinstance(data_preprocessor, dict):
            data_preprocessor = MODELS.build(data_preprocessor)
        super().__init__(data_preprocessor)
        self.weights = None if weights is None else Path(weights)
        # Optimizers are built before `init_weights`, so the file must shape the generator now.
        if self.weights is not None:
            state, blocks = read_lama(self.weights)
        self.generator = FFCGenerator(width, blocks, downsamplings, global_ratio)
        if self.weights is not None:
            check_fit(self.generator, state, self.weights)
        self.discriminator = PatchDiscriminator(3, discriminator_width, discriminator_layers)
        self.perceptual = PerceptualLoss(**(perceptual or {}))
        self.lambda_adv = lambda_adv
        self.lambda_dp = lambda_dp
        self.lambda_gp = lambda_gp
        self.lambda_l1 = lambda_l1
        self.residual = weights is None if residual is None else residual
        if self.residual:
            for parameter in self.generator.model[-1].parameters():
                nn.init.zeros_(parameter)
        self.tile = tile
        self._portable = {
            "width": width,
            "blocks": blocks,
            "downsamplings": downsamplings,
            "global_ratio": global_ratio,
            "discriminator_width": discriminator_width,
            "discriminator_layers": discriminator_layers,
            "residual": self.residual,
            "tile": tile,
        }
        self.to(memory_format=torch.channels_last)

    def portable_config(self) -> dict:
        """Constructor arguments, naming no file, for a model that takes this one's state dict."""
        return dict(self._portable)

    def init_weights(self) -> None:
        self.perceptual.init_weights()
        if self.weights is not None:
            bare(self.generator).load_state_dict(read_lama(self.weights)[0])

    def forward(self, image: Tensor, hole: Tensor) -> Tensor:  # type: ignore[override]
        drawn = self.generator(image, hole)
        if not self.residual:
            return drawn
        if self.training and not image.is_cpu:
            fill = batch_texture_fill(image, hole > 0.5)
        else:
            pairs = zip(to_numpy(image), to_numpy(hole)[..., 0] > 0.5, strict=True)
            fills = [texture_fill(one, gap, ~gap) for one, gap in pairs]
            fill = to_tensor(np.stack(fills), image.device)
        # A fifth of the generator's range is ample, and its first steps cannot swamp the fill.
        return fill + 0.2 * (2 * drawn - 1)

    def train_step(  # type: ignore[override]
        self, data: dict, optim_wrapper: OptimWrapperDict
    ) -> dict[str, Tensor]:
        """Update both networks from one batch of `image`, `hole` and `weight`.

        Pixels of weight 0 are holes to the generator. In both the real and the generated image
        they become the crop's mean colour, so that no loss learns from them.
        """
        batch = self.data_preprocessor(data, True)
        image, hole, weight = batch["image"].expand(-1, 3, -1, -1), batch["hole"], batch["weight"]
        valid = weight > 0
        area = weight.sum((2, 3), keepdim=True).clamp(min=1e-6)
        blank = (image * weight).sum((2, 3), keepdim=True) / area
        real = torch.where(valid, image, blank).contiguous(memory_format=torch.channels_last)
        for_generator, for_discriminator = (
            optim_wrapper["generator"],
            optim_wrapper["discriminator"],
        )

        with for_generator.optim_context(self.generator):
            fake = torch.where(valid, self(real, torch.where(valid, hole, 1.0)), blank)
            hrp = self.perceptual(fake, real)
        probe = real.detach().requires_grad_(self.lambda_gp > 0)
        shown = fake.detach().requires_grad_()
        with for_discriminator.optim_context(self.discriminator):
            real_logits, real_features = self.discriminator(probe)
            fake_logits, features = self.discriminator(shown)

        adv = _patch_loss(fake_logits, 1.0, weight)  # equation 4
        dp = feature_distance(features, real_features)
        l1 = masked_mean((fake - real).abs(), weight)
        judged = passed_on(self.lambda_adv * adv + self.lambda_dp * dp, [shown], [fake])
        loss = hrp + judged + self.lambda_l1 * l1
        for_generator.update_params(loss)

        # Equation 3: only the generated patches that touch a hole are fake.
        untouched = 1 - F.adaptive_max_pool2d(hole * valid, fake_logits.shape[2:])
        critic = _patch_loss(real_logits, 1.0, weight) + _patch_loss(fake_logits, untouched, weight)
        gp = critic.new_zeros(())
        if self.lambda_gp > 0:
            (slope,) = torch.autograd.grad(real_logits.float().sum(), probe, create_graph=True)
            gp = slope.square().sum((1, 2, 3)).mean()
        for_discriminator.update_params(self.lambda_adv * critic + self.lambda_gp * gp)

        log = {"loss": loss, "hrp": hrp, "adv": adv, "dp": dp, "l1": l1, "disc": critic, "gp": gp}
        return {name: value.detach() for name, value in log.items()}

    @torch.no_grad()
    def inpaint(self, image: np.ndarray, hole: np.ndarray) -> np.ndarray:
        """A copy of the image, of any size, in which the hole's pixels are redrawn."""
        if image.shape[:2] != hole.shape:
            raise InputError(f"the hole's shape {hole.shape} is not the image's {image.shape[:2]}")
        generator, was_training = bare(self.generator), self.training
        self.eval()
        device = next(generator.parameters()).device
        with autocast(device):
            drawn = blend_tiles(
                lambda tile: self(tile[:, :3], tile[:, 3:]),
                np.dstack([to_channels(image, 3), hole]),
                self.tile,
                generator.size_multiple,
                device,
            )
        self.train(was_training)
        if (image == image[..., :1])[~hole].all():
            drawn = drawn.mean(2, keepdims=True)
        return np.where(hole[..., None], drawn.clip(0, 1), image)
