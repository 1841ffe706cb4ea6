import pytest
import torch
from torch import nn

from curvtool.networks.wide_conv import WideConv


@pytest.mark.parametrize("options", [{}, dict(bias=True, reflect=True)])
def test_in_bfloat16_it_has_the_output_and_gradients_of_a_float32_convolution(options):
    torch.manual_seed(0)
    layer, x = WideConv(5, 7, **options), torch.randn(2, 5, 6, 9, requires_grad=True)
    expected = nn.Conv2d.forward(layer, x)
    with torch.autocast("cpu"):
        found = layer(x)
    assert found.dtype == torch.bfloat16
    slope, inputs = torch.randn_like(expected), [x, *layer.parameters()]
    results = ([y.float(), *torch.autograd.grad(y, inputs, slope)] for y in (found, expected))
    for ours, theirs in zip(*results, strict=True):
        assert (ours - theirs).norm() < 0.01 * theirs.norm()
