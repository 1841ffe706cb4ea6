from dataclasses import replace
from urllib.error import URLError

import numpy as np
import pytest
import timm
import torch
from pytorch_fid import inception
from safetensors.torch import save_file
from torchvision.models import inception_v3

from curvtool.errors import InputError
from curvtool.evaluation.analysis import Material, analyze
from curvtool.evaluation.analysis.embedding import Embedder
from curvtool.evaluation.analysis.plots import intensity_shares, panel
from curvtool.imaging.images import read_image
from curvtool.utils.files import read_json


@pytest.fixture
def material():
    images = list(np.random.default_rng(0).random((3, 24, 32, 1), np.float32))
    masks = [image[..., 0] > 0.8 for image in images]
    traced = (images[:1], masks[:1], masks[:1], images[:1])
    return Material(*traced, images[:2], images, masks, images, test_images=images[:1])


def test_an_analysis_writes_its_files_and_names_its_measure(material, tmp_path):
    weights, out = tmp_path / "model.safetensors", tmp_path / "out"
    save_file(timm.create_model("test_resnet").state_dict(), weights)
    result = analyze(material, out, "test_resnet", weights)
    assert result == read_json(out / "distances.json")
    assert "test_resnet" in result["measure"] and "FID" not in str(result)
    a, b, c, d, e = result["comparisons"].values()
    assert [entry["counts"] for entry in (a, b, c, e)] == [[3, 0], [3, 3], [2, 3], [3, 1]]
    assert all(entry["distance"] is None and entry["refused"] for entry in (a, e))
    assert b["distance"] > c["distance"] > d["distance"] == pytest.approx(0, abs=1e-9)
    assert all(read_image(out / f"{name}.png").std() for name in ("histograms", "tsne", "panel"))


def test_inception_from_a_local_file_gives_pytorch_fids_own_features(tmp_path):
    with torch.device("meta"):
        shapes = inception_v3(num_classes=1008, aux_logits=False, init_weights=False).state_dict()
    noise = torch.randn(2**21)
    state = {
        name: noise[: like.numel()].view(like.shape) * (2 / like[0].numel()) ** 0.5
        if like.ndim > 1
        else torch.full(like.shape, float(name.endswith(("weight", "var"))))
        for name, like in shapes.items()
    }
    torch.save(state, tmp_path / "inception.pth")
    embedder = Embedder(weights=tmp_path / "inception.pth")
    image = torch.rand(1, 3, 320, 340)
    features = embedder([image[0].permute(1, 2, 0).numpy()])
    assert embedder.distance_name == "FID" and features.shape == (1, 2048) and features.std() > 0
    expected = embedder.model(image.to(embedder.device))[0].flatten(1).cpu()
    np.testing.assert_allclose(features, expected, atol=1e-3 * features.max())


def test_missing_inception_weights_say_where_to_get_them(material, tmp_path, monkeypatch):
    def offline(*arguments, **options):
        raise URLError("no network")

    monkeypatch.setattr(inception, "load_state_dict_from_url", offline)
    torch.save({"weight": torch.ones(1)}, tmp_path / "other.pth")
    for weights in (None, tmp_path / "absent.pth", tmp_path / "other.pth"):
        with (
            pytest.raises(InputError, match=r"download https://.*pt_inception"),
            torch.device("meta"),
        ):
            analyze(material, tmp_path / "out", weights=weights)
    assert not (tmp_path / "out").exists()


def test_histograms_part_curves_from_background():
    image = np.array([[[0.0], [0.0], [0.0], [1.0]]], np.float32)
    ((background, curves),) = intensity_shares([image], [image[..., 0] > 0], 1)
    assert (background[0], curves[255]) == (0.75, 0.25)


def test_the_panel_leaves_out_the_steps_that_a_method_lacks(material):
    without = replace(material, inpainting_masks=[], backgrounds=[])
    assert [len(panel(each).axes) for each in (material, without)] == [3 * 6, 3 * 4]
