import io
import json
import time

import numpy as np
import pytest
import tifffile
from PIL import Image

from curvtool.annotate import fitting
from curvtool.annotate.ridge import Follower
from curvtool.annotate.workspace import Workspace
from curvtool.errors import InputError
from curvtool.imaging.geometry import resize
from curvtool.imaging.images import read_mask, read_pixels, write_image
from curvtool.imaging.pairing import list_images, pair
from curvtool.imaging.selection import Selection
from curvtool.inference import store
from curvtool.skeletons.read import read_skeleton
from curvtool.utils.console import progress

LINE = dict(points=[[10, 20], [10, 99]])


def view(workspace, layer, step=1, **settings):
    query = dict(top=0, left=0, height=999, width=999, step=step, contrast=0, brightness=0)
    data, _ = workspace.picture(layer, query | settings)
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGBA"))


def test_the_trace_is_saved_under_a_name_that_fit_pairs_and_reopens_as_drawn(image):
    workspace = Workspace(image)
    workspace.act("draw", LINE)
    workspace.act("draw", dict(points=[[11, -30], [11, 500]]))
    files = list_images([image.parent])
    [(_, trace)] = pair(files, files).pairs
    assert read_skeleton(trace, (120, 160)).any()
    assert Workspace(image).state()["traced"] == 80 + 160


def test_the_page_shows_and_fits_the_selected_plane(image, monkeypatch):
    grey, commands = read_pixels(image)[..., 0], []
    stack = np.array([[0 * grey, grey], [0 * grey, grey // 2]])
    tifffile.imwrite(path := image.with_name("b.tif"), stack, imagej=True)
    workspace = Workspace(path, selection=Selection(2, "max"))
    assert np.array_equal(view(workspace, "image"), view(Workspace(image), "image"))

    def note(command, **_):
        commands.append(command)
        raise OSError("not started")

    monkeypatch.setattr(fitting.subprocess, "Popen", note)
    workspace.act("draw", LINE)
    workspace.act("fit", {})
    workspace.fitting._thread.join()
    assert commands[0][3] == "fit" and commands[0][-2:] == ["--channel=2", "--stack=max"]


def test_undo_and_redo_retrace_each_step_on_disk(image):
    workspace = Workspace(image)

    def saved_after(action, **request):
        workspace.act(action, request)
        return read_mask(workspace.trace.path).sum()

    drawn, erased = saved_after("draw", **LINE), saved_after("erase", points=[[10, 50]], width=10)
    assert (drawn, erased) == (80, 69)
    assert [saved_after("undo") for _ in range(3)] == [drawn, 0, 0]
    assert Workspace(image).state()["traced"] == 0
    assert saved_after("redo") == drawn
    assert saved_after("draw", points=[[50, 50]]) == saved_after("redo") == drawn + 1


def test_a_file_from_elsewhere_is_changed_only_when_asked(image):
    trace = image.with_name("a_trace.png")
    write_image(trace, ~np.eye(120, 160, dtype=bool))
    before = trace.read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        Workspace(image)
    copy = Workspace(image, trace=image.with_name("mine.png"), start=trace)
    assert read_mask(copy.trace.path).sum() == 120
    with pytest.raises(InputError, match="already exists"):
        Workspace(image, trace=copy.trace.path, start=trace)
    assert Workspace(image, overwrite=True).state()["traced"] == 120
    assert trace.read_bytes() == before
    with pytest.raises(InputError, match="the image itself"):
        Workspace(image, trace=image, overwrite=True)


def test_two_commands_on_one_trace_do_not_erase_each_other(image):
    first, second = Workspace(image), Workspace(image)
    first.act("draw", LINE)
    with pytest.raises(InputError, match="another program"):
        second.act("draw", dict(points=[[50, 50]]))
    assert read_mask(first.trace.path).sum() == 80


def test_a_stroke_that_cannot_be_saved_is_not_shown(image):
    workspace = Workspace(image, trace=image / "trace.png")
    with pytest.raises(InputError, match="cannot be saved"):
        workspace.act("draw", LINE)
    assert workspace.state()["traced"] == 0


def test_a_folder_or_model_from_elsewhere_is_not_fitted_into(image):
    with pytest.raises(InputError, match="holds other files"):
        Workspace(image, model=image.parent, overwrite=True)
    model = image.with_name("a_model")
    model.mkdir()
    (model / store.DESCRIPTION).write_text(json.dumps({}))
    workspace = Workspace(image)
    workspace.act("draw", LINE)
    with pytest.raises(InputError, match="--overwrite"):
        workspace.act("fit", {})
    assert [path.name for path in model.iterdir()] == [store.DESCRIPTION]


def test_a_fit_that_fails_says_why(image):
    workspace = Workspace(image, fit_options=["--minutes=0"])
    workspace.act("draw", LINE)
    workspace.act("fit", {})
    while (status := workspace.state()["fit"])["busy"]:
        time.sleep(0.02)
    assert status["phase"] == "failed"
    assert any("0 is not a number above 0" in line for line in status["log"])


def test_the_progress_lines_of_fit_are_understood(capsys, monkeypatch):
    clock = iter(range(0, 10**6, 10))
    monkeypatch.setattr("rich.console.monotonic", lambda: next(clock))
    with progress("coarse", 20) as advance:
        for _ in range(10):
            advance()
    assert fitting.COUNT.search(capsys.readouterr().err.splitlines()[-1]).groups() == ("10", "20")


@pytest.mark.parametrize("enlarged", [1, 7])
@pytest.mark.parametrize("bright", [False, True])
def test_two_rough_clicks_follow_the_curve_between_them(image, waves, bright, enlarged):
    pixels = resize(read_pixels(image), (120 * enlarged, 160 * enlarged))
    ends = (waves[1][[5, 150]] + (1, 0) + 0.5) * enlarged
    path = Follower(255 - pixels if bright else pixels).follow(ends, snap=3 * enlarged)
    distances = np.linalg.norm((path[:, None] + 0.5) / enlarged - 0.5 - waves[1], axis=2)
    assert distances.min(axis=1).max() < 1.6
    assert distances.min(axis=0)[5:150].max() < 2


def test_following_on_a_flat_image_or_off_its_edge_gives_a_straight_line():
    path = Follower(np.zeros((9, 40, 1), np.uint8)).follow(np.array([[4, -9], [4, 99]]))
    assert path.tolist() == [[4, column] for column in range(40)]


def test_a_dim_sixteen_bit_image_fills_the_screens_range(tmp_path):
    pixels = np.tile(np.arange(30_000, 30_200, dtype=np.uint16), (50, 1))
    pixels[0, 0] = 65_535  # a hot pixel
    tifffile.imwrite(tmp_path / "deep.tif", pixels)
    workspace = Workspace(tmp_path / "deep.tif")
    row = view(workspace, "image")[9, :, 0]
    assert (row[0], row[-1], len(set(row))) == (0, 255, 200)
    steeper = view(workspace, "image", contrast=1 / 3)[9, :, 0]
    assert (steeper[45], steeper[155]) == (0, 255)
    assert view(workspace, "image", brightness=0.5)[9, 0, 0] > 60


def test_seen_from_afar_the_layers_line_up_and_a_thin_line_stays_solid(image):
    workspace = Workspace(image)
    workspace.act("draw", LINE)
    opacity = view(workspace, "trace", step=16)[..., 3]
    assert opacity.shape == view(workspace, "image", step=16, local="true").shape[:2] == (8, 10)
    assert np.argwhere(opacity == 255).tolist() == [[0, column] for column in range(1, 7)]
