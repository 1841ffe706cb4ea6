"""What instruments write, through whole commands. The readers' own tests hold the rest."""

import csv
from pathlib import Path

import numpy as np
import pytest
import tifffile
from matplotlib import colormaps
from PIL import Image

import curvtool
from curvtool.cli.main import main
from curvtool.imaging.images import read_mask, read_pixels, to_uint8, write_image
from curvtool.imaging.selection import Selection
from tests.imaging.test_dicom import write as write_dicom
from tests.toy import dice, drawn

MODEL = str(Path(__file__).parent / "inference" / "format_1")
IMAGE, TRUTH = drawn()
RGB = to_uint8(IMAGE)
GREY = RGB[..., 1]
NOISE = np.random.default_rng(0).integers(0, 256, GREY.shape, "u1")


@pytest.fixture(autouse=True)
def _inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def assert_each_gives_the_mask_of(clean, names, *options):
    assert main(["predict", MODEL, "in", "-o", "out", *options]) == 0
    expected = curvtool.load(MODEL).predict(clean)
    assert dice(expected, TRUTH) > 0.7
    masks = {path.stem: read_mask(path) for path in Path("out/masks").glob("*.png")}
    assert set(masks) == set(names.split())
    assert all(dice(mask, expected) >= 0.98 for mask in masks.values())


def test_one_set_of_values_gives_one_mask_whatever_its_table_or_format():
    for table in ("gray_r", "jet"):
        colours = colormaps[table](np.arange(256), bytes=True)[:, :3].T * np.uint16(256)
        tifffile.imwrite(f"in/{table}.tif", GREY, colormap=colours, imagej=True)
    tifffile.imwrite("in/big.btf", GREY, bigtiff=True)
    Image.fromarray(GREY).save("in/wavelet.jp2")
    Image.fromarray(GREY).save("in/camera.jfif", quality=100)
    deep = np.round(GREY * (4095 / 255)).astype("u2")
    write_dicom("in/IM1", 4095 - deep, "MONOCHROME1")
    write_dicom("in/x-ray.dcm", deep)
    assert_each_gives_the_mask_of(GREY, "gray_r jet big wavelet camera IM1 x-ray")


def test_a_cmyk_tiff_gives_the_mask_of_its_colours():
    Image.fromarray(RGB).convert("CMYK").save("in/a.tif")
    assert_each_gives_the_mask_of(RGB, "a")


@pytest.mark.parametrize("count", [2, 4])
def test_curves_in_the_last_sample_are_found_once_it_is_chosen(count, capsys):
    samples, extras = np.dstack([NOISE] * (count - 1) + [GREY]), [0] * (count - 1)
    tifffile.imwrite("in/a.tif", samples, photometric="minisblack", extrasamples=extras)
    assert main(["predict", MODEL, "in", "-o", "out"]) == 1
    assert f"holds {count} channels; choose with --channel" in capsys.readouterr().err
    pixels = read_pixels("in/a.tif", Selection(count))
    assert dice(curvtool.load(MODEL).predict(pixels), TRUTH) > 0.7


def test_odos_takes_a_channel_and_a_projection():
    tifffile.imwrite("a.tif", np.array([[NOISE, GREY // 2], [NOISE, GREY]]), imagej=True)
    assert np.array_equal(curvtool.odos("a.tif", channel=2, stack="max"), curvtool.odos(GREY))


def test_a_label_image_has_the_length_of_its_mask():
    bands = np.arange(len(TRUTH))[:, None]
    write_image(Path("in/clean.png"), TRUTH)
    Image.fromarray((TRUTH * (1 + bands // 3)).astype("u1")).save("in/labels.png")
    Image.fromarray((TRUTH * np.where(bands < 48, 127, 255)).astype("u1")).save("in/classes.png")
    indexed = Image.fromarray((TRUTH * np.where(bands < 48, 8, 9)).astype("u1"))
    indexed.putpalette([0] * 24 + [64, 0, 0, 192, 0, 0])  # Pascal VOC's colours for 8 and 9.
    indexed.save("in/palette.png")
    assert main(["measure", "in", "-o", "t.csv"]) == 0
    rows = csv.DictReader(Path("t.csv").read_text().splitlines())
    lengths = [float(row["length_px"]) for row in rows]
    assert lengths == [lengths[0]] * 4 and lengths[0] > 250
