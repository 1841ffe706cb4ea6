from pathlib import Path

import pytest

from curvtool.errors import InputError
from curvtool.imaging.listing import list_images, output_names, stem
from curvtool.imaging.pairing import Pairing, is_annotation, marks_not_curves, pair, pair_not_curves


def paths(folder, names):
    return [Path(folder, name) for name in names.split()]


def matched(pairing):
    return [(a.name, b.name) for a, b in pairing.pairs]


def test_a_stem_loses_only_the_file_type():
    names = ["a.JPG", "im0001.ah.ppm.gz", "scan 1.5.png", "a.json"]
    assert [stem(name) for name in names] == ["a", "im0001.ah", "scan 1.5", "a"]


def test_a_folder_is_listed_in_natural_order_without_clutter(tmp_path):
    (tmp_path / "sub.png").mkdir()
    images = ["2.JPG", "10.png", "im.ppm.gz"]
    for name in [*images, ".DS_Store", "Thumbs.db", "._2.png", "a.json", "sub.png/1.png"]:
        (tmp_path / name).touch()
    listed = list_images([tmp_path, tmp_path / "10.png", tmp_path / "Thumbs.db"])
    assert [path.name for path in listed] == images
    assert list_images([tmp_path], suffixes=[".json"]) == [tmp_path / "a.json"]


def test_a_missing_path_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="gone: no such"):
        list_images([tmp_path / "gone"])
    with pytest.raises(InputError, match="no images"):
        list_images([tmp_path])


@pytest.mark.parametrize(
    ("left", "right", "partner"),
    [
        ("a.jpg", "a.png b.png", "a.png"),
        ("A.JPG", "a_mask.png ab_mask.png", "a_mask.png"),
        ("21_training.tif", "21_manual1.gif 21_manual2.gif", "21_manual1.gif"),
        ("01_test.png", "01_test_mask.gif 01_training_mask.gif", "01_test_mask.gif"),
        ("01_manual2.gif", "01_manual1.gif", "01_manual1.gif"),
        ("01_test.png", "01_manual2.gif", "01_manual2.gif"),
        ("im1.png", "im1.ppm.gz im1.ah.ppm.gz im1.vk.ppm.gz", "im1.ah.ppm.gz"),
        ("1.png", "1.pgm 10.pgm 10_gt.pgm 1_gt.pgm", "1_gt.pgm"),
        ("I_01L.png", "I_01L.jpg I_01L_2ndHO.png I_01L_1stHO.png", "I_01L_1stHO.png"),
        ("image_7.png", "mask_7.png mask_70.png", "mask_7.png"),
        ("a.tif", "a.tif_RoiSet.zip", "a.tif_RoiSet.zip"),
        ("a.tif", "a_drawn.png a_2.png", "a_drawn.png"),
        ("caf\u00e9.tif", "cafe\u0301_mask.png", "cafe\u0301_mask.png"),
    ],
)
def test_files_pair_by_name(left, right, partner):
    assert matched(pair(paths("x", left), paths("y", right))) == [(left, partner)]


def test_a_missing_label_is_not_replaced_by_the_photograph_or_the_second_observer():
    truth = paths("y", "a.jpg a_1stHO.png a_2ndHO.png b.jpg b_2ndHO.png c_1stHO.png")
    pairing = pair(paths("x", "a.png b.png"), truth)
    assert matched(pairing) == [("a.png", "a_1stHO.png")]
    assert pairing.unpaired == [Path("x/b.png"), Path("y/c_1stHO.png")]


def test_images_and_traces_may_share_a_folder():
    folder = paths("x", "a.jpg a_trace.png b.jpg")
    pairing = pair(folder, folder)
    assert matched(pairing) == [("a.jpg", "a_trace.png")]
    assert pairing.unpaired == [Path("x/b.jpg")]


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        ("a.png", "a_mask.png a_gt.png", r"a\.png.*a_mask\.png.*a_gt\.png"),
        ("a.png a.tif", "a_mask.png", r"a_mask\.png.*a\.png.*a\.tif"),
        ("1.png", "10_gt.png 1_2.png", "no names match"),
        ("1_test.png", "1_training_mask.png", "no names match"),
    ],
)
def test_ambiguity_and_no_match_are_errors(left, right, message):
    with pytest.raises(InputError, match=message):
        pair(paths("x", left), paths("y", right))


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ("a.png b.ppm.gz", "a b"),
        ("a.png A.tif", "a_png A_tif"),
        ("day1/a.png day2/a.png", "day1_a day2_a"),
        ("a.png a.tif a_png.png", "a_png-1 a_tif a_png"),
        ("x/raw/a.png y/raw/a.png", "a-1 a-2"),
    ],
)
def test_no_result_takes_the_name_of_another(inputs, expected):
    assert output_names(paths("", inputs)) == expected.split()


def test_strokes_that_mark_no_curves_are_neither_a_trace_nor_a_photograph(tmp_path):
    files = paths(
        tmp_path, "a.ome.tif a_trace.png a_not_curves.png b.jpg b_trace.json c_not-curves.png"
    )
    for path in files:
        path.touch()
    assert pair(files, files) == Pairing([(files[0], files[1]), (files[3], files[4])], [])
    assert is_annotation(files[2])
    traces = [files[1], files[4], tmp_path / "c_RoiSet.zip"]
    found = pair_not_curves(traces, [*filter(marks_not_curves, files)])
    assert found == {traces[0]: files[2], traces[2]: files[5]}
