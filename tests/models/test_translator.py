from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

from curvtool.engine.optim import build_optimizers
from curvtool.losses.contrastive import PatchContrast
from curvtool.networks.resnet_generator import ResnetGenerator
from curvtool.registry import MODELS
from tests.toy import drawn

ADAM = dict(type="AutocastOptimWrapper", optimizer=dict(type="Adam", lr=1e-3))


def test_the_generator_has_the_papers_size_and_layers():
    generator = ResnetGenerator(4, 3)
    assert sum(p.numel() for p in generator.parameters()) / 1e6 == pytest.approx(11.38, abs=0.005)
    _, features = generator(torch.rand(1, 4, 16, 16), (0, 4, 8, 12, 16))
    assert [f.shape[1:3] for f in features] == [(4, 22), (128, 16), (256, 8), (256, 4), (256, 4)]


def test_the_contrastive_loss_is_equation_7():
    loss = PatchContrast([2], temperature=0.5)
    loss.heads[0] = nn.Identity()
    inputs = torch.tensor([[1.0, 0], [0, 1]]).view(1, 2, 1, 2)
    assert loss([inputs], [inputs]).item() == pytest.approx(-np.log(np.e**2 / (np.e**2 + 1)))
    assert loss([inputs.flip(3)], [inputs]).item() == pytest.approx(-np.log(1 / (np.e**2 + 1)))


@pytest.mark.parametrize("kind", ["ContrastiveTranslator", "CycleTranslator"])
def test_a_translator_starts_as_the_identity_and_every_weight_learns(kind):
    model = MODELS.build(dict(type=kind, channels=3, width=4, tile=32))
    image, mask = drawn(shape=(37, 53))
    assert np.abs(model.translate([image], [mask.astype(np.float32)])[0] - image).max() < 1e-4

    before = {name: value.clone() for name, value in model.named_parameters() if "weight" in name}
    optimizers = build_optimizers(model, dict(generator=ADAM, discriminator=ADAM))
    batch = dict(
        image=torch.rand(1, 3, 32, 32),
        real=torch.rand(1, 3, 32, 32),
        label=torch.rand(1, 1, 32, 32),
    )
    for _ in range(2):
        assert torch.isfinite(model.train_step(batch, optimizers)["loss"])
    assert not [
        name for name, value in before.items() if torch.equal(value, model.get_parameter(name))
    ]


@pytest.mark.parametrize("kind", ["ContrastiveTranslator", "CycleTranslator"])
def test_each_network_follows_the_gradient_of_its_own_loss(kind):
    torch.manual_seed(0)
    model = MODELS.build(dict(type=kind, channels=1, width=2, blocks=5, residual=False))
    plain, (image, label, real) = deepcopy(model), torch.rand(3, 1, 1, 16, 16)
    sgd = dict(type="OptimWrapper", optimizer=dict(type="SGD", lr=1))
    optimizers = build_optimizers(model, dict(generator=sgd, discriminator=sgd))
    torch.manual_seed(1)
    model.train_step(dict(image=image, label=label, real=real), optimizers)

    torch.manual_seed(1)
    reals, fakes, others = plain.generator(torch.cat([2 * image - 1, label], 1), 2 * real - 1)
    losses = dict(
        generator=sum(others.values()) + plain.discriminator(reals, fakes)[1],
        discriminator=plain.discriminator(reals, [fake.detach() for fake in fakes])[0],
    )
    for part, loss in losses.items():
        before, after = (list(getattr(one, part).parameters()) for one in (plain, model))
        expected = torch.cat([one.flatten() for one in torch.autograd.grad(loss, before)])
        found = torch.cat([(a - b).flatten() for a, b in zip(before, after, strict=True)])
        assert (found - expected).norm() < 1e-3 * expected.norm()
