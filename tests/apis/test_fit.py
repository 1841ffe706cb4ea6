import json

import numpy as np
import pytest
import tifffile
from skimage.morphology import skeletonize

import curvtool
from curvtool.cli.main import main
from curvtool.imaging.geometry import resize
from curvtool.imaging.images import read_mask, to_uint8, write_image
from curvtool.skeletons import pooling
from curvtool.skeletons.simulate import noisy_skeleton, rescale
from tests.toy import BANKS, FAST, as_options, dice, drawn

LEARNS = BANKS | {"scale": 0.05, "model.network.widths": [8, 8], "optim_wrapper.optimizer.lr": 0.03}


@pytest.fixture
def files(tmp_path):
    image, mask = drawn()
    folder = tmp_path / "我的 images\\Users"
    write_image(folder / "a.png", image)
    write_image(folder / "a_trace.png", skeletonize(mask))
    return folder / "a.png", folder / "a_trace.png"


def fit(*arguments):
    return main(["fit", *map(str, arguments), *as_options(FAST)])


@pytest.mark.parametrize(("bright", "channels"), [(False, 3), (True, 1)])
def test_one_rough_trace_teaches_it_an_unseen_image(bright, channels):
    image, mask = drawn(0, bright=bright, channels=channels)
    others = drawn(1, bright=bright, channels=channels)[0]
    model = curvtool.fit(
        image, noisy_skeleton(mask, np.random.default_rng(0)), others, overrides=LEARNS
    )
    config = json.loads((model.folder / "fit/config.json").read_text())
    assert len(config["unlabelled"]["paths"]) == 1
    unseen, truth = drawn(2, shape=(70, 101), bright=bright, channels=channels)
    assert dice(model.predict(unseen), truth) > 0.8


def test_wide_curves_are_learned_at_a_smaller_size_and_predicted_at_their_own():
    image, mask = drawn()
    shape = (96 * 5, 88 * 5)
    model = curvtool.fit(resize(image, shape), rescale(skeletonize(mask), shape), overrides=LEARNS)
    assert model.description["model"]["zoom"] < 0.6
    assert (
        dice(model.predict(resize(image, shape)), resize(mask.astype(np.float32), shape) > 0.5)
        > 0.8
    )


def test_the_commands_go_from_files_to_scores(files, tmp_path, capsys):
    image, trace = files
    assert fit(image, trace, "-o", tmp_path / "model", "--unlabeled", image.parent) == 0
    assert "Measured: dark curves" in capsys.readouterr().out
    assert (tmp_path / "model/fit/preview.png").exists()
    config = json.loads((tmp_path / "model/fit/config.json").read_text())
    assert config["unlabelled"]["paths"] == [str(image)]
    assert main(["train", str(tmp_path / "model/fit/config.json"), "--dry-run"]) == 0
    assert "missing" not in capsys.readouterr().out

    assert main(["predict", str(tmp_path / "model"), str(image), "-o", str(tmp_path / "out")]) == 0
    write_image(tmp_path / "truth/a.png", drawn()[1])
    assert main(["evaluate", str(tmp_path / "out"), str(tmp_path / "truth")]) == 0
    assert "Dice" in capsys.readouterr().out


def test_two_folders_of_images_that_differ_in_size_and_colour(tmp_path):
    for name, (image, mask) in dict(a=drawn(), b=drawn(shape=(37, 53), channels=1)).items():
        write_image(tmp_path / f"images/{name}.png", image)
        write_image(tmp_path / f"traces/{name}_skeleton.png", skeletonize(mask))
    assert fit(tmp_path / "images", tmp_path / "traces", "-o", tmp_path / "model") == 0
    assert len(json.loads((tmp_path / "model/fit/config.json").read_text())["traces"]["pairs"]) == 2


@pytest.mark.parametrize(("overrides", "sizes"), [({}, [96]), ({"zoom": 0.5}, [96, 48])])
def test_the_trace_is_snapped_once_at_each_size(overrides, sizes, files, monkeypatch):
    seen, snap = [], pooling.snap_trace
    monkeypatch.setattr(pooling, "snap_trace", lambda *pair: seen.append(pair) or snap(*pair))
    model = curvtool.fit(*files, overrides=FAST | overrides)
    assert [len(image) for image, _ in seen] == sizes
    assert (
        model.threshold
        == json.loads((model.folder / "fit/measured.json").read_text())["threshold"]
        == 0.6
    )


def test_traces_of_bright_and_of_dark_curves_are_not_mixed(tmp_path, capsys):
    for name, (image, mask) in dict(a=drawn(), b=drawn(bright=True)).items():
        write_image(tmp_path / f"images/{name}.png", image)
        write_image(tmp_path / f"traces/{name}.png", skeletonize(mask))
    assert fit(tmp_path / "images", tmp_path / "traces", "-o", tmp_path / "model") == 1
    assert "b.png: its traced curves are bright" in capsys.readouterr().err


def test_12_bits_in_a_16_bit_file_measure_as_8_bits_do(files, tmp_path, capsys):
    tifffile.imwrite(tmp_path / "deep.tif", to_uint8(drawn()[0]).astype(np.uint16) * 16)
    measured = []
    for image in (files[0], tmp_path / "deep.tif"):
        assert fit(image, files[1], "-o", tmp_path / image.stem) == 0
        measured += [line for line in capsys.readouterr().out.splitlines() if "Measured" in line]
    assert measured[0] == measured[1]


def test_minutes_choose_steps_that_are_recorded_and_repeat(files, tmp_path):
    scales = []
    for name in ("first", "again"):
        curvtool.fit(
            *files,
            output=tmp_path / name,
            minutes=0.02,
            overrides=BANKS | {"model.network.widths": [4, 8]},
        )
        scales.append(json.loads((tmp_path / name / "fit/config.json").read_text())["scale"])
    assert scales[0] == scales[1] < 1


def test_a_model_that_predicts_nothing_is_warned_about(files, tmp_path, capsys):
    curvtool.fit(*files, overrides=FAST | {"model.threshold": 1.0})
    assert "predicts nothing" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("image", "trace", "cause"),
    [
        (drawn()[0], np.zeros((96, 88), bool), "trace.png: "),
        (drawn()[0], drawn(shape=(50, 50))[1], "trace.png: is 50x50"),
        (drawn()[0], drawn()[0], "trace.png: is the photograph again"),
        (drawn()[0], np.pad(np.ones((1, 3), bool), ((40, 55), (40, 45))), "only 3 traced pixels"),
        (np.full((96, 88, 3), 0.5), drawn()[1], "image.png: is one flat colour"),
        (None, drawn()[1], "image.png: no such file"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(image, trace, cause, tmp_path, capsys, cache):
    if image is not None:
        write_image(tmp_path / "image.png", image)
    write_image(tmp_path / "trace.png", trace)
    assert fit(tmp_path / "image.png", tmp_path / "trace.png", "-o", tmp_path / "model") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "model").exists()
    assert not list(cache.iterdir())


def test_nothing_is_overwritten_unasked(files, tmp_path, capsys):
    assert fit(*files, "-o", files[0].parent) == 1
    assert "holds other files" in capsys.readouterr().err
    assert fit(*files, "-o", tmp_path / "model") == 0
    first = (tmp_path / "model/weights.safetensors").read_bytes()
    assert fit(*files, "-o", tmp_path / "model", "--seed", 1) == 1
    assert "already holds a model" in capsys.readouterr().err
    assert (tmp_path / "model/weights.safetensors").read_bytes() == first
    assert fit(*files, "-o", tmp_path / "model", "--seed", 1, "--overwrite") == 0
    assert (tmp_path / "model/weights.safetensors").read_bytes() != first


def test_the_demo_names_pictures_that_exist(tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path), "--minutes", "0.05"]) == 0
    named = capsys.readouterr().out.split("Open these:")[1].strip().splitlines()
    assert len(named) == 3
    assert all((tmp_path / line.split()[0]).is_file() for line in named)
    assert read_mask(tmp_path / "results/masks/retina.png").shape == (706, 706)
