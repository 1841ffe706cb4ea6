import json
from pathlib import Path

import numpy as np
import pytest
import torch

import curvtool
from curvtool.errors import InputError
from curvtool.inference.store import load_model, save_model
from curvtool.inference.tiling import predict_probability
from curvtool.losses.dice import DiceCrossEntropy
from curvtool.networks.unet import UNet
from curvtool.registry import MODELS
from tests.toy import dice, drawn

SMALL = dict(type="Segmentor", network=dict(type="UNet", widths=[4, 8], dropout=[]))
FORMAT_1 = Path(__file__).parents[1] / "inference" / "format_1"


def test_the_unet_has_the_papers_parameter_count():
    assert sum(parameter.numel() for parameter in UNet(1).parameters()) == 1_813_474


def test_the_loss_is_equation_10_and_leaves_out_pixels_of_weight_0():
    logits, target, weight = (
        torch.tensor(v).view(1, 1, 1, 3) for v in ([0.0, 0, 50], [1.0, 0, 0], [1.0, 1, 0])
    )
    expected = 0.5 * np.log(2) + 0.5 * (1 - (2 * 0.5 + 1) / (0.25 + 0.25 + 1 + 1))
    assert DiceCrossEntropy()(logits, target, weight).item() == pytest.approx(expected)


def test_equation_11_computes_each_sources_loss_on_its_own_samples():
    model = MODELS.build(dict(SMALL, source_weights=[1.0, 0.3])).eval()
    image, label = torch.rand(3, 3, 16, 16), (torch.rand(3, 1, 16, 16) > 0.7).float()
    together = model(image, label, source=torch.tensor([0, 1, 1]), mode="loss")["loss_seg"]
    first, rest = (
        model(image[part], label[part], mode="loss")["loss_seg"] for part in (slice(1), slice(1, 3))
    )
    assert together.item() == pytest.approx((first + 0.3 * rest).item(), rel=1e-5)


def test_local_contrast_ignores_exposure_and_is_zero_on_a_constant_image():
    contrast = MODELS.build(dict(type="LocalContrast", in_channels=1, floor=1e-6))
    image = 0.2 + 0.2 * torch.rand(1, 1, 64, 64)
    assert torch.allclose(contrast(image), contrast(2 * image), atol=1e-3)
    assert contrast(torch.full((1, 1, 64, 64), 0.4)).abs().max() < 1e-4


def test_a_model_saved_in_format_1_still_segments():
    image, mask = drawn(seed=9)
    assert dice(curvtool.load(FORMAT_1).predict(image), mask) > 0.85


def test_folding_batch_norms_changes_no_prediction():
    image, _ = drawn()
    unfolded = predict_probability(load_model(FORMAT_1, torch.device("cpu")), image)
    assert np.abs(curvtool.load(FORMAT_1, "cpu").probability(image) - unfolded).mean() < 0.003


def edited(tmp_path, change):
    save_model(MODELS.build(SMALL), tmp_path)
    description = json.loads((tmp_path / "model.json").read_text())
    change(description)
    (tmp_path / "model.json").write_text(json.dumps(description))
    return tmp_path


def test_a_model_cannot_name_a_function_to_call(tmp_path):
    call = dict(type="os.mkdir", path=str(tmp_path / "called"))
    for change in (lambda d: d.update(model=call), lambda d: d["model"].update(loss=[call])):
        with pytest.raises(InputError, match=r"os\.mkdir.*not registered"):
            curvtool.load(edited(tmp_path, change))
    assert not (tmp_path / "called").exists()


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="upgrade curvtool"):
        curvtool.load(edited(tmp_path, lambda d: d.update(format_version=2)))


def test_weights_of_another_network_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"weights\.safetensors"):
        curvtool.load(edited(tmp_path, lambda d: d["model"]["network"].update(widths=[4, 8, 16])))


def test_a_saved_model_averages_over_mirror_images_once_and_trains_on_one(tmp_path):
    torch.manual_seed(0)
    plain, mirrored = (MODELS.build(dict(SMALL, flips=flips)) for flips in (False, True))
    mirrored.load_state_dict(plain.state_dict())
    batch = torch.rand(2, 3, 16, 24)
    assert torch.equal(plain(batch), mirrored(batch))
    for name, model in dict(plain=plain, mirrored=mirrored).items():
        save_model(model, tmp_path / name)
    plain, mirrored = (curvtool.load(tmp_path / n, float32=True) for n in ("plain", "mirrored"))

    image, passes = drawn()[0], []  # It needs no padding, which one mirrors and the other not.
    expected = plain.probability(image, flips=True)
    assert not np.allclose(plain.probability(image), expected, atol=1e-4)
    mirrored.model.network.register_forward_hook(lambda *_: passes.append(1))
    for flips in (False, True):
        assert np.allclose(mirrored.probability(image, flips), expected, atol=1e-5)
    assert len(passes) == 8
