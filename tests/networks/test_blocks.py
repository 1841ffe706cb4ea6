import pytest
import torch

from curvtool.networks.blocks import Dropout


@pytest.mark.parametrize("rate", [0.1, 0.75])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_dropout_zeroes_its_share_of_values_by_the_seed_and_keeps_the_mean(rate, layout):
    ones = torch.ones(3, 5, 99, 101).contiguous(memory_format=layout).requires_grad_()
    layer = Dropout(rate)
    torch.manual_seed(0)
    dropped = layer(ones)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert (dropped == 0).float().mean((2, 3)).sub(rate).abs().max() < 0.015
    assert torch.equal(torch.autograd.grad(dropped.sum(), ones)[0], dropped)
    assert not torch.equal(layer(ones), dropped)
    torch.manual_seed(0)
    assert torch.equal(layer(ones), dropped)
    assert torch.equal(layer.eval()(ones), ones)
