from contextlib import contextmanager

import numpy as np
import pytest
import torch
from mmengine.model import MMSeparateDistributedDataParallel
from mmengine.optim import OptimWrapper, OptimWrapperDict
from torch.nn import functional as F

from curvtool.errors import InputError
from curvtool.models.inpainter import Inpainter

PARTS = ("generator", "discriminator")


class Bfloat16(OptimWrapper):
    @contextmanager
    def optim_context(self, model):
        with super().optim_context(model), torch.autocast("cpu", torch.bfloat16):
            yield


def tiny(**options):
    torch.manual_seed(0)
    perceptual = {"network": "test_resnet", "pretrained": False}
    return Inpainter(4, 1, discriminator_width=4, perceptual=perceptual, **options)


def batch(channels=3):
    torch.manual_seed(1)
    image = 0.2 + 0.05 * torch.rand(2, channels, 32, 32)
    hole, weight = torch.zeros(2, 1, 32, 32), torch.ones(2, 1, 32, 32)
    hole[..., 4:14, 4:20] = 1
    weight[..., 10:16] = 0
    return {"image": image, "hole": hole, "weight": weight}


def train(model, data, steps=1, wrapper=OptimWrapper):
    bare = getattr(model, "module", model)
    bare.init_weights()
    optimizers = {part: torch.optim.Adam(getattr(bare, part).parameters(), 0.01) for part in PARTS}
    wrappers = OptimWrapperDict(**{part: wrapper(optimizers[part]) for part in PARTS})
    return [model.train_step(data, wrappers) for _ in range(steps)]


def same(first, second):
    return all(map(torch.equal, first.parameters(), second.parameters()))


def test_the_loss_is_equation_6_and_both_networks_learn_in_bfloat16():
    model = tiny()
    (log,) = train(model, batch(channels=1), wrapper=Bfloat16)
    assert all(value > 0 and not value.requires_grad for value in log.values())
    torch.testing.assert_close(log["loss"], log["hrp"] + 3 * log["adv"] + 10 * log["dp"])
    assert not any(same(getattr(model, part), getattr(tiny(), part)) for part in PARTS)
    assert {key.split(".")[0] for key in model.state_dict()} == set(PARTS)


def test_training_approaches_the_image():
    logs = train(tiny(lambda_l1=10, residual=False), batch(), steps=8)
    assert logs[-1]["l1"] < logs[0]["l1"] / 2


def test_each_network_learns_only_from_its_own_losses():
    plain, other_generator, other_penalty = tiny(), tiny(lambda_dp=0), tiny(lambda_gp=1)
    for model in (plain, other_generator, other_penalty):
        train(model, batch())
    assert [same(getattr(plain, p), getattr(other_generator, p)) for p in PARTS] == [False, True]
    assert [same(getattr(plain, p), getattr(other_penalty, p)) for p in PARTS] == [True, False]


def test_a_step_has_the_gradients_of_the_plain_formulation():
    model, plain = (tiny(residual=False, lambda_gp=0.1) for _ in range(2))
    data = batch() | dict(weight=torch.ones(2, 1, 32, 32))
    data["hole"][..., ::8, ::8] = 1  # So every generated patch counts as fake.
    model.init_weights(), plain.init_weights()
    wrappers = {p: OptimWrapper(torch.optim.SGD(getattr(model, p).parameters(), 1)) for p in PARTS}
    model.train_step(data, OptimWrapperDict(**wrappers))

    real, critic = data["image"].clone().requires_grad_(), plain.discriminator
    fake = plain.generator(data["image"], data["hole"])
    (real_logits, targets), (logits, features) = critic(real), critic(fake)
    (slope,) = torch.autograd.grad(real_logits.sum(), real, create_graph=True)
    gaps = [F.mse_loss(a, b.detach()) for a, b in zip(features, targets, strict=True)]
    own = F.softplus(-real_logits).mean() + F.softplus(critic(fake.detach())[0]).mean()
    losses = (
        plain.perceptual(fake, real) + 3 * F.softplus(-logits).mean() + 10 * sum(gaps) / len(gaps),
        3 * own + 0.1 * slope.square().sum() / 2,
    )
    for part, loss in zip(PARTS, losses, strict=True):
        before, after = (list(getattr(one, part).parameters()) for one in (plain, model))
        expected = torch.cat([one.flatten() for one in torch.autograd.grad(loss, before)])
        found = torch.cat([(a - b).flatten() for a, b in zip(before, after, strict=True)])
        assert (found - expected).norm() < 1e-3 * expected.norm()


def test_pixels_of_weight_zero_teach_nothing():
    plain, with_curve, data = tiny(lambda_l1=1), tiny(lambda_l1=1), batch()
    train(plain, data, steps=2)
    train(with_curve, data | {"image": torch.where(data["weight"] > 0, data["image"], 1)}, steps=2)
    assert same(plain, with_curve)
    (log,) = train(plain, data | {"weight": 0 * data["weight"]})
    assert log["loss"] == 0 and all(p.isfinite().all() for p in plain.parameters())


@pytest.mark.skipif(torch.cuda.is_available(), reason="the wrapper would move to the GPU")
def test_separate_ddp_wrappers_train_as_the_bare_model_does(tmp_path):
    plain, wrapped = tiny(), tiny()
    train(plain, batch(), steps=3)
    torch.distributed.init_process_group(
        "gloo", (tmp_path / "group").as_uri(), world_size=1, rank=0
    )
    try:
        train(MMSeparateDistributedDataParallel(wrapped), batch(), steps=3)
    finally:
        torch.distributed.destroy_process_group()
    assert same(plain, wrapped)


@pytest.mark.parametrize("shape", [(5, 3, 1), (37, 50, 3), (70, 130, 1)])
def test_inpainting_redraws_the_hole_alone_at_any_size(shape):
    rng, model = np.random.default_rng(0), tiny(tile=64)
    image, hole = rng.random(shape, np.float32), rng.random(shape[:2]) < 0.3
    result = model.inpaint(image, hole)
    assert result.shape == shape and result.dtype == np.float32
    assert np.array_equal((result != image).any(2), hole)
    erased = image * ~hole[..., None]
    np.testing.assert_allclose(model.inpaint(erased, hole), result, atol=1e-6)
    assert model.generator.training


def test_the_residual_form_starts_without_a_colour_cast_and_grey_stays_grey():
    image, hole = np.full((40, 40, 3), 0.1, np.float32), np.zeros((40, 40), bool)
    hole[:, 18:24] = True
    cast = tiny(residual=False).inpaint(image, hole)
    assert np.ptp(cast, axis=2).max() == 0 and abs(cast - image).max() > 0.2
    image[..., 0] = 0.8
    assert abs(tiny().inpaint(image, hole) - image).max() < 0.02


def test_a_hole_of_another_size_is_refused():
    with pytest.raises(InputError, match=r"\(4, 5\) is not the image's \(4, 4\)"):
        tiny().inpaint(np.zeros((4, 4, 1), np.float32), np.zeros((4, 5), bool))
