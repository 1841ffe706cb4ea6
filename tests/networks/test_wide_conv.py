import pytest
import torch
from torch import nn
from torch.nn import functional as F

from curvtool.networks.ffc import FourierUnit
from curvtool.networks.fourier import from_spectrum, to_spectrum
from curvtool.networks.packed_conv import PackedConv
from curvtool.networks.resnet_generator import BlurDown
from curvtool.networks.wide_conv import ImageConv, NarrowingConv, WideConv, WideUpConv

LAYERS = {
    "pointwise": lambda: WideConv(5, 7, 1),
    "unpadded": lambda: WideConv(5, 7, 3, bias=False),
    "reflected": lambda: WideConv(5, 7, 3, padding=1, padding_mode="reflect"),
    "strided": lambda: WideConv(5, 7, 4, 2, 1),
    "narrowing": lambda: NarrowingConv(5, 1, 4),
    "mirrored": lambda: NarrowingConv(5, 3, 3, bias=False, padding_mode="reflect"),
    "enlarging": lambda: NarrowingConv(5, 7, 3, zoom=2),
    "transposed": lambda: WideUpConv(5, 7),
    "image": lambda: ImageConv(5, 3, 7),
}


def assert_near(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.shape == theirs.shape and (ours - theirs).norm() < 0.015 * theirs.norm()


@pytest.mark.parametrize("name", LAYERS)
def test_in_bfloat16_a_layer_has_the_output_and_two_derivatives_of_pytorchs_own(name):
    torch.manual_seed(0)
    layer, x = LAYERS[name](), torch.randn(2, 5, 8, 12, requires_grad=True)
    enlarged = F.interpolate(x, scale_factor=getattr(layer, "zoom", 1), mode="bilinear")
    expected = super(type(layer), layer).forward(enlarged)
    with torch.autocast("cpu"):
        found = layer(x)
    assert found.dtype == torch.bfloat16
    slope = (1 + torch.randn_like(expected)).requires_grad_()

    def results(y):
        first = torch.autograd.grad(y.float(), [x, *layer.parameters()], slope, create_graph=True)
        return y, *first, *torch.autograd.grad(first[0].square().sum(), [layer.weight, slope])

    assert_near(results(found), results(expected))
    torch.testing.assert_close(layer(x), expected)


@pytest.mark.parametrize("size", [(8, 8), (6, 9)])
@pytest.mark.parametrize("name", ["blur", "fourier"])
def test_fixed_transforms_are_the_same_as_products(name, size):
    torch.manual_seed(0)
    layer = BlurDown() if name == "blur" else FourierUnit(5)
    if name == "fourier":
        nn.init.constant_(
            layer.bn.bias, 5
        )  # Away from the ReLU's kink, which rounding would cross.
    x = torch.randn(2, 5, *size, requires_grad=True)
    with torch.autocast("cpu"):
        found = layer(x)
    slope = torch.randn(found.shape)
    assert_near(*([y, *torch.autograd.grad(y.float(), x, slope)] for y in (found, layer(x))))


@pytest.mark.parametrize("size", [(8, 8), (6, 9)])
def test_the_fourier_products_keep_the_precision_of_the_fft(size):
    x, spectrum = torch.randn(2, 5, *size), torch.randn(2, 10, size[0], size[1] // 2 + 1)
    with torch.autocast("cpu"):
        found = to_spectrum(x), from_spectrum(spectrum, x.shape[2:])
    torch.testing.assert_close(found, (to_spectrum(x), from_spectrum(spectrum, x.shape[2:])))


@pytest.mark.parametrize(("side", "dilation"), [(1, 1), (3, 1), (3, 4)])
def test_a_packed_convolution_is_the_same_one_at_every_size(side, dilation):
    torch.manual_seed(0)
    conv = nn.Conv2d(5, 7, side, padding=side // 2 * dilation, dilation=dilation)
    packed = PackedConv(conv.bfloat16().requires_grad_(False))
    assert PackedConv.can_replace(conv)
    for shape in ((2, 5, 8, 12), (1, 5, 33, 20)):
        x = torch.randn(shape).bfloat16().requires_grad_()
        slope = torch.randn_like(conv(x))
        assert_near(*([y, *torch.autograd.grad(y, x, slope)] for y in (packed(x), conv(x))))


@pytest.mark.parametrize("options", [dict(stride=2), dict(groups=2), dict(padding=0)])
def test_a_convolution_that_is_not_its_own_gradient_is_not_packed(options):
    assert not PackedConv.can_replace(nn.Conv2d(4, 4, 3, **dict(padding=1) | options))
