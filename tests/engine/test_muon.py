import copy

import pytest
import torch
from torch import nn

from curvtool.engine.muon import ConvMuon, orthogonalized


@pytest.mark.parametrize("shape", [(16, 90), (90, 16)])
def test_weak_directions_become_as_long_as_strong_ones(shape):
    torch.manual_seed(0)
    u, _, v = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    result = orthogonalized(u * torch.logspace(0, -1.5, 16) @ v).float()
    along = u.T @ result @ v.T
    assert along.diag().min() > 0.6 and along.diag().max() < 1.25
    assert (along - along.diag().diag()).abs().max() < 0.1


def steps(model, optimizer, count):
    images = torch.randn(2, 4, 8, 8, generator=torch.Generator().manual_seed(1))
    for _ in range(count):
        optimizer.zero_grad()
        loss = (model(images) - images[:, :1]).square().mean()
        loss.backward()
        optimizer.step()
    return loss.item()


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(4, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 1, 1))


def test_only_kernels_step_otherwise_than_under_adamw():
    ours, theirs = network(), network()
    steps(ours, ConvMuon(ours.parameters(), 0.01), 1)
    steps(theirs, torch.optim.AdamW(theirs.parameters(), 0.01, weight_decay=0.02), 1)
    same = [
        torch.allclose(a, b) for a, b in zip(ours.parameters(), theirs.parameters(), strict=True)
    ]
    assert same == [False, True, True, True]


def test_it_learns_and_resumes_exactly():
    model = network()
    optimizer = ConvMuon(model.parameters(), 0.02)
    first = steps(model, optimizer, 3)
    twin = copy.deepcopy(model)
    resumed = ConvMuon(twin.parameters(), 0.02)
    resumed.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    assert steps(model, optimizer, 40) == steps(twin, resumed, 40) < first / 10


def test_a_step_that_overflows_under_loss_scaling_is_skipped():
    layer, scaler = torch.nn.Conv2d(16, 16, 3), torch.amp.GradScaler("cpu")
    optimizer, start = ConvMuon(layer.parameters(), lr=0.01), layer.weight.clone()
    for factor in (float("inf"), 1.0):
        optimizer.zero_grad()
        scaler.scale(factor * layer(torch.rand(1, 16, 4, 4)).mean()).backward()
        scaler.step(optimizer)
        scaler.update()
        assert layer.weight.isfinite().all() and layer.weight.equal(start) == (factor != 1)
