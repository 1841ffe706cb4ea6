"""What each trainable baseline selects and learns, with planted predictions."""

import math

import numpy as np
import pytest
import torch
from torch import nn

from curvtool.baselines.branches import DAST, DBDM, divergence
from curvtool.baselines.ensembles import USTM, LocatedBank, Scribble2Label
from curvtool.baselines.peers import PeerTeaching
from curvtool.baselines.regularizers import Regularized
from curvtool.baselines.tree_energy import TreeEnergy
from curvtool.datasets.patches import Patches
from curvtool.datasets.sources import Bank
from curvtool.engine.loop import stack_patches
from curvtool.errors import InputError

SEGMENTOR = dict(
    type="Segmentor",
    channels=1,
    network=dict(type="UNet", widths=(4, 8), dropout=(), fold=2),
    loss=dict(type="DiceCrossEntropy", cross_entropy=1, dice=0),
)


def row(*values):
    return torch.tensor(values, dtype=torch.float32).view(1, 1, 1, -1)


def plant(segmentor, probability):
    """Make it predict `probability`. The logits' gradient shows which pixels it learns from."""
    logits = probability.logit().requires_grad_()
    segmentor.forward = lambda image: logits
    return logits


def learned(loss, logits):
    return torch.autograd.grad(loss, logits, retain_graph=True)[0].flatten().sign().neg().tolist()


def noise(*shape):
    torch.manual_seed(0)
    image = torch.rand(*shape)
    return image, (image > 0.5).float(), (torch.rand_like(image) > 0.5).float()


def test_a_regularizer_is_added_to_the_loss_on_the_scribbles():
    model = Regularized(SEGMENTOR, dict(type="Entropy"), factor=0.1)
    plant(model.segmentor, row(0.5, 0.5))
    losses = model(row(0, 0), row(1, 0), row(1, 0))
    assert [loss.item() for loss in losses.values()] == pytest.approx([math.log(2), 0.1])


def test_ramps_are_shares_of_the_run():
    model, values = USTM(SEGMENTOR), []
    for step, steps in [(0, 10), (5, 10), (500, 1000), (9, 10)]:
        with torch.no_grad():
            model.begin_step(step, steps)
        values.append(model.ramp(0.2, 0.8))
    assert values == pytest.approx([math.exp(-5), math.exp(-1.25), math.exp(-1.25), 1])


@torch.no_grad()
def test_ustms_teacher_is_a_plain_and_then_a_running_mean_of_the_segmentor():
    model, seen = USTM(SEGMENTOR, decay=0.6), []
    for step, value in enumerate([9, 1, 3, 7]):
        model.segmentor.network.head.bias.fill_(value)
        model.begin_step(step, 4)
        seen.append(model.teacher.network.head.bias[0].item())
    assert seen == pytest.approx([9, 1, 2, 0.6 * 2 + 0.4 * 7])


def test_ustm_follows_its_teacher_through_a_turn_and_only_where_it_is_certain():
    model, views = USTM(SEGMENTOR, noise=0, passes=2), set()
    model.teacher.forward = lambda image: (
        views.add(tuple(image.flatten().tolist())) or image.logit()
    )
    plant(model.segmentor, torch.full((1, 1, 2, 2), 0.6))
    # 0.3 has 0.88 bits: too uncertain at the start, but not at the end.
    image = row(0.9, 0.3, 0.1, 0.45).view(1, 1, 2, 2)
    for model.progress, squares in [(0, [0.09, 0.25]), (0.7, [0.09, 0.09, 0.25])]:
        for seed in range(4):
            torch.manual_seed(seed)
            loss = model(image, image, image)["loss_consistency"].item()
            assert loss == pytest.approx(model.ramp() * np.mean(squares), rel=1e-4)
    assert len(views) > 2


@pytest.fixture
def bank(tmp_path):
    rng = np.random.default_rng(0)
    for index, shape in enumerate([(24, 20), (18, 26)]):
        image = rng.random((*shape, 1))
        Bank.write(tmp_path, index, dict(image=image, label=image[..., 0] > 0.5))
    return tmp_path


def test_a_located_patch_knows_where_its_pixels_came_from(bank):
    patches = Patches([dict(type="LocatedBank", folder=str(bank))], size=16, channels=1)
    batch = stack_patches(patches.__getitems__([(0, number) for number in range(6)]))
    assert set(batch["label"][:, 1].unique().tolist()) == {0, 1}
    for image, (_, index, rows, columns) in zip(batch["image"], batch["label"].long(), strict=True):
        whole = LocatedBank(bank)[index[0, 0]]["image"][..., 0]
        assert np.allclose(image[0], whole[rows, columns], atol=3e-3)


@torch.no_grad()
def test_scribble2label_averages_its_predictions_of_whole_images_now_and_then(bank):
    model, seen = Scribble2Label(dict(SEGMENTOR, zoom=2), bank, rate=0.5, updates=3), []
    model.segmentor.forward = lambda image: image.logit()
    for step in range(6):
        model.begin_step(step, 6)
        seen.append(model.averages[1, :18, :26].numpy().copy())
    image = Bank(bank)[1]["image"][..., 0]
    for average, share in zip(seen, [0, 0, 0.5, 0.5, 0.75, 0.75], strict=True):
        assert np.allclose(average, 0.5 + share * (image - 0.5), atol=2e-3)


def test_scribble2label_learns_confident_averages_off_the_scribbles_after_its_warm_up(bank):
    model = Scribble2Label(SEGMENTOR, bank)
    model.averages[1, 2, :4] = torch.tensor([0.9, 0.1, 0.7, 0.9])
    logits = plant(model.segmentor, row(0.5, 0.5, 0.5, 0.5))
    label = torch.cat([row(0, 0, 0, 0), row(1, 1, 1, 1), row(2, 2, 2, 2), row(0, 1, 2, 3)], 1)
    for model.progress, expected in [(0.05, [0, 0, 0, -1]), (0.5, [1, -1, 0, -1])]:
        losses = model(logits, label, row(0, 0, 0, 1))
        assert learned(sum(losses.values()), logits) == expected
    assert losses["loss_pseudo"].item() == pytest.approx(0.5 * math.log(2))


def test_the_second_decoder_trains_the_shared_encoder_and_not_the_first_decoder():
    model = DBDM(SEGMENTOR, dropout=0)
    image = noise(2, 1, 16, 16)[0]
    model.both_logits(image)[1].square().sum().backward()
    network = model.segmentor.network
    assert all(weight.grad is not None for weight in network.encoder.parameters())
    assert all(weight.grad is None for weight in network.decoder.parameters())
    model.second.load_state_dict(model.segmentor.state_dict(), strict=False)
    assert torch.equal(*model.both_logits(image))
    for level in model.borrowed:
        level.dropout = nn.Dropout2d(0.5)
    assert not torch.equal(*model.both_logits(image))


@pytest.mark.parametrize(("ratio", "pseudo"), [(0.2, [1, 1, 0]), (0.8, [1, 0, 0])])
def test_dbdms_decoders_learn_the_hard_label_of_their_random_mixture(ratio, pseudo, monkeypatch):
    model, both = DBDM(SEGMENTOR), [row(0.9, 0.8, 0.1), row(0.7, 0.2, 0.3)]
    model.both_logits = lambda image: [one.logit() for one in both]
    monkeypatch.setattr(torch, "rand", lambda shape: torch.tensor(ratio))
    dice = [
        1 - (2 * (p * y).sum() + 1) / (p.square().sum() + y.sum() + 1)
        for one in both
        for p, y in ((one, row(*pseudo)), (1 - one, 1 - row(*pseudo)))
    ]
    losses = model(both[0], row(1, 0, 0), row(1, 0, 0))
    assert losses["loss_pseudo"].item() == pytest.approx(0.5 * np.mean(dice))
    assert losses["loss_seg"].item() == pytest.approx(-math.log(0.9 * 0.7) / 2)


def test_the_tree_energy_trains_its_embedding_on_a_patch_of_any_size():
    model = TreeEnergy(SEGMENTOR)
    model(*noise(2, 1, 13, 18))["loss_tree"].backward()
    assert model.embed.weight.grad.abs().min() > 0


@pytest.mark.parametrize("method", [DBDM, DAST, TreeEnergy])
def test_methods_that_reach_inside_the_network_ask_for_a_unet(method):
    with pytest.raises(InputError, match="needs a UNet, not CS2Net"):
        method(dict(SEGMENTOR, network=dict(type="CS2Net", widths=(8, 8, 16))))


@pytest.mark.parametrize(
    ("networks", "expected"),
    [
        (2, [[1, 0, 1, 1, 0], [0, 1, 1, 1, 0]]),
        (3, [[1, 0, 0, 1, 0], [0, 1, 0, 1, 0], [0, 0, 1, 1, 0]]),
    ],
    ids=["coteaching", "trinet"],
)
def test_a_network_learns_the_pixels_that_all_its_peers_fit_well(networks, expected):
    model = PeerTeaching(SEGMENTOR, networks, forget=0.25)
    # Network i fits pixel i worst. The last pixel lies outside the image, and takes no rank.
    outputs = [
        plant(network, row(0.9, 0.8, 0.7, 0.6, 0.01).index_fill(3, torch.tensor(index), 0.1))
        for index, network in enumerate([model.segmentor, *model.peers])
    ]
    label, weight = row(1, 1, 1, 1, 1), row(1, 1, 1, 1, 0)
    for model.progress, chosen in [(0, [[1, 1, 1, 1, 0]] * networks), (0.9, expected)]:
        loss = sum(model(label, label, weight).values())
        assert [learned(loss, logits) for logits in outputs] == chosen
    assert sum(model(label, label, 0 * weight).values()) == 0


def test_dasts_divergence_is_the_mean_of_both_kl_divergences():
    expected = (0.8 * math.log(1.6) + 0.2 * math.log(0.4) - 0.5 * math.log(1.6 * 0.4)) / 2
    assert divergence(row(0.8).logit(), row(0.5).logit()).item() == pytest.approx(expected)


def test_dast_ranks_noisy_patches_against_the_recent_ones():
    model = DAST(SEGMENTOR, memory=5, selected=0.2)
    recent = torch.tensor([[1.0, 2], [2, 3], [3, 4], [4, 5], [5, 6]])
    assert not torch.cat(model.select(recent, torch.ones(5, dtype=torch.bool))).any()
    # Severe; slight; middling; the noisy decoder fits better; a clean patch.
    scores = torch.tensor([[3, 7], [0.5, 3], [3, 4], [9, 8], [0.5, 7]])
    severe, slight = model.select(scores, torch.arange(5) < 4)
    assert (severe.nonzero().tolist(), slight.nonzero().tolist()) == ([[0]], [[1]])
    assert torch.equal(model.history, torch.cat([recent[-1:], scores[:4]]))


def test_dast_keeps_noisy_labels_from_its_clean_decoder_unless_they_are_slightly_noisy():
    model = DAST(SEGMENTOR, memory=1)
    model.progress, model.history[:] = 0.9, 0.5
    # Patches of one pixel labelled 1: clean, slightly noisy, severely noisy.
    clean, noisy = (
        torch.tensor(p).view(3, 1, 1, 1).logit().requires_grad_()
        for p in ([0.6, 0.9, 0.2], [0.6, 0.85, 0.15])
    )
    model.both_logits = lambda image: (clean, noisy)
    ones = torch.ones_like(clean)
    losses = model(ones, ones, ones, torch.tensor([0, 1, 1]))
    assert learned(losses["loss_clean"] + losses["loss_noisy"], clean) == [1, 0, 0]
    assert learned(losses["loss_clean"] + losses["loss_noisy"], noisy) == [0, 1, 1]
    assert learned(losses["loss_consistency"], clean) == [0, 0, -1]
    assert learned(losses["loss_supplement"], clean) == [0, 1, 0]
    assert losses["loss_supplement"].item() == pytest.approx(0.1 * (1 - 0.9))
