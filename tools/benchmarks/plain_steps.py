"""Training steps as one first writes them: float32, PyTorch's default layout, layers and Adam.

Each has our network and our losses. The GANs update the discriminator first, so it must see the
generated images twice, where ours sees them once. They do no other pass that ours leave out.
"""

from collections.abc import Callable
from itertools import chain

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from curvtool.losses.contrastive import PatchContrast
from curvtool.networks.blocks import Dropout, Widen
from curvtool.networks.ffc import FFCGenerator
from curvtool.networks.iternet import IterNet
from curvtool.networks.patchgan import PatchDiscriminator, RowNorm
from curvtool.networks.resnet_generator import InstanceNorm, ResnetGenerator
from curvtool.networks.weights import frozen_timm
from curvtool.networks.wide_conv import ImageConv, WideConv, WideUpConv

Batch = dict[str, Tensor]
Step = Callable[[Batch], float]


def stock(network: nn.Module, device: torch.device) -> nn.Module:
    """The network with PyTorch's own layers in place of our faster ones."""
    width = 0
    for name, layer in list(network.named_modules()):
        width = getattr(layer, "out_channels", width)
        if isinstance(layer, InstanceNorm):
            network.set_submodule(name, nn.InstanceNorm2d(width))
        elif isinstance(layer, Dropout | Widen | RowNorm | ImageConv | WideConv | WideUpConv):
            layer.__class__ = type(layer).__bases__[0]
    return network.to(device)


def update(optimizer: torch.optim.Optimizer, loss: Tensor) -> float:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


def dice_cross_entropy(logits: Tensor, label: Tensor) -> Tensor:
    curves = logits.softmax(1)[:, 1]
    return F.cross_entropy(logits, label) + 1 - 2 * (curves * label).sum() / (curves + label).sum()


def feature_distance(features: list[Tensor], targets: list[Tensor]) -> Tensor:
    pairs = zip(features, targets, strict=True)
    return torch.stack([F.mse_loss(a, b.detach()) for a, b in pairs]).mean()


def iternet(device: torch.device) -> Step:
    network = stock(IterNet(3), device)
    optimizer = torch.optim.Adam(network.parameters(), 1e-4)

    def step(batch: Batch) -> float:
        label = batch["label"][:, 0].long()
        losses = [dice_cross_entropy(logits, label) for logits in network(batch["image"])]
        return update(optimizer, torch.stack(losses).mean())

    return step


def inpainter(device: torch.device) -> Step:
    generator, critic = stock(FFCGenerator().model, device), stock(PatchDiscriminator(3), device)
    resnet = frozen_timm("resnet50.a1_in1k", pretrained=False, output_stride=8).to(device)
    optimizers = [torch.optim.Adam(part.parameters(), 1e-4) for part in (generator, critic)]

    def perceived(image: Tensor) -> list[Tensor]:
        return resnet.forward_intermediates(image, 4, intermediates_only=True)

    def step(batch: Batch) -> float:
        real, hole = batch["image"], batch["hole"]
        fake = generator(torch.cat([real * (1 - hole), hole], 1)).sigmoid()
        probe = real.clone().requires_grad_()
        real_logits, real_features = critic.requires_grad_(True)(probe)
        (slope,) = torch.autograd.grad(real_logits.sum(), probe, create_graph=True)
        own = F.softplus(-real_logits).mean() + F.softplus(critic(fake.detach())[0]).mean()
        update(optimizers[1], 3 * own + 1e-4 * slope.square().sum() / len(real))

        logits, features = critic.requires_grad_(False)(fake)
        loss = feature_distance(perceived(fake), perceived(real)) + 3 * F.softplus(-logits).mean()
        loss += 10 * feature_distance(features, real_features) + 10 * F.l1_loss(fake, real)
        return update(optimizers[0], loss)

    return step


def synthesizer(device: torch.device) -> Step:
    generator = stock(ResnetGenerator(4, 3).layers, device)
    critic = stock(PatchDiscriminator(3, layers=2), device)
    contrast = PatchContrast([4, 128, 256, 256, 256]).to(device)
    groups = chain(generator.parameters(), contrast.parameters()), critic.parameters()
    optimizers = [torch.optim.Adam(group, 1e-4) for group in groups]

    def run(x: Tensor, depth: int | None = None) -> tuple[Tensor, list[Tensor]]:
        outputs = [x := layer(x) for layer in list(generator.children())[:depth]]
        return x, outputs[:17:4]

    def step(batch: Batch) -> float:
        real, curves = batch["real"], torch.cat([batch["label"], 0 * batch["label"]])
        painted, keys = run(torch.cat([torch.cat([batch["image"], real]), curves], 1))
        painted = painted.tanh()
        fake = painted[: len(real)]
        critic.requires_grad_(True)
        own = (critic(real)[0] - 1).square().mean() + critic(fake.detach())[0].square().mean()
        update(optimizers[1], own / 2)

        _, queries = run(torch.cat([painted, curves], 1), depth=17)
        adversarial = (critic.requires_grad_(False)(fake)[0] - 1).square().mean()
        return update(optimizers[0], adversarial + 1.5 * contrast(queries, keys).mean())

    return step
