"""The page in headless Chromium, served by the real command."""

import os
import shutil
import subprocess
import sys

import imagecodecs
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import curvtool
from curvtool.imaging.images import read_mask

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
TINY_FIT = ["scale=0.03", "synthetic.count=4", "curves.count=4", "backgrounds.count=4"]

pytestmark = pytest.mark.skipif(
    not BROWSER and not os.environ.get("CI"), reason="needs chromium on PATH (apt install chromium)"
)


@pytest.fixture
def command(image, tmp_path):
    arguments = ["annotate", image, "--no-browser", "--cfg-options", *TINY_FIT]
    with subprocess.Popen(
        [sys.executable, "-m", "curvtool", *arguments],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | dict(CURVTOOL_CACHE=str(tmp_path / "cache")),
    ) as process:
        yield process
        process.terminate()


@pytest.fixture
def page():
    assert BROWSER, "CI must install chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu"])
        page = browser.new_page(viewport=dict(width=800, height=660))
        page.set_default_timeout(30_000)
        expect.set_options(timeout=30_000)
        yield page
        browser.close()


def on_screen(page, point):
    """Where a (row, column) is while the whole image is shown."""
    box = page.locator("canvas").bounding_box()
    scale = 0.96 * min(box["width"] / 160, box["height"] / 120)
    x = box["x"] + box["width"] / 2 + (point[1] - 79.5) * scale
    return x, box["y"] + box["height"] / 2 + (point[0] - 59.5) * scale


def drag(page, points):
    page.mouse.move(*on_screen(page, points[0]))
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*on_screen(page, point))
    page.mouse.up()


def wait_until_shown(page, wave, tint):
    """Until the curve is mostly under the trace's blue, the prediction's green, or neither."""
    x, y = np.array([on_screen(page, point) for point in wave[20:-20]]).astype(int).T
    for _ in range(50):
        red, green, blue = imagecodecs.png_decode(page.screenshot())[y, x, :3].astype(int).T
        shares = dict(blue=blue > green + 20, green=green > blue + 30, none=abs(green - red) < 10)
        if shares[tint].mean() > (0.95 if tint == "none" else 0.5):
            return
        page.wait_for_timeout(100)
    pytest.fail(f"the curve never turned {tint}")


def test_draw_undo_reload_fit_and_see_the_prediction(command, page, image, waves):
    url = command.stdout.readline().split()[-1]
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url)
    expect(page.locator("#name")).to_have_text("a.png")
    expect(page.locator("#fit")).to_be_disabled()
    trace = image.with_name("a_trace.png")

    # Two clicks follow each of two curves; the third is drawn, undone, redone and partly erased.
    for wave in waves[:2]:
        page.mouse.click(*on_screen(page, wave[2]))
        page.mouse.click(*on_screen(page, wave[-3]))
        page.keyboard.press("Escape")
    wait_until_shown(page, waves[1], "blue")
    followed = read_mask(trace)
    page.keyboard.press("d")
    drag(page, waves[2][::6])
    wait_until_shown(page, waves[2], "blue")
    page.keyboard.press("Control+z")
    wait_until_shown(page, waves[2], "none")
    assert np.array_equal(read_mask(trace), followed)
    page.click("#redo")
    wait_until_shown(page, waves[2], "blue")
    page.keyboard.press("e")
    with page.expect_response("**/erase"):
        drag(page, [(85, 10), (112, 10)])
    assert read_mask(trace)[80:].any(axis=0)[[4, 10, 16]].tolist() == [True, False, True]

    page.reload()
    wait_until_shown(page, waves[0], "blue")
    expect(page.locator("#saved")).to_contain_text(f"{read_mask(trace).sum()} px saved")

    page.click("#fit")
    expect(page.locator("#progress")).to_be_visible()
    page.click("#stop")
    expect(page.locator("#status")).to_contain_text("Stopped")
    page.click("#fit")
    expect(page.locator("#stop")).to_be_visible()
    expect(page.locator("#stop")).to_be_hidden(timeout=300_000)
    expect(page.locator("#status")).to_contain_text("The prediction is green")
    page.keyboard.press("t")
    wait_until_shown(page, waves[0], "green")
    page.keyboard.press("p")
    wait_until_shown(page, waves[0], "none")
    assert not curvtool.load(image.with_name("a_model")).partial

    whole = page.inner_text("#zoom")
    page.mouse.move(*on_screen(page, (60, 80)))
    page.mouse.wheel(0, -200)
    expect(page.locator("#zoom")).not_to_have_text(whole)
    page.keyboard.press("0")
    expect(page.locator("#zoom")).to_have_text(whole)
    assert problems == []
    assert [request for request in requests if not request.startswith(url)] == []

    command.terminate()
    assert command.wait() == 0
    page.keyboard.press("z")
    expect(page.locator("#error")).to_contain_text("nothing more can be saved")
