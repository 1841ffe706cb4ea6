"""From an image's file, through the output folder of `predict`, to the table and the report."""

import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from curvtool.apis import report
from curvtool.cli.main import main
from curvtool.imaging.images import read_mask, to_uint8, write_image
from curvtool.inference.predictor import Predictor
from tests.toy import dice, drawn

MODEL = Path(__file__).parents[1] / "inference" / "format_1"


@pytest.fixture(autouse=True)
def _two_days(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("day1/a", "day1/b", "day2/b", "day2/c")):
        write_image(Path(f"{name}.png"), drawn(seed)[0])


def predict(*arguments, to="res"):
    return main(["predict", str(MODEL), *arguments, "-o", to])


def measure(*arguments, status=0):
    Path("t.csv").unlink(missing_ok=True)
    assert main(["measure", *arguments, "-o", "t.csv"]) == status
    with Path("t.csv").open(encoding="utf-8", newline="") as file:
        return {row["image"]: row for row in csv.DictReader(file)}


def files(folder="res"):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def results(*names):
    kinds = ("masks/{}.png", "overlays/{}.jpg")
    return [*(kind.format(name) for kind in kinds for name in names), "record.json"]


def record():
    return json.loads(Path("res/record.json").read_bytes())


def page():
    return Path("res/report.html").read_text(encoding="utf-8")


def grey(seed=0, **options):
    return to_uint8(drawn(seed, channels=1, **options)[0][..., 0])


def write_imagej(path, pixels, axes="YX", size=None, unit="um"):
    Path(path).parent.mkdir(exist_ok=True)
    scale = dict(resolution=(1 / size[0], 1 / size[1])) if size else {}
    metadata = dict(axes=axes, unit=unit) if size else dict(axes=axes)
    tifffile.imwrite(path, pixels, imagej=True, metadata=metadata, **scale)


def after_segment(monkeypatch, change):
    segment = Predictor.segment
    monkeypatch.setattr(Predictor, "segment", lambda *a, **k: change(segment(*a, **k), *a[1:]))


def test_the_record_names_the_model_the_version_the_options_and_each_source():
    def sha256(path):
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()

    assert predict("day1", "--threshold", "0.4", "--channel", "green") == 0
    made = record()
    assert made["finished"] and re.fullmatch(r"\d+\.\d+\.\d+.*", made["curvtool_version"])
    assert made["model"]["weights_sha256"] == sha256(MODEL / "weights.safetensors")
    assert (made["options"]["threshold"], made["options"]["channel"]) == (0.4, "green")
    sources = [(one["source"], one["source_sha256"]) for one in made["results"]]
    assert sources == [
        (str(path.resolve()), sha256(path)) for path in sorted(Path("day1").iterdir())
    ]


def test_a_second_run_is_refused_or_replaces_the_first_whole(capsys):
    assert predict("day1", "--report", "--probabilities") == 0
    before = files()
    assert predict("day2/c.png") == 1
    assert "--overwrite" in capsys.readouterr().err and files() == before
    assert predict("day2", "--overwrite") == 0
    assert files() == results("b", "c")
    assert list(measure("res")) == ["b", "c"]


def test_overwriting_deletes_nothing_of_the_users(capsys):
    assert predict("day1", "--pixel-size", "2um") == 0
    edited = drawn(7)[1]
    write_image(Path("res/masks/a.png"), edited)
    for own in ("notes.txt", "masks/notes.txt", "masks/mine.png", "masks/c.png", "report.html"):
        Path("res", own).write_text(own)
    assert measure("res")["a"]["notes"].endswith("mask edited")
    assert predict("day2", "--overwrite") == 0
    assert "earlier/1/masks/a.png" in capsys.readouterr().err
    assert np.array_equal(read_mask("res/earlier/1/masks/a.png"), edited)
    assert Path("res/earlier/1/masks/c.png").read_text() == "masks/c.png"
    for own in ("notes.txt", "masks/notes.txt", "masks/mine.png", "report.html"):
        assert Path("res", own).read_text() == own
    assert list(measure("res")) == ["b", "c"]
    assert "mine.png" in capsys.readouterr().err
    assert measure("res/earlier/1")["a"]["pixel_size"] == "2um"


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 150)])
def test_results_without_a_sound_record_are_moved_out_and_kept(damage):
    assert predict("day1", "--report", "--probabilities") == 0
    damage(Path("res/record.json"))
    before = {name: Path("res", name).read_bytes() for name in files()}
    assert predict("day2/c.png") == 1
    assert predict("day2", "--overwrite") == 0
    assert files() == [f"earlier/1/{name}" for name in before] + results("b", "c")
    assert all(Path("res/earlier/1", name).read_bytes() == data for name, data in before.items())


def test_a_record_cannot_have_files_outside_the_results_deleted():
    assert predict("day1") == 0
    made = record()
    made["results"][0]["files"]["../day1/a.png"] = made["results"][0]["source_sha256"]
    Path("res/record.json").write_text(json.dumps(made))
    assert predict("day2", "--overwrite") == 0
    assert Path("day1/a.png").exists()


def test_a_run_that_reads_nothing_leaves_the_earlier_one():
    assert predict("day1") == 0
    Path("cut.png").write_bytes(b"cut")
    assert predict("cut.png", "--overwrite") == 1
    assert files() == results("a", "b") and record()["finished"]


def test_an_interrupted_run_says_so_and_holds_nothing_of_the_run_before(monkeypatch, capsys):
    assert predict("day1", "--report") == 0
    seen = []

    def interrupt(found, *_):
        seen.append(record())  # What a kill would leave.
        if len(seen) == 2:
            raise KeyboardInterrupt
        return found

    after_segment(monkeypatch, interrupt)
    assert predict("day2", "--overwrite", "--report") == 130
    assert not any(made["finished"] for made in [*seen, record()])
    assert files() == results("b")
    assert list(measure("res", status=1)) == ["b"]
    assert "did not finish" in capsys.readouterr().err
    assert predict("day2", "--overwrite") == 0
    assert files() == results("b", "c")


def test_each_file_in_a_folder_is_read_or_named_and_recursive_keeps_the_tree(capsys):
    image = to_uint8(drawn()[0])
    Image.fromarray(image).save("day1/j.jfif", quality=95)
    Image.fromarray(image).save("day1/k.jp2")
    tifffile.imwrite("day1/l.btf", image, bigtiff=True)
    Path("day1/sheet.xlsx").touch()
    shutil.copytree("day2", "day1/deep/er")
    assert predict("day1", "--report", to="day1/res") == 0
    said = capsys.readouterr().out + Path("day1/res/report.html").read_text(encoding="utf-8")
    assert said.count("sheet.xlsx") == said.count("--recursive: day1/deep") == 2
    assert list(measure("day1/res", "--no-images")) == [*"abjkl"]
    assert predict("day1", "--recursive") == 0
    assert "curvtool's results: day1/res/masks, day1/res/overlays" in capsys.readouterr().out
    assert dice(read_mask("res/masks/deep/er/b.png"), drawn(2)[1]) > 0.8
    names = [*"abjkl", "deep/er/b", "deep/er/c"]
    assert list(measure("res", "--no-images")) == names
    assert list(measure("res/masks", "--recursive", "--images", "day1")) == names


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf_8_gets_its_row():
    shutil.copy("day1/a.png", os.fsdecode(b"day1/caf\xe9.png"))
    assert predict("day1", "--report") == 0
    rows = measure("res")
    assert rows[r"caf\xe9"] == rows["a"] | {"image": r"caf\xe9"}
    assert rows["a"]["mean_image_width_px"] and r"<h2>caf\xe9</h2>" in page()


def test_a_files_calibration_reaches_the_model_the_table_and_the_report(monkeypatch):
    sizes = []
    after_segment(monkeypatch, lambda found, _, size, *__: sizes.append(str(size)) or found)
    write_imagej("in/a.tif", grey(), size=(2, 6))
    assert predict("in", "--report") == 0
    assert sizes == ["2x6um"] and "Pixel size 2x6um (image file)" in page()
    shutil.rmtree("in")
    for given in ("res", "res/masks", "res/masks/a.png"):
        row = measure(given)["a"]
        assert (row["pixel_size"], row["calibration"]) == ("2x6um", "image file")
        # Three lines run down the image's 96 rows.
        assert float(row["length_um"]) == pytest.approx(3 * 94 * 6, rel=0.04)
        assert float(row["area_um2"]) == 12 * read_mask("res/masks/a.png").sum()
    assert f"<th>length_um</th><td>{float(row['length_um']):,.0f}</td>" in page()
    assert "length_px" in measure("res", "--pixel-size", "1px")["a"]


def test_a_conflict_with_the_option_is_named_and_the_option_counts(capsys):
    write_imagej("in/a.tif", grey(), size=(2, 6))
    assert predict("in", "--pixel-size", "0.002x0.006mm") == 0
    assert "against" not in capsys.readouterr().err
    assert predict("in", "--pixel-size", "3um", "--overwrite", "--report") == 0
    for text in (capsys.readouterr().err, page(), measure("res")["a"]["calibration"]):
        assert "against 2x6um in the image file" in text
    assert predict("in", "--overwrite") == 0
    row = measure("res", "--pixel-size", "3um")["a"]
    assert "taken as 3um (pixel-size option), against 2x6um" in capsys.readouterr().err
    assert float(row["area_um2"]) == 9 * read_mask("res/masks/a.png").sum()


def test_files_with_different_units_or_none_share_no_column_wrongly(capsys):
    write_imagej("in/a.tif", grey(), size=(2, 2))
    write_imagej("in/b.tif", grey(), size=(0.002, 0.002), unit="mm")
    write_imagej("in/c.tif", grey())
    assert predict("in", "--report") == 0
    a, b, c = measure("res", "--branches", "b.csv").values()
    assert a["length_um"] == b["length_um"] and c["length_um"] == a["length_px"] == ""
    assert float(a["length_um"]) == pytest.approx(2 * float(c["length_px"]), rel=1e-5)
    assert "c.png: not calibrated" in capsys.readouterr().err
    assert {"length_um", "length_px"} < {*Path("b.csv").read_text().split("\n")[0].split(",")}
    assert set(re.findall(r"&nbsp;(\w+)</td>", page())) == {"um", "mm", "px"}


def test_density_is_over_the_field_of_view_that_predict_records_or_the_user_gives():
    image, mask = drawn(shape=(160, 160))
    disc = np.hypot(*(np.mgrid[:160, :160] - 79.5)) < 76
    write_image(Path("in/a.png"), image * disc[..., None])
    write_image(Path("fov/a_mask.png"), disc)
    assert predict("in") == 0
    mask &= disc
    for folder in ("res/masks", "bare"):
        write_image(Path(folder, "a.png"), mask)
    for arguments in (["res"], ["bare", "--images", "in"], ["bare", "--fov", "fov"]):
        fraction = float(measure(*arguments)["a"]["area_fraction"])
        assert fraction == pytest.approx(
            mask[disc].mean(), rel=1e-5 if "fov" in arguments else 0.08
        )
    assert float(measure("bare")["a"]["area_fraction"]) == pytest.approx(mask.mean(), rel=1e-5)
    assert mask.mean() < 0.85 * mask[disc].mean()


def test_widths_are_read_from_the_sources_while_they_are_unchanged_wherever_both_move(capsys):
    assert predict("day1") == 0
    rows = measure("res")
    assert float(rows["a"]["mean_image_width_px"]) == pytest.approx(3, abs=0.6)
    assert float(rows["a"]["image_relative_contrast"]) == pytest.approx(-0.4, abs=0.03)
    assert "image_contrast" not in measure("res", "--no-images")["a"]
    Path("moved").mkdir()
    for folder in ("day1", "res"):
        shutil.move(folder, "moved")
    assert measure("moved/res") == rows
    shutil.move("moved/day1", "elsewhere")
    assert measure("moved/res", "--images", "elsewhere") == rows
    shutil.copytree("elsewhere", "moved/day1")
    shutil.copy("day2/b.png", "moved/day1")
    changed = measure("moved/res")
    assert changed["a"] == rows["a"] and changed["b"]["mean_image_width_px"] == ""
    assert "b.png: the image has changed or moved" in capsys.readouterr().err


def test_a_mask_whose_image_or_view_is_missing_or_unfit_is_named_and_gets_no_row(capsys):
    for name in "abc":
        write_image(Path(f"masks/{name}_mask.png"), drawn()[1])
    write_image(Path("day1/b.png"), drawn(shape=(50, 60))[0])
    assert list(measure("masks", "--images", "day1", status=1)) == ["a_mask"]
    wrong, missing = capsys.readouterr().err.splitlines()
    assert (
        "b.png: is 60x50, but its mask is 88x96" in wrong and "c_mask.png: has no image" in missing
    )
    write_image(Path("fov/a.png"), np.ones((96, 88), bool))
    write_image(Path("fov/b.png"), np.zeros((96, 88), bool))
    assert list(measure("masks", "--fov", "fov", status=1)) == ["a_mask"]
    assert len(measure("masks", "--fov", "fov/a.png")) == 3


def test_each_frame_of_a_channel_gets_its_mask_and_its_row(capsys):
    frames = np.array([[grey(9), grey(t, width=3 + 2 * t)] for t in range(2)])
    write_imagej("in/film.tif", frames, "TCYX", size=(2, 2))
    assert predict("in") == 1
    assert "--channel" in capsys.readouterr().err and not Path("res").exists()
    assert predict("in", "--channel", "2", "--stack", "each") == 0
    assert files() == results("film_t001", "film_t002")
    assert dice(read_mask("res/masks/film_t001.png"), drawn(0)[1]) > 0.8

    masks = np.array([to_uint8(drawn(t, width=3 + 2 * t)[1]) for t in range(2)])
    write_imagej("stacked/film_mask.tif", masks, "ZYX")
    shutil.copytree("res/masks", "loose")
    chosen = ["--images", "in", "--channel", "2", "--stack", "each"]
    for arguments in (["res"], ["res", "--images", "in"], ["loose", *chosen], ["stacked", *chosen]):
        widths = [float(row["mean_image_width_um"]) for row in measure(*arguments).values()]
        assert widths == pytest.approx([6, 10], abs=1.2), arguments
    assert list(measure("stacked", "--stack", "each")) == ["film_mask_z001", "film_mask_z002"]


def test_a_projection_gets_one_mask_and_a_frame_never_takes_another_files_name():
    ground = np.full_like(grey(), 128)
    write_imagej("in/a.tif", np.array([ground, grey()]), "TYX")
    write_image(Path("in/a_t001.png"), grey(1))
    assert predict("in/a.tif", "--stack", "min") == 0
    assert dice(read_mask("res/masks/a.png"), drawn()[1]) > 0.8
    assert measure("res")["a"]["mean_image_width_px"]
    assert predict("in", "--stack", "each", "--overwrite") == 0
    assert files() == results("a_t001-1", "a_t001", "a_t002")


def test_a_film_streams_and_its_report_keeps_the_pictures_of_only_the_first(monkeypatch):
    monkeypatch.setattr(report, "MAX_PICTURED", 3)
    frame = cv2.resize(grey(), (128, 128)).astype(np.float32)

    def peak(count):
        write_imagej("in/film.tif", np.array([frame] * count), "TYX")
        tracemalloc.start()
        assert predict("in", "--stack", "each", "--report", "--overwrite") == 0
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert predict("day1", "--report") == 0  # Which imports what the report needs.
    assert peak(16) - peak(6) < 10 * frame.nbytes / 2
    assert page().count("<article") == 3 and page().count("&nbsp;px") == 2 * 6


def test_flags_and_notes_reach_the_terminal_the_report_and_the_table(monkeypatch, capsys):
    marks = iter([dict(flags=(), notes=()), dict(flags=("too <b>wide",), notes=("halved",))])
    after_segment(monkeypatch, lambda found, *_: replace(found, **next(marks)))
    write_image(Path("day1/a.png"), np.full((40, 40), 0.5))  # The least certain, yet second.
    assert predict("day1", "--report") == 0
    said = capsys.readouterr()
    assert "b.png: unlike what the model was fitted on: too <b>wide" in said.err
    assert "b.png: halved" in said.out
    assert re.findall("<h2>(.*)</h2>", page()) == ["b", "a"]
    assert page().count("too &lt;b&gt;wide") == 2 and "halved" in page()
    cells = [(row["flags"], row["notes"]) for row in measure("res").values()]
    assert cells == [("", ""), ("too <b>wide", "halved")]
    assert "too <b>wide" in capsys.readouterr().err


def test_measuring_needs_no_torch():
    code = "import sys, curvtool.apis.morphometry; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_padding_and_missing_pixels_change_neither_a_density_nor_a_width_of_the_users_own_mask():
    image, mask = drawn(channels=1)
    padded = np.pad(image[..., 0], 24, constant_values=np.nan)
    for name, pixels, curves in (("a", image[..., 0], mask), ("b", padded, np.pad(mask, 24))):
        write_imagej(f"in/{name}.tif", pixels)
        write_image(Path(f"own/{name}.png"), curves)
    plain, framed = measure("own", "--images", "in").values()
    for column in ("area_fraction", "length_density_per_px", "mean_image_width_px"):
        assert float(framed[column]) == pytest.approx(float(plain[column]), rel=0.02), column
