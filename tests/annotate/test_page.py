"""The page in headless Chromium."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from curvtool.annotate import strokes
from curvtool.annotate.server import Server
from curvtool.imaging.images import read_mask
from tests.annotate.tab import Tab

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(
    not BROWSER and not os.environ.get("CI"), reason="needs chromium on PATH (apt install chromium)"
)


@pytest.fixture(scope="module")
def browser():
    assert BROWSER, "CI must install chromium"
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu"])


@pytest.fixture
def context(browser):
    with browser.new_context(viewport=dict(width=1100, height=600)) as context:
        context.set_default_timeout(60_000)
        yield context


@pytest.fixture
def serve(bench, image):
    with ExitStack() as running:

        def start():
            server = running.enter_context(Server(bench(image.parent)))
            threading.Thread(target=server.serve_forever, args=[0.005]).start()
            running.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def tab(server, context):
    tab = Tab(context, server.url)
    yield tab
    assert tab.problems == []


@pytest.fixture
def saved(image):
    def read(name="a_trace.png"):
        path = image.with_name(name)
        return read_mask(path) if path.exists() else np.zeros((120, 160), bool)

    return read


def rows(mask):
    return np.flatnonzero(mask.any(axis=1)).tolist()


def columns(mask):
    return np.flatnonzero(mask.any(axis=0))[[0, -1]]


def test_from_a_folder_to_the_table(serve, context, image, waves, saved):
    shutil.copy(image, image.with_name("<b>.png"))
    server, requests = serve(), []
    context.on("request", lambda request: requests.append(request.url))
    tab, wait_until = Tab(context, server.url), server.workspace.wait_until
    tab.says("#name", "<b>.png")
    tab.page.click(".tile:has-text('a.png')")
    tab.says("#name", "a.png")
    wait_until(lambda: tab.share_in_green(waves[2]) > 0.9)
    tab.click(waves[0][80])
    tab.press("x")
    tab.click(waves[2][80])
    tab.wait_until_saved()
    assert max(rows(saved())) < 35 and min(rows(saved("a_not_curves.png"))) > 85
    assert np.ptp(columns(saved())) > 80
    tab.press("t")
    wait_until(lambda: tab.share_in_green(waves[2][40:120]) == 0)
    tab.page.fill("#sensitivity", "-3")
    wait_until(lambda: tab.share_in_green(waves[1]) == 0)

    tab.page.fill("#pixel_size", "6")
    tab.page.click("#run")
    tab.says("#notice", "needs one of the units")
    tab.page.fill("#pixel_size", "6um")
    tab.page.click("#run")
    with tab.page.expect_download() as download:
        tab.page.click("#table")
    assert download.value.path().read_text().startswith("image,")
    tab.says("#commands", "--pixel-size 6um")
    tab.says("#status", "Fitted on 1 image")
    tab.page.select_option("#models", "general")
    tab.says("#results-state", "before your last changes")
    assert tab.problems == [url for url in requests if not url.startswith(server.url)] == []


def test_strokes_outlive_a_server_that_stalls_and_is_killed(serve, context, image, saved):
    arguments = [sys.executable, "-m", "curvtool", "annotate", image.parent, "--no-browser"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            tab = Tab(context, process.stdout.readline().split()[-1])
            process.send_signal(signal.SIGSTOP)
            for row in (5, 40, 80):
                tab.draw_row(row)
            assert tab.page.inner_text("#saved") != "All saved"
            tab.says("#saved", "3 changes not saved")
            tab.says("#trouble", "not answering")
        finally:
            process.kill()
    assert rows(saved()) == []
    Tab(context, serve().url).wait_until_saved()
    assert rows(saved()) == [5, 40, 80]
    tab.says("#trouble", "Open the new address")


def test_a_dropped_connection_leaves_no_gap_and_no_banner(tab, context, waves, saved):
    tab.press("f")
    tab.click(waves[1][10], waves[1][50])
    context.set_offline(True)
    with tab.page.expect_event("requestfailed", lambda request: request.url.endswith("follow")):
        tab.click(waves[1][90])
    assert tab.page.inner_text("#saved") != "All saved"
    context.set_offline(False)
    # This one arrives, and its answer is lost.
    tab.page.route("**/follow", lambda route: (route.fetch(), route.abort()), times=1)
    tab.click(waves[1][130])
    tab.wait_until_saved()
    assert saved().any(axis=0)[12:128].all()
    expect(tab.page.locator("#trouble")).to_be_hidden()


def test_a_stroke_waits_for_room_on_a_full_disk_even_over_a_reload(tab, saved, monkeypatch):
    def fail(path, _):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    tab.draw_row(5)
    tab.wait_until_saved()
    with monkeypatch.context() as full:
        full.setattr(strokes, "write_bytes", fail)
        tab.draw_row(40)
        tab.says("#trouble", "a_trace.png: No space left")
        tab.page.reload()
        tab.says("#saved", "1 change not saved")
        assert rows(saved()) == [5]
    tab.wait_until_saved()
    assert rows(saved()) == [5, 40]


def test_undo_takes_the_last_step_and_nothing_else(tab, waves, saved):
    tab.draw_row(5)
    tab.press("e")
    tab.click((110, 150))
    tab.press("Control+z", "f")
    tab.click(waves[2][10])
    tab.press("Control+z")
    tab.click(waves[1][10], waves[1][40], waves[1][70])
    tab.press("z", "y")
    tab.wait_until_saved()
    with tab.page.expect_request("**/follow") as last:
        tab.click(waves[1][100])
    tab.wait_until_saved()
    assert abs(last.value.post_data_json["points"][0][1] - 70) < 1
    assert saved()[5].sum() == 80 and not saved()[80:].any()
    assert abs(columns(saved()[45:]) - (10, 100)).max() <= 2


def test_slips_margins_and_escape_draw_nothing_false(tab, waves, saved):
    tab.press("d")
    tab.drag((5, 20), (5, 99), release=False)
    tab.press("Escape")
    tab.page.mouse.up()
    tab.press("f")
    tab.click(waves[1][10])
    tab.drag(waves[1][50], waves[1][50] + (0, 2))  # 8 pixels of the screen
    tab.click((60, -1.5), waves[2][100])
    tab.wait_until_saved()
    assert abs(columns(saved()) - (10, 50)).max() <= 2 and 45 < min(rows(saved())) < 80


def test_each_tab_undoes_its_own_strokes_and_keeps_its_view(tab, server, context, saved):
    tab.draw_row(5)
    other = Tab(context, server.url)
    other.draw_row(40)
    other.wait_until_saved()
    whole = tab.page.inner_text("#whole")
    tab.press("+", "c")
    zoom = tab.page.inner_text("#whole")
    tab.page.reload()
    tab.wait_for_pictures()
    assert tab.page.inner_text("#whole") == zoom != whole and tab.page.is_checked("#local")
    tab.press("z")
    tab.wait_until_saved()
    assert rows(saved()) == [40]


def test_a_fit_has_one_bar_survives_double_clicks_and_shows_its_warning(
    tab, server, context, image, waves
):
    page, workspace, hold = tab.page, server.workspace, image.with_name(".hold")
    hold.touch()
    image.with_name(".warn").touch()
    tab.draw_row(40)
    tab.says("#status", "Learning")
    page.dblclick("#stop")
    tab.says("#status", "Stopped")
    page.dblclick("#fit")
    tab.says("#log", "10/20")
    tab.says("#time-left", "s left")
    assert "10/20" not in page.inner_text("aside")
    page.dblclick("#stop")
    tab.says("#status", "Stopped")
    tab.press("t")
    workspace.wait_until(lambda: tab.share_in_green([(40, c) for c in range(20, 99)]) == 0)
    assert tab.share_in_green(waves[2]) > 0.9 and not workspace.shelf.has_model

    page.focus("#fit")
    tab.press("Enter")
    tab.says("#time-left", "s left")
    with page.expect_event("requestfailed"):
        context.set_offline(True)
    hold.unlink()
    context.set_offline(False)
    expect(page.locator("#warnings")).to_be_in_viewport()
    tab.says("#warnings", "the trace is poor")
    expect(page.locator("#fit")).to_be_focused()
    expect(page.locator("#trouble")).to_be_hidden()
    workspace.wait_until(lambda: tab.share_in_green(waves[2]) == 0)
    assert len(workspace.shelf.listing) == 2
