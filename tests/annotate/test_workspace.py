"""The folder, and the files of strokes."""

import os
import shutil
import time

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from curvtool.errors import InputError
from curvtool.imaging.images import read_mask, read_pixels, write_image
from curvtool.imaging.pairing import list_images, marks_not_curves, pair, pair_not_curves

LINE = dict(points=[[10, 20], [10, 99]])


def ink(path):
    return int(read_mask(path).sum()) if path.exists() else 0


def names(workspace):
    return [entry["name"] for entry in workspace.strip()]


def test_strokes_are_saved_under_names_that_fit_pairs_and_reopen_as_drawn(bench, image):
    workspace = bench(image.parent)
    workspace.edit("draw", **LINE)
    workspace.edit("draw", points=[[11, -30], [11, 500]])
    workspace.edit("draw", kind="not_curves", points=[[5, 30], [20, 30]])
    files = list_images([image.parent])
    [(_, trace)] = pair(files, files).pairs
    unwanted = pair_not_curves([image], [*filter(marks_not_curves, files)])[image]
    assert (ink(trace), ink(unwanted)) == (80 + 160 - 2, 16)
    again = bench(image.parent)
    assert names(again) == ["a.png"]
    again.edit("draw", points=[[50, 50]])
    assert (ink(trace), ink(unwanted)) == (80 + 160 - 1, 16)


def test_any_stroke_can_be_undone_and_leaves_those_that_cross_it_whole(bench, image):
    workspace, trace = bench(image), image.with_name("a_trace.png")
    first = workspace.edit("draw", **LINE)
    second = workspace.edit("draw", points=[[0, 30], [19, 30]])
    erased = workspace.edit("erase", points=[[10, 50]], width=10)
    assert ink(trace) == 80 + 19 - 11
    for action, name, left in [("undo", first, 20), ("undo", second, 0), ("redo", first, 69)]:
        workspace.edit(action, of=name)
        assert ink(trace) == left
    workspace.edit("undo", of=erased)
    assert ink(trace) == 80


def test_a_request_that_arrives_twice_counts_once(bench, image):
    workspace = bench(image)
    stroke = workspace.edit("draw", **LINE)
    for action, name in [("undo", "u"), ("redo", "r"), ("undo", "u")]:
        workspace.edit(action, of=stroke, id=name)
    assert ink(image.with_name("a_trace.png")) == 80


def test_the_eraser_takes_only_what_lies_in_its_ring(bench, image):
    workspace = bench(image)
    workspace.edit("draw", **LINE)
    workspace.edit("erase", points=[[10.6, 30], [10.6, 40]], width=1)
    workspace.edit("erase", points=[[10.2, 50.4]], width=1.5)
    assert np.flatnonzero(~read_mask(image.with_name("a_trace.png"))[10, 20:100]).tolist() == [
        30,
        31,
    ]


def test_images_of_one_name_have_a_trace_each_even_if_one_comes_later(bench, image):
    later = image.with_suffix(".tif")
    image.rename(later)
    bench(later).edit("draw", **LINE)
    shutil.copy(later, image)
    bench(image).edit("draw", points=[[50, 50]])
    traces = {item.name: ink(item.trace) for item in bench(image.parent).items.values()}
    assert traces == {"a.png": 1, "a.tif": 80}


def test_a_trace_as_the_first_release_saved_it_opens_whole(bench, image):
    lines, fields = np.zeros((120, 160), bool), PngImagePlugin.PngInfo()
    lines[10:13] = True
    fields.add_text("Software", "curvtool annotate")
    Image.fromarray(lines).save(image.with_name("a_trace.png"), pnginfo=fields)
    write_image(image.with_suffix(".bmp"), np.zeros((9, 9)))
    bench(image.parent).edit("draw", "a.png", points=[[50, 50]])
    assert ink(image.with_name("a_trace.png")) == 3 * 160 + 1


def test_a_file_from_elsewhere_is_changed_only_when_asked(bench, image):
    trace = image.with_name("a_trace.png")
    write_image(trace, ~np.eye(120, 160, dtype=bool))
    before = trace.read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        bench(image)
    with pytest.raises(InputError, match="--overwrite"):
        bench(image.parent).edit("draw", **LINE)
    bench(image, trace=image.with_name("mine.png"), start=trace)
    assert ink(image.with_name("mine.png")) == 120
    with pytest.raises(InputError, match="already exists"):
        bench(image, trace=image.with_name("mine.png"), start=trace)
    with pytest.raises(InputError, match="the image itself"):
        bench(image, trace=image, overwrite=True)
    allowed = bench(image, overwrite=True)
    assert trace.read_bytes() == before
    allowed.edit("draw", **LINE)
    assert ink(trace) == 200


def test_two_commands_on_one_trace_do_not_erase_each_other(bench, image):
    first, second = bench(image), bench(image)
    first.edit("draw", **LINE)
    second.edit("draw", points=[[50, 50]])
    assert ink(image.with_name("a_trace.png")) == 81


def test_masks_are_not_listed_and_a_bad_file_is_named_and_comes_first(bench, image):
    shutil.copy(image, image.with_name("roi_1.png"))
    for name in ("a_mask.png", "lone_mask.png"):
        write_image(image.with_name(name), np.eye(120, 160, dtype=bool))
    image.with_name("bad.png").write_bytes(image.read_bytes()[:99])
    write_image(image.with_name("faint.png"), read_pixels(image) // 4 + 95)
    workspace = bench(image.parent)
    assert (
        "bad.png: cannot be read" in workspace.state(workspace.id_of("bad.png"))["image"]["failure"]
    )
    workspace.settled()
    workspace.wait_until(lambda: len(workspace.masks.verdicts) == 4)
    ranked = [entry["name"] for entry in sorted(workspace.strip(), key=lambda entry: entry["rank"])]
    assert ranked == ["bad.png", "faint.png", "a.png", "roi_1.png"]


def test_channels_and_stacks_are_chosen_on_the_page_and_remembered(bench, tmp_path):
    pixels = np.arange(3 * 2, dtype=np.uint8).reshape(3, 2, 1, 1) + np.zeros((20, 30), np.uint8)
    tifffile.imwrite(tmp_path / "s.tif", pixels, imagej=True, metadata=dict(axes="ZCYX"))
    workspace = bench(tmp_path)

    def values(workspace):
        return [workspace.sheet(item).plane.pixels.max() for item in workspace.items.values()]

    offered = workspace.state("")["image"]
    assert (len(offered["channels"]), len(offered["stacks"]), values(workspace)) == (2, 4, [4])
    workspace.act("choose", dict(channel="2", stack="each"))
    workspace.edit("draw", "s.tif (z002)", **LINE)
    assert ink(tmp_path / "s_z002_trace.png") == 10
    assert values(workspace) == values(bench(tmp_path)) == [1, 3, 5]


def test_a_thousand_images_are_listed_without_being_read(bench, image):
    for number in range(999):
        os.link(image, image.with_name(f"{number}.png"))
    started = time.thread_time()
    workspace = bench(image.parent)
    assert workspace.state("")["image"]["shape"] and len(workspace.strip()) == 1000
    assert time.thread_time() - started < 1
