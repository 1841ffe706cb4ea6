"""Awkward input, through whole commands and stages. The readers' own tests hold the rest."""

import csv
import gzip
import io
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
import torch
from PIL import Image
from skimage.morphology import skeletonize

import curvtool
from curvtool.apis.train import make_plan
from curvtool.cli.main import main
from curvtool.datasets.sources import Bank
from curvtool.imaging.geometry import field_of_view
from curvtool.imaging.images import decode, read_mask, to_uint8, write_image
from curvtool.networks.ffc import FFCGenerator
from curvtool.registry import BACKGROUNDS, MODELS
from tests.toy import PAPER, QUICK, as_options, dice, drawn, without, write_drive

MODEL = Path(__file__).parent / "inference" / "format_1"
TINY = {
    "train_cfg.max_iters": 2,
    "train_dataloader.dataset.size": 32,
    "model.network.widths": [4, 8],
}


@pytest.fixture(autouse=True)
def _inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return main([str(argument) for argument in arguments])


def test_every_way_to_save_a_photograph_gives_the_same_stages(monkeypatch, tmp_path):
    image, mask = drawn()
    rgb = to_uint8(image / image.max())  # Deeper files are read up to their brightest value.
    grey, deep = rgb[..., 0], np.round(rgb * (4095 / 255)).astype(np.uint16)
    Image.fromarray(rgb).save("rgb.png")
    Image.fromarray(rgb).save("rgb.JPG", quality=100, subsampling=0)
    Image.fromarray(rgb).convert("RGBA").save("rgba.png")
    Image.fromarray(grey).save("grey.png")
    Image.fromarray(grey).convert("RGB").save("grey as rgb.png")
    tifffile.imwrite("12 bits.tif", deep)
    tifffile.imwrite("float.tif", rgb / np.float32(255), photometric="rgb")
    Path("rgb.ppm.gz").write_bytes(gzip.compress(b"P6 88 96 255\n" + rgb.tobytes()))
    write_image(Path("trace.png"), skeletonize(mask))

    def stages(name):
        monkeypatch.setenv("CURVTOOL_CACHE", str(tmp_path / f"cache of {name}"))
        model = curvtool.fit(name, "trace.png", output=f"model of {name}", overrides=QUICK)
        steps = make_plan(model.folder / "fit/config.json").steps
        banks = {
            name: Bank(step.folder, "traced" * ("labels" in name)) for name, step in steps.items()
        }
        samples = {name: [bank[i] for i in range(len(bank))] for name, bank in banks.items()}
        return samples, model.probability(name)

    def assert_alike(clean, name, noise):
        samples, probability = stages(name)
        assert np.abs(probability - clean[1]).mean() <= 10 * noise, name
        for stage, items in clean[0].items():
            for key in {"image", "label"} & set(items[0] if items else ()):
                ours, theirs = (
                    [np.mean(item[key]) for item in one] for one in (items, samples[stage])
                )
                assert np.mean(theirs) == pytest.approx(np.mean(ours), abs=10 * noise), (
                    name,
                    stage,
                )
        assert (
            np.abs(samples["strokes"][0]["image"] - clean[0]["strokes"][0]["image"]).mean() <= noise
        )

    colour = stages("rgb.png")
    assert len(colour[0]["strokes"]) == len(colour[0]["labels"]) == 1
    for name in ("rgba.png", "rgb.ppm.gz"):
        assert_alike(colour, name, 0)
    assert_alike(colour, "float.tif", 1e-4)  # Its stretch to 0..1 rounds otherwise.
    for name in ("12 bits.tif", "rgb.JPG"):
        assert_alike(colour, name, 0.003 / np.ptp(rgb / 255))  # `fit` stretches the noise too.
    assert_alike(stages("grey.png"), "grey as rgb.png", 0)


def test_the_overlay_of_a_rotated_jpeg_shows_the_mask_on_the_upright_picture():
    image, truth = drawn(shape=(64, 96))
    exif = Image.Exif()
    exif[0x0112] = 8
    Image.fromarray(np.rot90(to_uint8(image), -1)).save("a.jpg", exif=exif, quality=98)
    assert run("predict", MODEL, "a.jpg", "-o", "out") == 0
    picture = decode("out/overlays/a.jpg")
    assert dice(read_mask("out/masks/a.png"), truth) > 0.8
    assert dice(picture[..., 1] > picture[..., 0], truth) > 0.7
    assert not Image.open("out/overlays/a.jpg").getexif().get(0x0112)


def test_an_image_of_drives_odd_size_keeps_it():
    image, truth = drawn(shape=(584, 565))
    assert dice(curvtool.load(MODEL).predict(image), truth) > 0.8


def test_one_truncated_file_among_200_stops_none_of_the_others(capsys):
    write_image(Path("in/0.png"), drawn(shape=(32, 32))[0])
    for index in range(1, 200):
        shutil.copy("in/0.png", f"in/{index}.png")
    os.truncate("in/77.png", 500)
    assert run("predict", MODEL, "in", "-o", "out") == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "77.png: cannot be read" in line
    for kind in ("masks", "overlays"):
        assert {int(path.stem) for path in Path("out", kind).iterdir()} == set(range(200)) - {77}


def test_evaluate_pairs_by_name_lists_the_unpaired_and_passes_over_clutter(capsys):
    for name, other, seed in (("a.jpg", "a_mask.png", 1), ("21_training.tif", "21_manual1.gif", 2)):
        write_image(Path("ours", name), drawn(seed)[1])
        write_image(Path("truth", other), drawn(seed)[1])
    write_image(Path("ours/lone.png"), drawn()[1])
    for folder in ("ours", "truth"):
        for name in (".DS_Store", "Thumbs.db", "._a.png"):
            Path(folder, name).write_bytes(b"clutter")
    assert run("evaluate", "ours", "truth", "--json", "scores.json") == 0
    scores = json.loads(Path("scores.json").read_text())
    assert {name: one["dice"] for name, one in scores["images"].items()} == {
        "a": 1,
        "21_training": 1,
    }
    assert capsys.readouterr().err.endswith(f"partner: {Path('ours/lone.png')}\n")
    write_image(Path("other/z.png"), drawn()[1])
    assert run("evaluate", "other", "truth") == 1
    assert "no names match" in capsys.readouterr().err


def red_disc():
    inside = np.hypot(*np.mgrid[-48:48, -48:48]) < 40
    return np.dstack([inside, 0 * inside, 0 * inside]).astype(np.float32)


def test_without_a_dark_border_the_field_of_view_is_the_whole_image():
    for image in (np.zeros((40, 50, 3), "f4"), np.ones((40, 50, 1), "f4"), drawn()[0]):
        assert field_of_view(image).all()
    view = field_of_view(red_disc())
    assert view[48, 48] and not view[0, 0] and dice(view, red_disc()[..., 0] > 0) > 0.9


@pytest.mark.parametrize("name", ["LocalContrast", "ODoS", "LIOT"])
def test_a_preprocessor_draws_no_frame_and_no_nan(name):
    preprocessor = MODELS.build(dict(type=name, in_channels=3))
    for level in (0.0, 0.4, 1.0):
        features = preprocessor(torch.full((1, 3, 48, 40), level))
        assert (features - features[..., 24:25, 20:21]).abs().max() < 1e-3
    assert preprocessor(torch.from_numpy(red_disc()).permute(2, 0, 1)[None]).isfinite().all()


@pytest.mark.parametrize("kind", ["Median", "Gaussian", "LowPass", "Texture"])
def test_a_background_filter_draws_no_frame_and_no_nan(kind):
    extractor, line = BACKGROUNDS.build(dict(type=f"{kind}Background")), np.eye(96, dtype=bool)
    assert np.abs(extractor(np.full((96, 96, 3), 0.6, "f4"), line) - 0.6).max() < 0.005
    assert np.isfinite(extractor(red_disc(), line)).all()


def test_a_saturated_disc_and_constant_images_go_through_a_fit():
    image, mask = drawn(shape=(96, 96))
    image = np.maximum(image, red_disc()) * red_disc()[..., :1]
    trace = skeletonize(mask) & (red_disc()[..., 0] > 0)
    others = [red_disc(), np.zeros_like(image), np.ones_like(image)]
    model = curvtool.fit(image, trace, others, overrides=QUICK)
    assert all(np.isfinite(model.probability(one)).all() for one in (image, *others))


@pytest.mark.parametrize("batch", [12, 1])
def test_one_small_image_trains_with_any_batch(batch, drive):
    image, mask = drawn(shape=(20, 53))
    shutil.rmtree(drive / "training")
    write_image(drive / "training/images/21_training.tif", image)
    write_image(drive / "training/1st_manual/21_manual1.gif", mask)
    settings = TINY | {"train_dataloader.batch_size": batch}
    model = curvtool.load(curvtool.train("drive/unet_supervised", "run", settings, test=False))
    assert model.description["steps"] == 2
    assert np.isfinite(model.probability(image)).all()


def test_a_supervised_model_that_finds_nothing_is_warned_about(drive, capsys):
    curvtool.train("drive/unet_supervised", "run", TINY | {"model.threshold": 1.0})
    assert "finds none of the curves" in capsys.readouterr().err


def test_with_one_real_image_a_translator_is_chosen_without_fid(drive, cache, capsys):
    settings = without(PAPER, "inpainter") | {
        "background.type": "MedianBackground",
        "translator.select": "fid",
    }
    curvtool.train("drive/yolo_coarse", "run", settings, test=False)
    assert "FID needs more than one real image" in capsys.readouterr().err
    selection = json.loads(next(cache.glob("TrainTranslator-*/selection.json")).read_text())
    assert selection["measure"] == "patches"
    assert selection["chosen"] in selection["snapshots"]


def test_under_mixed_precision_the_fft_runs_in_float32():
    kinds = []

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            if "fft" in func.__name__:
                kinds.append(args[0].dtype)
            return func(*args, **(kwargs or {}))

    generator = FFCGenerator(4, 1)
    with torch.autocast("cpu", torch.bfloat16), Watch():
        generator(torch.rand(2, 3, 72, 72), torch.zeros(2, 1, 72, 72))
    assert len(kinds) >= 4 and set(kinds) <= {torch.float32, torch.complex64}


def test_awkward_paths_serve_for_the_data_the_cache_and_the_run(tmp_path, monkeypatch):
    folder = tmp_path / "我的 data\\Users"
    monkeypatch.setenv("CURVTOOL_CACHE", str(folder / "cache"))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
    not_utf_8 = os.fsdecode(b"caf\xe9") if sys.platform == "linux" else "data"
    settings = TINY | {"data.root": write_drive(folder / not_utf_8) / "DRIVE"}
    work_dir = "--work-dir", folder / "run"
    assert run("train", "drive/unet_supervised", *work_dir, *as_options(settings)) == 0
    steps = make_plan(folder / "run/config.json").steps.values()
    assert all(step.is_cached for step in steps)
    assert (folder / "run/test_results/scores.json").exists()


def test_one_pixel_no_pixel_and_a_ring_each_get_a_valid_row():
    distance = np.hypot(*np.mgrid[-30:30, -30:30])
    masks = dict(dot=distance == 0, none=distance < 0, ring=abs(distance - 20) < 2)
    for name, mask in masks.items():
        write_image(Path(f"masks/{name}.png"), mask)
    assert run("measure", "masks", "-o", "t.csv") == 0
    rows = {row.pop("image"): row for row in csv.DictReader(Path("t.csv").read_text().splitlines())}
    lengths = {name: float(row["length_px"]) for name, row in rows.items()}
    assert lengths == pytest.approx(dict(dot=0, none=0, ring=40 * np.pi), rel=0.02)
    assert all(0 <= float(cell or 0) < np.inf for row in rows.values() for cell in row.values())


def test_names_that_look_like_a_formula_or_a_tag_stay_text_in_both_outputs():
    for name in ("=1+1", "<b>"):
        write_image(Path(f"in/{name}.png"), drawn()[0])
    assert run("predict", MODEL, "in", "-o", "out", "--report") == 0
    assert run("measure", "out", "-o", "t.csv") == 0
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "=1+1" in page and "&lt;b&gt;" in page and "<b>" not in page
    rows = csv.DictReader(Path("t.csv").read_text().splitlines())
    assert {row["image"] for row in rows} == {"'=1+1", "<b>"}
