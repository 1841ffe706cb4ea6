import json

import numpy as np
import pytest
import torch

import curvtool
from curvtool.cli.main import main
from curvtool.imaging.geometry import blur, resize
from curvtool.imaging.images import read_mask, write_image
from curvtool.inference.adjust import adjusted
from curvtool.pipeline.config import load_config
from curvtool.registry import DATASETS, MODELS
from curvtool.utils.shipped import SHIPPED
from tests.toy import dice, network_of_curves

PIXELS, TRUTH = network_of_curves(7, (200, 220))


@pytest.fixture
def general():
    return curvtool.load("general")


def test_the_shipped_model_is_small_and_is_that_of_its_config():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5_000_000
    shipped, config = (
        json.loads((SHIPPED / "model.json").read_text()),
        load_config("general/pretrain"),
    )
    assert shipped["model"]["network"] == config["model"]["network"]
    assert shipped["steps"] == config["train_cfg"]["max_iters"]


def test_it_finds_polarity_and_scale_itself_and_says_so(general):
    bright, dark = general.segment(PIXELS), general.segment(255 - PIXELS)
    assert bright.notes[0].startswith("bright curves") and dark.notes[0].startswith("dark curves")
    assert min(dice(bright.mask, TRUTH), dice(dark.mask, TRUTH)) > 0.8
    pixels, truth = network_of_curves(7, (800, 800), scale=5)
    large = general.segment(pixels)
    assert float(large.notes[0].split()[-1]) < 0.4 and dice(large.mask, truth) > 0.8


def test_polarity_and_zoom_can_be_given(tmp_path, capsys):
    write_image(tmp_path / "a.png", PIXELS)
    command = ["predict", "general", str(tmp_path / "a.png"), "-o", str(tmp_path / "out")]
    assert main([*command, "--polarity", "dark", "--zoom", "0.8"]) == 0
    assert "dark curves, at a zoom of 0.8" in capsys.readouterr().out
    assert read_mask(tmp_path / "out/masks/a.png")[TRUTH].mean() < 0.05


@pytest.mark.parametrize("kind", ["normal", "uniform", "poisson", "flat"])
def test_pure_noise_is_empty(general, kind):
    rng = np.random.default_rng(0)
    noise = np.full((400, 400), 7.0) if kind == "flat" else getattr(rng, kind)(size=(400, 400))
    assert not general.predict(noise).any()


@pytest.mark.parametrize("width", [3, 6, 12])
@pytest.mark.parametrize("scale", [0.7, 1.4])
def test_a_width_scale_multiplies_each_width(width, scale):
    bar = np.clip(width / 2 + 0.5 - np.abs(np.subtract(*np.indices((90, 90))) * 0.5**0.5), 0, 1)
    bar = blur(bar.astype(np.float32), 0.5)
    ratio = adjusted(bar, scale)[20:70].sum() / bar[20:70].sum()
    assert ratio == pytest.approx(scale, rel=0.1)


def test_sensitivity_finds_faint_curves_and_leaves_clear_ones_as_wide():
    probability = np.zeros((60, 60), np.float32)
    probability[10:15], probability[40:45] = (
        np.c_[[0.4, 0.9, 1, 0.9, 0.4]] * top for top in (1, 0.4)
    )
    more = adjusted(probability, 1, 4) > 0.5
    assert np.array_equal(more[:30], probability[:30] > 0.5)
    assert more[41:44].all() and not (probability[30:] > 0.5).any()


def test_adjustments_act_in_predict_and_are_saved(model_folder, tmp_path):
    write_image(tmp_path / "a.png", PIXELS)
    plain = curvtool.load(model_folder)
    assert (
        main(["adjust", str(model_folder), "--width-scale", "1.5", "-o", str(tmp_path / "wide")])
        == 0
    )
    saved = curvtool.load(tmp_path / "wide").predict(PIXELS)
    assert saved.sum() / plain.predict(PIXELS).sum() == pytest.approx(1.5, rel=0.12)
    assert dice(saved, plain.adjusted(plain.probability(PIXELS), 1.5, 1) > 0.5) > 0.99
    assert main(["adjust", str(tmp_path / "wide"), "--width-scale", "1"]) == 0
    command = [
        "predict",
        str(tmp_path / "wide"),
        str(tmp_path / "a.png"),
        "-o",
        str(tmp_path / "o"),
    ]
    assert main([*command, "--width-scale", "1.5"]) == 0
    assert np.array_equal(read_mask(tmp_path / "o/masks/a.png"), saved)
    assert main(["adjust", "general", "--sensitivity", "2"]) == 1
    with pytest.raises(curvtool.InputError, match="above 0"):
        plain.width_scale = 0


def test_a_copy_of_the_general_network_starts_with_its_answers(general):
    preprocessor = dict(type="Relief", weights=[0, -1, 0], colours=True)
    network = dict(type="CurveNet", pretrained="general")
    model = MODELS.build(
        dict(type="Segmentor", preprocessor=preprocessor, network=network, specks=False)
    )
    model.init_weights()
    image = torch.rand(1, 3, 64, 64)
    assert torch.allclose(model.eval()(image), general.model(-image[:, 1:2]), atol=1e-3)


def test_drawn_images_repeat_and_their_labels_are_bright():
    world = DATASETS.build(
        dict(type="DrawnImages", scenes=load_config("general/pretrain")["scenes"])
    )
    samples = [world[index] for index in range(40)]
    assert np.array_equal(world[3]["image"], samples[3]["image"])
    assert all(0 <= one["image"].min() <= one["image"].max() <= 1 for one in samples)
    planes = [(one["image"][..., 0], one["label"] > 0.5) for one in samples]
    stands_out = [
        (image - blur(image, 6))[label].mean() > 0 for image, label in planes if label.any()
    ]
    assert len(stands_out) > 25 and np.mean(stands_out) > 0.9


def test_the_general_models_config_runs_without_any_data(tmp_path, monkeypatch):
    monkeypatch.setenv("CURVTOOL_DATA", str(tmp_path / "none"))
    tiny = {"drawings.count": 4, "train_cfg.max_iters": 2, "train_dataloader.batch_size": 2}
    made = curvtool.load(curvtool.train("general/pretrain", tmp_path, tiny))
    assert made.probability(resize(PIXELS, (50, 60))).shape == (50, 60)
