import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from skimage.morphology import skeletonize

import curvtool
from curvtool.apis.fit_inputs import traced_rows
from curvtool.apis.train import make_plan
from curvtool.cli.main import main
from curvtool.datasets.sources import Bank
from curvtool.imaging.geometry import blur, dilate, resize
from curvtool.imaging.images import read_mask, to_uint8, write_image
from curvtool.skeletons.read import is_full_mask
from curvtool.skeletons.simulate import noisy_skeleton, random_strokes, rescale
from tests.toy import QUICK, as_options, dice, drawn, network_of_curves


@pytest.fixture
def files(tmp_path):
    image, mask = drawn()
    folder = tmp_path / "我的 images\\Users"
    write_image(folder / "a.png", image)
    write_image(folder / "a_trace.png", skeletonize(mask))
    return folder / "a.png", folder / "a_trace.png"


def fit(*arguments):
    return main(["fit", *map(str, arguments), *as_options(QUICK)])


@pytest.mark.parametrize(("bright", "channels"), [(False, 3), (True, 1)])
def test_one_rough_trace_teaches_it_an_unseen_image(bright, channels):
    image, mask = drawn(0, bright=bright, channels=channels)
    others = drawn(1, bright=bright, channels=channels)[0]
    model = curvtool.fit(
        image, noisy_skeleton(mask, np.random.default_rng(0)), others, overrides=QUICK
    )
    config = json.loads((model.folder / "fit/config.json").read_text())
    assert len(config["unlabelled"]["images"]) == 1
    unseen, truth = drawn(2, shape=(70, 101), bright=bright, channels=channels)
    assert dice(model.predict(unseen), truth) > 0.8


def test_wide_curves_are_learned_at_a_smaller_size_and_predicted_at_their_own():
    image, mask = drawn()
    shape = (96 * 5, 88 * 5)
    model = curvtool.fit(resize(image, shape), rescale(skeletonize(mask), shape), overrides=QUICK)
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
    assert config["unlabelled"]["images"] == [str(image)]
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
    assert (
        len(json.loads((tmp_path / "model/fit/config.json").read_text())["traces"]["images"]) == 2
    )


def test_traces_of_bright_and_of_dark_curves_are_not_mixed(tmp_path, capsys):
    for name, (image, mask) in dict(a=drawn(), b=drawn(bright=True)).items():
        write_image(tmp_path / f"images/{name}.png", image)
        write_image(tmp_path / f"traces/{name}.png", skeletonize(mask))
    assert fit(tmp_path / "images", tmp_path / "traces", "-o", tmp_path / "model") == 1
    assert ".png: its traced curves are" in capsys.readouterr().err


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
        )
        scales.append(json.loads((tmp_path / name / "fit/config.json").read_text())["scale"])
    assert scales[0] == scales[1] < 1


def test_a_model_that_predicts_nothing_is_warned_about(files, tmp_path, capsys):
    curvtool.fit(*files, overrides=QUICK | {"model.threshold": 1.0})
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


SOME = {"scale": 0.15}


def sparse(mask, count=6):
    rng = np.random.default_rng(0)
    return random_strokes(noisy_skeleton(mask, rng), count, rng)


def test_a_few_strokes_find_the_untraced_curves_and_complete_leaves_them_out(tmp_path):
    pixels, mask = network_of_curves(0, (200, 220))
    strokes = sparse(mask)
    assert strokes.sum() < 0.4 * skeletonize(mask).sum()
    far = mask & ~dilate(strokes, 8)
    assert curvtool.first_mask(pixels, strokes).mask[far].mean() > 0.8
    assert not curvtool.first_mask(pixels, strokes, complete=True).mask[far].any()
    model = curvtool.fit(pixels, strokes, overrides=QUICK)
    unseen, truth = network_of_curves(1, (200, 220))
    assert dice(model.predict(unseen), truth) > 0.8
    feedback = json.loads((model.folder / "fit/feedback.json").read_text())
    assert feedback["found"] > 0.8 and not feedback["warnings"]


def with_wire(seed):
    """Dark curves, and a straight, darker and thinner wire across them."""
    image, mask = drawn(seed, (128, 128), channels=1, width=5)
    wire = np.zeros_like(mask)
    wire[30 + 13 * seed : 32 + 13 * seed] = True
    return image * (1 - 0.8 * blur(wire.astype(np.float32), 0.5)[..., None]), mask, wire


def test_a_refit_with_not_curve_strokes_leaves_their_like_out(tmp_path):
    (image, mask, wire), (unseen, truth, other) = with_wire(0), with_wire(3)
    for name, picture in dict(a=image, a_trace=sparse(mask, 12)).items():
        write_image(tmp_path / f"in/{name}.png", picture)
    folder, model = tmp_path / "in", tmp_path / "model"
    first = curvtool.fit(folder, folder, output=model, sensitivity=1.1, overrides=QUICK)
    away = other & ~dilate(truth, 4)
    assert first.predict(unseen)[away].mean() > 0.5
    write_image(folder / "a_not_curves.png", skeletonize(wire) & ~dilate(mask, 5))
    again = curvtool.fit(folder, folder, None, model, overwrite=True, start_from=model)
    assert again.predict(unseen)[away].mean() < 0.1
    assert dice(again.predict(unseen), truth) > 0.75
    assert len(list(model.glob("earlier/*/model.json"))) == 1 and again.sensitivity == 1.1


def test_a_full_mask_sets_the_widths(capsys):
    pixels, mask = network_of_curves(0, (160, 160))
    unseen, truth = network_of_curves(1, (160, 160))
    wide = curvtool.fit(pixels, dilate(mask, 1.5), unseen, masks=True, overrides=SOME)
    assert "taken as a full mask" in capsys.readouterr().out
    assert wide.predict(unseen).sum() == pytest.approx(dilate(truth, 1.5).sum(), rel=0.12)


def test_a_new_width_or_sensitivity_trains_nothing(files, tmp_path, capsys):
    plain = curvtool.fit(*files, overrides=QUICK)
    capsys.readouterr()
    wider = curvtool.fit(*files, width_scale=1.5, sensitivity=2, overrides=QUICK)
    assert "segmenter: cached" in capsys.readouterr().out
    assert (wider.width_scale, wider.sensitivity) == (1.5, 2)
    ratio = wider.predict(files[0]).sum() / plain.predict(files[0]).sum()
    assert ratio == pytest.approx(1.5, rel=0.15)


@pytest.mark.parametrize(
    ("seed", "turn", "cause"),
    [(0, 2, "would if they were turned by 180 degrees"), (5, 0, "the trace of another image")],
)
def test_a_trace_that_lies_on_no_curves_is_refused_before_training(seed, turn, cause, capsys):
    pixels, trace = network_of_curves(0)[0], skeletonize(network_of_curves(seed)[1])
    with pytest.raises(curvtool.InputError, match=cause):
        curvtool.fit(pixels, np.rot90(trace, turn))
    assert "first:" not in capsys.readouterr().out


def test_a_fit_reads_the_chosen_channel_whatever_its_offset_and_keeps_its_calibration(tmp_path):
    pixels, mask = network_of_curves(0, (128, 128))
    planes = np.stack([np.roll(pixels[..., 0], 40), pixels[..., 0]]).astype(np.uint16) * 4 + 32768
    planes[1, 5, 5] = 65535
    about = dict(imagej=True, resolution=(0.5, 0.5), metadata=dict(axes="CYX", unit="um"))
    tifffile.imwrite(tmp_path / "a.tif", planes, **about)
    deep = curvtool.fit(tmp_path / "a.tif", skeletonize(mask), channel=2, overrides=QUICK)
    plain = curvtool.fit(pixels, skeletonize(mask), overrides=QUICK)
    assert dice(deep.predict(tmp_path / "a.tif", channel=2), plain.predict(pixels)) > 0.98
    assert deep.description["profile"]["pixel_size"] == "2um"
    assert deep.segment(255 - pixels).flags and not deep.segment(pixels).flags


def test_a_fit_cannot_go_on_from_a_model_of_the_first_release(files):
    released = Path(__file__).parents[1] / "inference" / "format_1"
    with pytest.raises(curvtool.InputError, match="fit afresh"):
        curvtool.fit(*files, start_from=released)


def test_strokes_from_pens_of_two_sizes_are_no_full_mask():
    pixels, mask = network_of_curves(0, (200, 220))
    strokes = sparse(mask)
    ink = dilate(strokes & (np.arange(220) < 110), 4) | dilate(strokes, 1)
    assert is_full_mask(ink, skeletonize(ink))
    assert dice(curvtool.first_mask(pixels, ink).mask, mask) > 0.8


def test_a_refit_does_not_apply_the_width_twice():
    (pixels, mask), other = network_of_curves(0, (128, 128)), network_of_curves(1, (128, 128))[0]
    wide = curvtool.fit(pixels, sparse(mask), other, width_scale=1.5, overrides=QUICK)
    again = curvtool.fit(
        pixels, sparse(mask), other, start_from=wide.folder, overrides={"scale": 0.4}
    )
    assert again.predict(other).sum() == pytest.approx(wide.predict(other).sum(), rel=0.1)


def test_a_moved_folder_is_not_taken_for_other_images(tmp_path):
    for seed, name in enumerate("ab"):
        write_image(tmp_path / f"here/{name}.png", network_of_curves(seed, (96, 96))[0])
    lines = skeletonize(network_of_curves(0, (96, 96))[1])
    write_image(tmp_path / "here/a_trace.png", lines)
    curvtool.fit(tmp_path / "here", tmp_path / "here", overrides=QUICK)
    moved = (tmp_path / "here").rename(tmp_path / "there")
    write_image(moved / "a_trace.png", lines & (np.arange(96) < 70))
    model = curvtool.fit(moved, moved, overrides=QUICK)
    assert len(Bank(make_plan(model.folder / "fit/config.json")["labels"], "others")) == 1
    assert "here" not in (model.folder / "fit/feedback.json").read_text().replace("there", "")


def test_not_curve_files_are_found_by_name_and_nothing_is_passed_over_in_silence(tmp_path, capsys):
    names = "in/a.png in/b.png in/a_drawn.png in/a_not_curves.json in/z_not_curves.png"
    for name in [*names.split(), "no/a_not_curves.png", "no/b.png", "traces/a.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    folder = tmp_path / "in"
    [row] = traced_rows(folder / "a.png", folder / "a_drawn.png", None, tmp_path)
    assert row[2].name == "a_not_curves.json"
    rows = traced_rows(folder, tmp_path / "traces", tmp_path / "no", tmp_path)
    assert [row[2].name for row in rows] == ["a_not_curves.png", "b.png"]
    (folder / "a_drawn.png").rename(folder / "a_trace.png")
    traced_rows(folder, folder, None, tmp_path)
    assert "z_not_curves.png" in capsys.readouterr().err


def test_a_bad_untraced_file_in_the_folder_is_named_and_left_out(files, tmp_path, capsys):
    (files[0].parent / "c.png").write_bytes(files[0].read_bytes()[:300])
    assert fit(files[0].parent, files[0].parent, "-o", tmp_path / "model") == 0
    assert "c.png" in capsys.readouterr().err
