import csv
from pathlib import Path

import numpy as np
import pytest

from curvtool.cli.main import main
from curvtool.imaging.images import write_image

BAR = np.pad(np.ones((4, 100), bool), 10)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_image(Path("out/masks/a.png"), BAR)


def table(name="t.csv"):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("size", ["6um", "6 \N{MICRO SIGN}m", "0.6e1um"])
def test_the_unit_scales_the_values_and_stands_in_the_column_names(size):
    assert main(["measure", "out", "-o", "t.csv", "--pixel-size", size]) == 0
    [row] = table()
    columns = ("length_um", "mean_width_um", "area_um2", "length_density_per_um")
    expected = [600, 24, 400 * 36, 600 / (BAR.size * 36)]
    assert [float(row[column]) for column in columns] == pytest.approx(expected, rel=0.02)
    assert not any("px" in column for column in row)


@pytest.mark.parametrize("size", ["6", "0um", "6,5um", "6 furlongs", "nanum"])
def test_an_unclear_pixel_size_is_refused(size, capsys):
    assert main(["measure", "out", "-o", "t.csv", "--pixel-size", size]) == 1
    assert f"pixel size {size}:" in capsys.readouterr().err
    assert not Path("t.csv").exists()


def test_branches_get_a_table_of_their_own():
    ring = abs(np.hypot(*np.mgrid[-30:30, -30:30]) - 20) < 2
    write_image(Path("out/masks/ring.png"), ring)
    assert main(["measure", "out", "-o", "t.csv", "--branches", "b.csv"]) == 0
    bar, loop = table("b.csv")
    assert (bar["kind"], loop["kind"], loop["tortuosity"]) == ("isolated", "loop", "")
    assert [bar["length_px"], loop["length_px"]] == [row["length_px"] for row in table()]


def test_names_stay_text_and_stay_apart():
    for name in ("=1+1.png", "a.bmp", "视网膜, 1.png"):
        write_image(Path("out/masks", name), BAR)
    assert main(["measure", "out", "-o", "t.csv"]) == 0
    assert [row["image"] for row in table()] == ["'=1+1", "a_bmp", "a_png", "视网膜, 1"]


def test_a_damaged_file_is_named_and_the_rest_are_written(capsys):
    Path("out/masks/0.png").write_bytes(b"cut")
    assert main(["measure", "out", "-o", "t.csv"]) == 1
    assert "0.png: cannot be read" in capsys.readouterr().err
    assert [row["image"] for row in table()] == ["a"]


def test_an_inverted_mask_draws_a_warning(capsys):
    write_image(Path("out/masks/a.png"), ~BAR)
    assert main(["measure", "out", "-o", "t.csv"]) == 0
    assert "a.png: is 86% foreground" in capsys.readouterr().err


def test_a_table_is_replaced_only_on_request():
    Path("t.csv").write_text("mine")
    assert main(["measure", "out", "-o", "t.csv"]) == 1
    assert Path("t.csv").read_text() == "mine"
    assert main(["measure", "out", "-o", "t.csv", "--overwrite"]) == 0
    assert len(table()) == 1
