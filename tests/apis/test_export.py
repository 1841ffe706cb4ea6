import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import curvtool
from curvtool.apis import export
from curvtool.cli.main import main
from curvtool.imaging.geometry import dilate, smooth_noise
from curvtool.inference.store import save_model
from curvtool.models.segmentor import Segmentor
from curvtool.networks.base import Network
from curvtool.registry import MODELS
from tests.toy import network_of_curves
from tests.variants import BY_VALUE, spoiled, ten_bits

onnxruntime = pytest.importorskip("onnxruntime", reason='needs pip install ".[export]"')

WITHOUT_CURVTOOL = """
import sys
import numpy as np
import onnxruntime

session = onnxruntime.InferenceSession("model.onnx")
for name, image in np.load("images.npz").items():
    mask, probability = session.run(None, {"image": image.astype(np.float32)})
    np.savez(name, mask=mask, probability=probability)
assert "curvtool" not in sys.modules and "torch" not in sys.modules
"""


class OneSizeAtATime(Network):
    """Its graph depends on the size of its input, and it works in tiles."""

    max_tile = 64

    def __init__(self, in_channels):
        super().__init__()
        self.head = torch.nn.Conv2d(in_channels, 2, 3, padding=1)

    def forward(self, x):
        return self.head(x - x.mean()) * int(x.shape[-1]) / 64


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(MODELS.module_dict, "OneSizeAtATime", OneSizeAtATime)
    torch.manual_seed(0)


def texture(height, width, channels=3):
    rng = np.random.default_rng(height)
    planes = [smooth_noise((height, width), 5, rng) for _ in range(channels)]
    return np.clip(128 + 40 * np.dstack(planes), 0, 255).astype(np.uint8)


def save(network, **settings):
    """An untrained model, whose threshold cuts its probabilities in half."""
    model = Segmentor(network, **settings)
    for _ in range(30):  # Batch statistics, without which the output is nearly flat.
        model(torch.rand(1, model.channels, 32, 32))
    save_model(model, Path("model"))
    model.threshold = float(np.median(curvtool.load("model").probability(texture(64, 64))))
    save_model(model, Path("model"))
    return curvtool.load("model", "cpu", float32=True)


def assert_same(predictor, image, mask, probability):
    expected = predictor.probability(image)
    np.testing.assert_allclose(probability, expected, atol=5e-4)
    assert mask.dtype == bool and 0.05 < mask.mean() < 0.95
    differs = mask != predictor.predict(image)
    assert differs.mean() < 1e-3  # Only pixels that lie on the threshold itself.


@pytest.mark.parametrize(("preprocessor", "flips"), [("LocalContrast", False), ("Relief", True)])
def test_onnx_runtime_alone_gives_the_same_masks_at_any_size_and_depth(preprocessor, flips):
    network = dict(type="UNet", widths=(4, 4), dropout=())
    extras = dict(zoom=0.707, flips=flips)
    predictor = save(network, preprocessor=dict(type=preprocessor), **extras)
    assert main(["export", "model", "-o", "model.onnx"]) == 0
    images = dict(
        small=texture(37, 53),
        other=texture(190, 151),
        tiled=texture(41, 2800),
        grey_12_bits=texture(60, 45, 1) * np.uint16(16),
        float_with_alpha=texture(50, 50, 4) / np.float32(255),
    )
    np.savez("images.npz", **images)
    subprocess.run([sys.executable, "-c", WITHOUT_CURVTOOL], check=True)
    for name, image in images.items():
        assert_same(predictor, image, **np.load(f"{name}.npz"))

    session, clean = onnxruntime.InferenceSession("model.onnx"), network_of_curves()[0]
    saturated = np.where(network_of_curves()[1][..., None], 255, clean // 2)
    no_data = spoiled(ten_bits(clean), np.s_[150:, 170:], 65535)
    for image in [saturated, no_data, *(make(clean).pixels for make in BY_VALUE.values())]:
        [probability] = session.run(["probability"], {"image": image.astype(np.float32)})
        expected = predictor.probability(image)
        assert np.array_equal(probability == 0, expected == 0)
        # The two fill a wide void a little differently.
        beside = dilate(expected == 0, 32) if (expected == 0).any() else expected == 0
        assert np.abs(probability - expected)[~beside].mean() < 0.01 * expected[~beside].std()

    facts = session.get_modelmeta().custom_metadata_map
    assert "height x width x channels" in facts["image"] and {"mask", "probability"} < set(facts)
    assert float(facts["threshold"]) == predictor.threshold
    assert sorted(path.name for path in Path().glob("*onnx*")) == ["model.onnx"]
    assert b"segmentor.py" not in Path("model.onnx").read_bytes()


def test_a_network_that_cannot_take_any_size_is_refused_and_exports_for_one(capsys):
    predictor = save(dict(type="OneSizeAtATime"), channels=1)
    assert main(["export", "model", "-o", "model.onnx"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "OneSizeAtATime" in line and "--size" in line
    assert not Path("model.onnx").exists()

    assert main(["export", "model", "-o", "model.onnx", "--size", "150x99"]) == 0
    session, image = onnxruntime.InferenceSession("model.onnx"), texture(99, 150)
    assert session.get_inputs()[0].shape == [99, 150, "channels"]
    assert_same(predictor, image, *session.run(None, {"image": image.astype(np.float32)}))


@pytest.mark.parametrize(
    ("output", "cause"),
    [("mine.onnx", "--overwrite"), ("mine.txt", ".onnx"), ("new.onnx", "not a curvtool model")],
)
def test_refusals_name_their_cause_and_overwrite_nothing(capsys, output, cause):
    Path("mine.onnx").write_text("mine")
    assert main(["export", "nothing", "-o", output]) == 1
    assert cause in capsys.readouterr().err
    assert Path("mine.onnx").read_text() == "mine"


def test_a_missing_package_is_named_with_the_way_to_install_it(monkeypatch, capsys):
    monkeypatch.setattr(export, "find_spec", lambda name: name != "onnxscript")
    assert main(["export", "model", "-o", "model.onnx"]) == 1
    assert 'needs onnxscript; in the curvtool folder, run pip install ".[export]"' in (
        capsys.readouterr().err
    )
