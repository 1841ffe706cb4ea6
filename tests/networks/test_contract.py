"""What every registered network must do. A new one needs only small settings in `SMALL`."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from curvtool.inference.store import load_model, save_model
from curvtool.inference.tiling import predict_probability
from curvtool.models.segmentor import Segmentor
from curvtool.networks.base import Network
from curvtool.registry import MODELS

MODELS.import_from_location()
NAMES = sorted(
    name
    for name, member in MODELS.module_dict.items()
    if isinstance(member, type) and issubclass(member, Network)
)
TRANSUNET = dict(blocks=(1, 1, 1), width=16, depth=1, heads=2, widths=(8,) * 5)
SMALL = {
    "CS2Net": dict(widths=(8, 8, 16)),
    "CurveNet": dict(widths=(8, 8, 16), blocks=(1, 0, 1)),
    "EfficientUNet": dict(encoder="test_efficientnet.r160_in1k", widths=(8,) * 5),
    "IterNet": dict(widths=(8, 8, 8), passes=2),
    "MedFormer": dict(
        widths=(8, 8, 8, 16), heads=(2, 2), depth=1, fusion_width=16, fusion_depth=1, fusion_heads=2
    ),
    "SwinUNet": dict(width=24, depths=(2, 2), heads=(2, 2)),
    "TransUNet": TRANSUNET,
    "TransformerUNet": dict(widths=(8, 8, 8), depth=1, heads=2),
    "UNet": dict(widths=(8, 8, 16)),
    "UTNet": dict(widths=(8, 8, 16), depths=(1, 1), heads=2),
}
CONFIGS = {name: dict(type=name, **SMALL.get(name, {})) for name in NAMES}
CONFIGS |= {
    "IterNet-normalised": dict(CONFIGS["IterNet"], batch_norm=True),
    "IterNet-unshared": dict(CONFIGS["IterNet"], shared=False, deep_supervision=False),
    "MedFormer-supervised": dict(CONFIGS["MedFormer"], deep_supervision=True),
    "TransUNet-hybrid": dict(CONFIGS["TransUNet"], hybrid=True),
    "UTNet-supervised": dict(CONFIGS["UTNet"], deep_supervision=True),
}
every_network = pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def crossing_lines():
    """Two noisy 32 px images, whose dark lines lie in different places, and their labels."""
    label = torch.zeros(2, 1, 32, 32)
    label[0, :, 6:9], label[0, ..., 21:24], label[1, :, 18:21], label[1, ..., 9:12] = 1, 1, 1, 1
    return 0.7 - 0.4 * label + 0.03 * torch.randn_like(label), label


@every_network
@pytest.mark.parametrize(("channels", "size"), [(1, (37, 53)), (3, (70, 5))])
def test_grey_and_colour_images_of_odd_sizes_keep_their_size(config, channels, size):
    logits = Segmentor(config, channels).eval()(torch.rand(1, channels, *size))
    assert logits.shape == (1, 1, *size)
    assert logits.isfinite().all()


@every_network
def test_every_parameter_gets_a_gradient_in_bfloat16_with_any_channels_and_classes(config):
    network = MODELS.build(dict(config, in_channels=7, num_classes=3))
    network.to(memory_format=torch.channels_last)
    features = torch.randn(1, 7, 32, 64).contiguous(memory_format=torch.channels_last)
    with torch.autocast("cpu", torch.bfloat16):
        outputs = network(features)
    outputs = outputs if isinstance(outputs, list) else [outputs]
    assert {output.shape for output in outputs} == {(1, 3, 32, 64)}
    sum(output.float().square().mean() for output in outputs).backward()
    # DistributedDataParallel stops at the first parameter that is left out.
    gradients = {name: tensor.grad for name, tensor in network.named_parameters()}
    assert [name for name, g in gradients.items() if g is None or not g.isfinite().all()] == []


@every_network
def test_it_overfits_a_batch_and_predicts_the_same_after_saving(config, tmp_path):
    model = Segmentor(config, channels=1).to(memory_format=torch.channels_last)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 0.5  # running statistics must settle within a few steps
    start = {name: tensor.clone() for name, tensor in model.named_parameters() if tensor.ndim > 1}
    image, label = crossing_lines()
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-2)
    for step in range(1, 121):
        optimizer.zero_grad()
        model.train()(image, label, mode="loss")["loss_seg"].backward()
        optimizer.step()
        if step % 5 == 0:
            found = model.eval()(image) > 0
            dice = 2 * (found * label).sum() / (found.sum() + label.sum())
            if dice > 0.95:
                break
    assert dice > 0.95
    assert [name for name in start if start[name].equal(model.get_parameter(name))] == []

    save_model(model, tmp_path)
    loaded = load_model(tmp_path, torch.device("cpu"))
    torch.testing.assert_close(loaded(image), model(image))


@pytest.mark.parametrize(
    ("config", "published"),
    [
        (dict(type="UNet", in_channels=1), 1_813_474),
        (dict(type="IterNet", num_classes=1), 8_244_356),
        (dict(type="IterNet", shared=False), pytest.approx(13.60e6, abs=5e3)),
        (dict(type="CS2Net"), pytest.approx(8.40e6, abs=5e3)),
        (dict(type="TransUNet"), pytest.approx(105e6, abs=5e5)),
        (dict(type="TransUNet", hybrid=True), pytest.approx(105e6, abs=5e5)),
        (dict(type="SwinUNet"), pytest.approx(27e6, abs=5e5)),
        (dict(type="EfficientUNet"), pytest.approx(13e6, abs=5e5)),
        (dict(type="UTNet"), pytest.approx(10e6, abs=5e5)),
        # These two only guard the table in docs/networks.md.
        (dict(type="MedFormer"), pytest.approx(19.14e6, abs=5e3)),
        (dict(type="TransformerUNet"), pytest.approx(18.44e6, abs=5e3)),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_the_defaults_have_the_published_size(config, published):
    with torch.device("meta"):
        network = MODELS.build(config, default_args=dict(in_channels=3))
    assert sum(tensor.numel() for tensor in network.parameters()) == published


def test_a_network_with_quadratic_memory_never_sees_more_than_its_tile():
    model = Segmentor(dict(CONFIGS["CS2Net"], max_tile=64), channels=1).eval()
    sides = []
    model.network.register_forward_pre_hook(lambda _, inputs: sides.extend(inputs[0].shape[-2:]))
    assert predict_probability(model, np.zeros((70, 100, 1), np.uint8)).shape == (70, 100)
    assert max(sides) == 64


def test_importing_the_networks_does_not_import_timm():
    code = "import sys, curvtool.networks; sys.exit('timm' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
