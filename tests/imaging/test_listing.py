from pathlib import Path

import pytest

from curvtool.errors import InputError
from curvtool.imaging.listing import find_images, list_images

TOP = ["a.tif", "b.jfif", "c.btf", "d.jp2", "e.dcm", "f.czi"]
BELOW = ["day2/a.png", "day2/a.tif", "day2/well/a.tif", "day10/a.tif"]


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clutter = ["Thumbs.db", "._a.tif", ".git/a.png", "__MACOSX/a.png", "DICOMDIR"]
    for name in [*TOP, *BELOW, *clutter, "g.vsi", "day2/notes.txt"]:
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).touch()


def inside(*names):
    return [Path("in", name) for name in names]


def test_every_file_and_subfolder_is_listed_or_named():
    listing = find_images(["in"])
    assert listing.files == inside(*TOP)
    assert listing.passed_over == inside("g.vsi", "day2", "day10")
    assert find_images(["in", "in/g.vsi", "in/day10"]).passed_over == inside("day2")


def test_the_names_of_results_keep_the_folder_tree():
    listing = find_images(["in"], recursive=True)
    assert listing.files == list_images(["in"], recursive=True) == inside(*TOP, *BELOW)
    assert listing.names == [*"abcdef", "day2/a_png", "day2/a_tif", "day2/well/a", "day10/a"]
    assert listing.passed_over == inside("g.vsi", "day2/notes.txt")


def test_neither_the_results_nor_a_circle_of_links_is_searched():
    Path("in/day10/up").symlink_to("..")
    Path("in/gone.png").symlink_to("nowhere")
    listing = find_images(["in"], recursive=True, exclude=["in/day2"])
    assert listing.files == inside(*TOP, "day10/a.tif")
    assert listing.passed_over == inside("g.vsi", "gone.png")


def test_a_folder_without_images_names_what_it_holds():
    with pytest.raises(InputError, match=r"no images found .*passed over: .*a\.png.*notes\.txt"):
        find_images(["in/day2"], [".bmp"])
