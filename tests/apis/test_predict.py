import json
import re
import threading
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
import torch
from PIL import Image

import curvtool
from curvtool.apis import predict, predict_image, predict_run
from curvtool.cli.main import main
from curvtool.imaging.images import decode, read_mask, write_image
from curvtool.imaging.pictures import GREEN, overlay
from curvtool.imaging.planes import read_planes
from curvtool.inference import tiling
from curvtool.inference.store import save_model
from curvtool.inference.tiling import predict_probability, spans
from curvtool.models.segmentor import Segmentor


def scene(height=64, width=96, seed=0, contrast=90):
    """Dark lines on a noisy orange ground, and their mask."""
    rng = np.random.default_rng(seed)
    mask = np.zeros((height, width), np.uint8)
    for a, b in rng.integers(0, (width, height), (2 + height * width // 4000, 2, 2)).tolist():
        cv2.line(mask, a, b, 1, 3)
    image = (200, 150, 120) - contrast * mask[..., None] + rng.normal(0, 4, (height, width, 3))
    return image.astype(np.uint8), mask > 0


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """As deep as the network of `fit`, so that it sees as far, and trained for a second."""
    torch.manual_seed(0)
    network = dict(type="UNet", widths=(4, 4, 4, 4), dropout=())
    model = Segmentor(network, preprocessor=dict(type="LocalContrast"))
    images, masks = map(np.stack, zip(*(scene(32, 32, seed) for seed in range(4)), strict=True))
    image, label = torch.tensor(images).permute(0, 3, 1, 2) / 255, torch.tensor(masks)[:, None]
    optimizer = torch.optim.Adam(model.parameters(), 0.03)
    for _ in range(60):
        optimizer.zero_grad()
        model(image, label.float(), mode="loss")["loss_seg"].backward()
        optimizer.step()
    folder = tmp_path_factory.mktemp("model")
    save_model(model, folder)
    return folder


@pytest.fixture(autouse=True)
def run(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_image(Path("in/a.png"), scene()[0])
    return lambda *arguments, to="out": main(["predict", str(model), *arguments, "-o", to])


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_each_image_of_a_folder_gets_its_own_mask_and_overlay(run):
    for seed in range(12):
        write_image(Path(f"in/眼 {seed}.png"), scene(seed=seed)[0])
    assert run("in") == 0
    assert names("out") == ["masks", "overlays", "record.json"]
    for seed in range(12):
        mask, picture = decode(f"out/masks/眼 {seed}.png"), decode(f"out/overlays/眼 {seed}.jpg")
        truth = scene(seed=seed)[1]
        assert np.unique(mask).tolist() == [0, 255]
        assert dice(mask[..., 0] > 0, truth) > 0.9
        assert dice(picture[..., 1] > picture[..., 0], truth) > 0.8


@pytest.mark.parametrize("broken", [0, 4, 8])
def test_a_truncated_file_is_named_and_stops_no_other(run, capsys, broken):
    for index in range(9):
        write_image(Path(f"many/{index}.png"), scene(seed=index)[0])
    path = Path(f"many/{broken}.png")
    path.write_bytes(path.read_bytes()[:300])
    assert run("many") == 1
    assert names("out/masks") == [f"{index}.png" for index in range(9) if index != broken]
    [line] = capsys.readouterr().err.splitlines()
    assert str(path) in line


def test_images_with_one_stem_do_not_overwrite_each_other(run):
    write_image(Path("in/a.tif"), scene(40, 50)[0])
    write_image(Path("day2/a.png"), scene(30, 20)[0])
    assert run("in", "day2") == 0
    assert sorted(decode(path).shape[0] for path in Path("out/masks").iterdir()) == [30, 40, 64]


def test_nothing_is_overwritten_unasked_and_an_input_never(run, capsys):
    image = Path("in/a.png").read_bytes()
    assert run("in", to="in") == 0
    assert run("in", to="in") == 1
    assert "--overwrite" in capsys.readouterr().err
    assert run("in", "--overwrite", to="in") == 0
    Path("in/masks/a.png").write_bytes(image)
    assert run("in/masks", "--overwrite", to="in") == 1
    assert "is one of the inputs" in capsys.readouterr().err
    assert Path("in/masks/a.png").read_bytes() == Path("in/a.png").read_bytes() == image


def test_a_trace_beside_its_image_is_passed_over_but_a_photograph_so_named_is_not(run, capsys):
    write_image(Path("in/a_trace.png"), scene()[1])
    write_image(Path("in/roi_1.png"), scene()[0])
    assert run("in") == 0
    assert names("out/masks") == ["a.png", "roi_1.png"]
    assert "a_trace.png" in capsys.readouterr().out


def test_a_rotated_jpeg_is_predicted_as_a_viewer_shows_it(run):
    image, truth = scene()
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(image)).save("turned.JPG", exif=exif, quality=95)
    assert run("turned.JPG") == 0
    assert dice(read_mask("out/masks/turned.png"), truth) > 0.9
    assert decode("out/overlays/turned.jpg").shape == image.shape


@pytest.mark.parametrize("zoom", [1, 0.42])
@pytest.mark.parametrize("size", [(1, 1), (2, 300), (53, 37)])
def test_odd_and_tiny_images_keep_their_size(model, size, zoom):
    predictor = curvtool.load(model)
    predictor.model.zoom = zoom
    predict.predict_files(predictor, [_saved(scene(*size)[0])], "out")
    assert read_mask("out/masks/b.png").shape == decode("out/overlays/b.jpg").shape[:2] == size


def _saved(pixels):
    tifffile.imwrite("b.tif", pixels, photometric="rgb")
    return "b.tif"


@pytest.mark.parametrize("zoom", [1, 0.707])
@pytest.mark.parametrize("factor", [np.uint16(257), np.uint16(16), np.float32(1 / 255)])
def test_deeper_pixels_give_the_result_of_eight_bits(model, factor, zoom):
    predictor, image = curvtool.load(model), scene()[0]
    predictor.model.zoom = zoom
    assert dice(predictor.predict(_saved(image * factor)), predictor.predict(image)) > 0.99


@pytest.mark.parametrize("value", [0, 130])
def test_a_constant_image_has_an_empty_mask_and_a_warning(run, model, capsys, value):
    write_image(Path("flat.png"), np.full((40, 40), value, np.uint8))
    assert np.isfinite(curvtool.load(model).probability("flat.png")).all()
    assert run("flat.png") == 0
    assert not read_mask("out/masks/flat.png").any()
    assert "predicts nothing in flat.png" in capsys.readouterr().err


def test_probabilities_give_evaluate_its_auc_and_are_never_left_stale(run, model):
    write_image(Path("truth/a.png"), scene()[1])
    assert run("in", "--probabilities") == 0
    saved = decode("out/probabilities/a.png")[..., 0]
    assert np.abs(saved - 255 * curvtool.load(model).probability("in/a.png")).max() < 0.51
    assert main(["evaluate", "out", "truth", "--json", "scores.json"]) == 0
    assert json.loads(Path("scores.json").read_text())["mean"]["auc"] > 0.98
    assert run("in", "--overwrite") == 0
    assert not Path("out/probabilities").exists()


def test_the_threshold_and_flips_reach_the_mask(run, model):
    predictor, image = curvtool.load(model, float32=True), scene(contrast=35)[0]
    assert run(_saved(image), "--threshold", "0.1", "--flips", "--float32") == 0
    averaged = predictor.probability(image, flips=True)
    assert np.array_equal(read_mask("out/masks/b.png"), averaged > 0.1)
    assert not np.array_equal(averaged > 0.1, averaged > 0.5)
    assert not np.array_equal(averaged > 0.1, predictor.probability(image) > 0.1)
    assert np.allclose(predictor.probability(image[::-1], flips=True)[::-1], averaged, atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "to", "cause"),
    [
        (["--threshold", "50"], "out", "between 0 and 1"),
        (["--threshold", "nan"], "out", "between 0 and 1"),
        (["--report", "--pixel-size", "6"], "out", "units"),
        ([], "in/a.png", "is a file"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(run, capsys, arguments, to, cause):
    assert run("in", *arguments, to=to) == 1
    assert cause in capsys.readouterr().err
    assert not Path("out").exists()


def test_the_report_stands_alone_with_the_least_certain_first_and_names_as_text(run):
    write_image(Path("in/<b>{{ 7 }}.png"), scene(contrast=35)[0])
    write_image(Path("in/z.png"), np.full((40, 40), 130, np.uint8))
    Path("in/<i>.png").write_bytes(b"no image")
    assert run("in", "--report", "--pixel-size", "6um") == 1
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert re.findall("<h2>(.*)</h2>", page)[1:] == ["z", "&lt;b&gt;{{ 7 }}", "a"]
    assert "&lt;i&gt;.png" in page and "<b>" not in page and "<i>" not in page
    links = re.findall('(?:src|href)="(.{5})', page)
    assert set(links) == {"data:", "#imag"}
    area = 36 * read_mask("out/masks/a.png").sum()
    assert f"<th>area_um2</th><td>{area:,}</td>" in page


def test_images_share_the_cores_but_a_large_one_is_held_alone_with_all(model, monkeypatch):
    write_image(Path("in/b.png"), scene()[0])
    predictor, events, together = curvtool.load(model), [], threading.Barrier(2)

    def reading(source, selection):
        events.append(f"read {source.stem}")
        return read_planes(source, selection)

    def writing(path, pixels):
        if path.suffix == ".jpg":
            together.wait(10)
            events.append(f"write {path.stem} on {torch.get_num_threads()}")
        write_image(path, pixels)

    monkeypatch.setattr(predict_run, "read_planes", reading)
    monkeypatch.setattr(predict_image, "write_image", writing)
    torch.set_num_threads(2)
    try:
        predict.predict_files(predictor, ["in"], "out")
        assert sorted(events) == ["read a", "read b", "write a on 1", "write b on 1"]

        events, together = [], threading.Barrier(1)
        monkeypatch.setattr(predict_run, "LARGE", 1000)
        predict.predict_files(predictor, ["in"], "out", overwrite=True)
        assert events == ["read a", "write a on 2", "read b", "write b on 2"]
    finally:
        torch.set_num_threads(1)


@pytest.mark.parametrize("zoom", [1, 0.841])
def test_a_huge_sixteen_bit_image_takes_under_a_gigabyte_of_arrays(model, monkeypatch, zoom):
    """Of 8000 x 8000 pixels, going by an image of a 25th of that."""
    monkeypatch.setattr(tiling, "HUGE_PIXELS", 1000)
    monkeypatch.setattr(tiling, "HUGE_TILE", 320)
    path, predictor = (
        _saved(np.tile(scene(100, 100)[0], (64, 4, 1)) * np.uint16(257)),
        curvtool.load(model),
    )
    predictor.model.zoom = zoom
    tracemalloc.start()
    predict.predict_files(predictor, [path], "out", probabilities=True)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 25 * peak < 1e9


def test_an_image_that_the_zoom_takes_past_the_limit_is_refused_and_stops_no_other(model):
    predictor, large = curvtool.load(model), np.zeros((1400, 1400), np.uint8)
    predictor.model.zoom = 8
    write_image(Path("in/0.png"), large)
    outcome = predict.predict_files(predictor, ["in"], "out")
    [failure] = outcome.failures
    assert "0.png, at the model's zoom of 8: 11200x11200 is above the limit" in failure
    assert names("out/masks") == ["a.png"]
    with pytest.raises(curvtool.InputError, match="the array, at the model's zoom of 8"):
        predictor.predict(large)


def test_a_failure_to_write_is_not_lost_in_its_thread(run, capsys):
    Path("out/overlays/a.jpg").mkdir(parents=True)
    assert run("in", "--overwrite") == 1
    assert "a.jpg" in capsys.readouterr().err


@pytest.mark.parametrize("zoom", [1, 0.707])
def test_tiled_agrees_with_whole(model, zoom):
    segmentor, image = curvtool.load(model, float32=True).model, scene(451, 603, contrast=45)[0]
    segmentor.zoom = zoom
    whole, tiled = (predict_probability(segmentor, image, tile=t, float32=True) for t in (999, 256))
    assert dice(whole > 0.5, tiled > 0.5) >= 0.995
    assert np.abs(whole - tiled).max() < 0.02


@pytest.mark.parametrize("shrink", [False, True])
def test_spans_cover_each_pixel_once_and_keep_their_margin(shrink):
    for length in range(1, 1500, 7):
        windows, parts = zip(*spans(length, 256, 64, 16, shrink), strict=True)
        assert [i for part in parts for i in range(part.start, part.stop)] == list(range(length))
        for window, part in zip(windows, parts, strict=True):
            assert window.start % 16 == 0 and window.stop - window.start <= 256
            assert part.start == 0 or part.start - window.start >= 64
            assert part.stop == length or window.stop - part.stop >= 64


def test_an_image_just_over_a_tile_is_not_predicted_twice_over():
    windows = [window for window, _ in spans(1100, 1024, 64, 8, shrink=True)]
    assert sum(window.stop - window.start for window in windows) < 1.13 * 1100


@pytest.mark.parametrize("grey", [np.uint8(102), np.float32(0.4)])
def test_an_overlay_tints_the_mask_and_nothing_else(grey):
    mask = scene(300, 40)[1]
    picture = overlay(np.full((300, 40, 1), grey), mask, opacity=0.5)
    assert (picture[~mask] == 102).all()
    assert np.abs(picture[mask] - np.add(GREEN, 102) / 2).max() <= 0.5
