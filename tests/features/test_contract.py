"""What every registered preprocessor must do."""

import numpy as np
import pytest
import torch

from curvtool.features.base import Preprocessor
from curvtool.models.segmentor import Segmentor
from curvtool.registry import MODELS

MODELS.import_from_location()
CONFIGS = {
    name: dict(type=name)
    for name, member in MODELS.module_dict.items()
    if isinstance(member, type) and issubclass(member, Preprocessor)
}
pytestmark = pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def build(config, channels=1):
    return MODELS.build(dict(config, in_channels=channels))


@pytest.mark.parametrize("channels", [1, 3])
def test_it_gives_the_channels_it_declares_and_treats_each_image_alone(config, channels):
    module, images = build(config, channels), torch.rand(3, channels, 24, 40)
    given = images.contiguous(memory_format=torch.channels_last).clone()
    features = module(given)
    assert features.shape == (3, module.out_channels, 24, 40)
    assert features.dtype == torch.float32
    assert given.equal(images)
    torch.testing.assert_close(features[1:2], module(images[1:2]))


@pytest.mark.parametrize("value", [0.0, 0.3, 1.0])
def test_a_constant_image_stays_constant_up_to_its_edges(config, value):
    features = build(config)(torch.full((1, 1, 16, 24), value))
    # `Relief` divides the rounding error of a mean by its floor.
    tolerance = dict(atol=2e-4, rtol=0) if config["type"] == "Relief" else {}
    torch.testing.assert_close(features, features[..., :1, :1].expand_as(features), **tolerance)


def test_it_looks_no_further_than_its_reach(config):
    module, image = build(config), torch.rand(1, 1, 208, 208)
    seen, middle = slice(96 - module.reach, 112 + module.reach), np.s_[..., 96:112, 96:112]
    assert seen.start > 0
    other = torch.rand_like(image)
    other[..., seen, seen] = image[..., seen, seen]
    torch.testing.assert_close(module(other)[middle], module(image)[middle])


def test_it_trains_inside_a_segmentor_at_an_odd_size(config):
    model = Segmentor(dict(type="UNet", widths=(4, 4)), channels=3, preprocessor=config)
    with torch.autocast("cpu", torch.bfloat16):
        losses = model(torch.rand(2, 3, 5, 21), torch.ones(2, 1, 5, 21), mode="loss")
    losses["loss_seg"].backward()
    assert all(tensor.grad.isfinite().all() for tensor in model.parameters())


def test_it_exports_to_onnx_for_any_size(config):
    onnxruntime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnxscript")
    # The same operators as the defaults, in a graph that is far quicker to trace.
    small = dict(
        ODoS=dict(length=3, steps=[2], parts=["image", "steps", "orientation", "vector"]),
        LIOT=dict(distance=2),
    )
    module = build(dict(config, **small.get(config["type"], {}))).eval()
    any_size = {axis: torch.export.Dim.AUTO for axis in (2, 3)}
    program = torch.onnx.export(
        module, (torch.rand(1, 1, 32, 48),), dynamic_shapes=[any_size], verbose=False
    )
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString())
    image = torch.rand(1, 1, 40, 24)
    (features,) = session.run(None, {session.get_inputs()[0].name: image.numpy()})
    # Two orientations can tie, so a stray pixel may differ.
    assert np.isclose(features, module(image).numpy(), atol=1e-3).mean() > 0.995
