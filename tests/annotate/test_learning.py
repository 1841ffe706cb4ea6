"""Fitting in the background, the shelf of models, and "Run on all"."""

import io
import json
import shlex
import shutil
import zipfile

import numpy as np
import pytest
import tifffile

import curvtool
from curvtool.annotate import learner, shelf
from curvtool.annotate.fitting import FitOptions
from curvtool.annotate.jobs import Clock
from curvtool.cli.main import build_parser, main
from curvtool.errors import InputError
from curvtool.imaging.images import read_mask, read_pixels
from curvtool.utils.console import progress
from tests.annotate.stand_in import write_model

LINE = dict(points=[[10, 20], [10, 99]])


@pytest.fixture
def second(image):
    return shutil.copy(image, image.with_name("b.png"))


def shown(workspace):
    return workspace.mask(workspace.sheet(workspace.items[workspace.id_of()]))


def test_the_strokes_of_all_images_train_one_model_unasked(bench, image, second, monkeypatch):
    workspace = bench(image.parent)
    stroke = workspace.edit("draw", **LINE)
    monkeypatch.setattr(learner, "PAUSE_SECONDS", 0)
    workspace.edit("draw", "b.png", "not_curves", **LINE)
    assert workspace.settled()["models"][0]["images"] == 2
    monkeypatch.setattr(learner, "PAUSE_SECONDS", 3600)
    workspace.edit("draw", points=[[50, 50]])
    job = workspace.fitted()
    assert (job["taught"], job["goes_on"]) == ({"a.png": ["curves"], "b.png": ["not_curves"]}, True)
    # A stroke that was taken back must not live on in the weights.
    workspace.edit("undo", of=stroke)
    assert not workspace.fitted()["goes_on"]
    workspace.edit("draw", **LINE)  # Far more than the one pixel that it began with.
    assert not workspace.fitted()["goes_on"]


def test_the_mask_follows_strokes_until_the_model_has_learned_them(bench, image, waves):
    workspace = bench(image)
    workspace.settled()
    workspace.edit("draw", points=[[40, 20], [40, 99]])
    workspace.edit("pick", kind="not_curves", points=[waves[0][80].tolist()], snap=3)
    mask = shown(workspace)
    assert mask[40, 20:99].all() and not mask[:35, 40:120].any() and mask[80:].any()
    workspace.fitted()
    mask = shown(workspace)
    assert not mask[40].any() and mask[:35, 40:120].any() and not mask[80:].any()


@pytest.mark.parametrize("is_of_first_release", [False, True])
def test_a_model_keeps_its_images_when_another_is_added(bench, image, second, is_of_first_release):
    first, model = bench(image), image.with_name("a_model")
    first.edit("draw", **LINE)
    if is_of_first_release:
        write_model(model, "old")
        image.with_name("a_trace.png").rename(model / ".trace.png")
        pairs = [[str(image), str(model / ".trace.png")]]
        (model / "fit/config.json").write_text(json.dumps(dict(traces=dict(pairs=pairs))))
    else:
        first.fitted()
    workspace = bench(second, model=model)
    workspace.edit("draw", **LINE)
    assert set(workspace.fitted()["taught"]) == {"a.png", "b.png"}
    image.unlink()
    assert set(workspace.fitted()["taught"]) == {"b.png"}
    assert "a.png is gone" in workspace.settled()["warnings"][0]


def test_earlier_models_are_listed_by_time_and_can_be_restored(bench, image, monkeypatch):
    monkeypatch.setattr(shelf, "KEPT", 1)
    write_model(image.with_name("a_model"), "elsewhere")
    workspace, weights = bench(image.parent), image.with_name("curvtool_model") / shelf.WEIGHTS
    workspace.edit("draw", **LINE)
    used = workspace.fitted()
    workspace.act("run", {})
    workspace.settled()
    _, kept, newest = (workspace.fitted() for _ in range(3))

    workspace = bench(image.parent)
    for place, expected in [(2, json.dumps(used)), (4, None), (3, "elsewhere")]:
        workspace.act("restore", dict(model=workspace.state("")["models"][place]["id"]))
        models = workspace.settled()["models"]
        assert [model["current"] for model in models].index(True) in (place, len(models) - 1)
        assert (weights.read_text() if weights.exists() else None) == expected
    stored = {path.read_text() for path in weights.parent.rglob(shelf.WEIGHTS)}
    assert stored == {*map(json.dumps, (used, kept, newest)), "elsewhere"}


def test_a_folder_or_model_from_elsewhere_is_not_fitted_into(bench, image):
    with pytest.raises(InputError, match="holds other files"):
        bench(image, model=image.parent, overwrite=True)
    write_model(model := image.with_name("a_model"), "elsewhere")
    before = {path: path.read_bytes() for path in model.rglob("*.*")}
    workspace = bench(image)
    workspace.edit("draw", **LINE)
    workspace.act("fit", {})
    workspace.act("choose", dict(width_scale=2))
    assert "--overwrite" in workspace.settled()["model_refusal"]
    assert {path: path.read_bytes() for path in model.rglob("*.*")} == before


def test_a_fit_that_fails_names_the_users_file_and_runs_nothing(bench, image):
    workspace = bench(image)
    image.with_name(".fail").touch()
    workspace.edit("draw", **LINE)
    workspace.act("run", {})
    state = workspace.settled()
    assert state["work"]["failure"] == f"{image.with_name('a_trace.png')}: lies on no curves"
    assert not state["results"]


def test_strokes_that_no_model_has_seen_are_taken_up_at_the_next_start(bench, image):
    bench(image).edit("draw", **LINE)
    for expected in ("fit", ""):
        workspace = bench(image)
        workspace.begin()
        assert workspace.state("")["work"]["job"] == expected
        workspace.fitted()


def test_the_bar_only_rises_and_hears_how_long_a_stage_needs(capsys, monkeypatch):
    ticks = iter(range(0, 10**6, 10))
    monkeypatch.setattr("rich.console.monotonic", lambda: next(ticks))
    with progress("coarse", 20) as advance:
        for _ in range(10):
            advance()
    clock = Clock(2)
    before = clock.read()
    clock.hear(capsys.readouterr().err.splitlines()[-1])
    after = clock.read()
    assert before["seconds_left"] <= 2 < 60 < after["seconds_left"]
    assert 0 < before["fraction"] < after["fraction"] < 1


def test_a_run_is_given_the_sliders_that_its_model_does_not_hold(bench, image):
    workspace = bench(image)
    workspace.act("choose", dict(width_scale=1.3, pixel_size="2um"))
    args = build_parser().parse_args(workspace.results.commands(workspace.shelf)[0])
    assert (args.model, args.width_scale, args.pixel_size) == ("general", 1.3, "2um")
    workspace.edit("draw", **LINE)
    workspace.fitted()
    assert "--width-scale" not in workspace.results.commands(workspace.shelf)[0]


def test_the_real_fit_and_run_give_what_the_page_and_the_commands_give(opened, image, waves):
    plane = read_pixels(image)[..., 0]
    stack = np.stack([plane, plane[::-1]])
    tifffile.imwrite(image.with_name("s.tif"), stack, imagej=True, metadata=dict(axes="TYX"))
    image.with_name("bad.png").write_text("no image")
    workspace = opened(image.parent, options=FitOptions(cfg_options=["scale=0.02"]))
    workspace.act("choose", dict(stack="each", pixel_size="2um", width_scale=1.3))
    workspace.edit("draw", points=waves[0].tolist())
    workspace.edit("draw", "s.tif (t001)", points=waves[1].tolist())
    workspace.edit("draw", "s.tif (t002)", "not_curves", points=[[3, 3], [3, 50]])
    workspace.act("run", {})
    state, results = workspace.settled(), workspace.results
    assert (state["work"]["failure"], state["results"]["is_old"]) == ("", False)
    assert any("bad.png" in line for line in state["results"]["warnings"])
    mask, table = read_mask(results.folder / "masks/a.png"), results.download("table.csv")[0]
    assert mask.any() and np.array_equal(mask, shown(workspace))
    assert np.array_equal(mask, curvtool.load(workspace.shelf.folder).predict(image))
    assert b"length_um" in table and len(table.splitlines()) == 4
    assert len(zipfile.ZipFile(io.BytesIO(results.download("masks.zip")[0])).namelist()) == 3

    shutil.rmtree(results.folder)
    for command in state["results"]["commands"]:
        main(shlex.split(command)[1:])
    assert results.download("table.csv")[0] == table
    workspace.act("choose", dict(sensitivity=2))
    assert workspace.state("")["results"]["is_old"]
