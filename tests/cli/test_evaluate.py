import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from curvtool.apis.evaluate import evaluate
from curvtool.cli.main import main
from curvtool.errors import InputError
from curvtool.imaging.images import write_image

TRUTH = np.eye(20, dtype=bool)
HALF = TRUTH & (np.arange(20) < 10)


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, mask in (("a", TRUTH), ("b", HALF)):
        write_image(Path(f"out/masks/{name}.png"), mask)
        write_image(Path(f"out/probabilities/{name}.png"), 0.2 * TRUTH + 0.6 * mask)
        write_image(Path(f"truth/{name}_mask.png"), TRUTH)
        write_image(Path(f"fov/{name}_fov.png"), np.tile(np.arange(20) < 10, (20, 1)))


@pytest.mark.parametrize("predictions", ["out", "out/masks"])
def test_the_output_of_predict_is_scored_with_its_probabilities(predictions, capsys):
    write_image(Path("truth/c_mask.png"), TRUTH)
    assert main(["evaluate", predictions, "truth", "--json", "scores.json"]) == 0
    summary = json.loads(Path("scores.json").read_text())
    assert summary["images"]["b"]["dice"] == pytest.approx(2 / 3)
    assert summary["mean"]["auc"] == 1
    printed = capsys.readouterr()
    assert "83.33" in printed.out
    assert "c_mask.png" in printed.err


@pytest.mark.parametrize("fov", ["fov", "fov/a_fov.png"])
def test_a_field_of_view_limits_the_scores(fov):
    summary = evaluate("out", "truth", fov)
    assert summary["mean"]["dice"] == 1
    assert "inside the field of view" in summary["protocol"]


def test_a_missing_field_of_view_is_refused():
    Path("fov/b_fov.png").unlink()
    with pytest.raises(InputError, match=r"no field of view for .*b\.png"):
        evaluate("out", "truth", "fov")


def test_two_files_need_no_common_name():
    assert evaluate("out/masks/b.png", "truth/a_mask.png")["mean"]["sensitivity"] == 0.5


def test_another_size_is_refused_by_name():
    write_image(Path("truth/b_mask.png"), TRUTH[:10])
    with pytest.raises(InputError, match=r"b\.png: is 20x20, but .*b_mask\.png is 20x10"):
        evaluate("out", "truth")


def test_an_inverted_truth_is_named(capsys):
    write_image(Path("truth/b_mask.png"), ~TRUTH)
    assert main(["evaluate", "out", "truth"]) == 1
    assert "b_mask.png: looks inverted: 95% of it is foreground" in capsys.readouterr().err


@pytest.mark.parametrize(("mask", "dice"), [(~TRUTH, 1), (TRUTH & False, 0)])
def test_a_truth_that_is_mostly_foreground_may_be_right(mask, dice):
    write_image(Path("truth/b_mask.png"), ~TRUTH)
    write_image(Path("out/masks/b.png"), mask)
    assert evaluate("out", "truth")["images"]["b"]["dice"] == dice


def test_folder_trees_are_paired_folder_by_folder(capsys):
    for name in ("out/masks/day/a.png", "out/probabilities/day/a.png", "out/masks/other/a.png"):
        write_image(Path(name), HALF)
    write_image(Path("truth/day/a_mask.png"), HALF)
    Path("out/masks/c.psd").touch()
    assert main(["evaluate", "out", "truth", "--json", "scores.json"]) == 0
    scores = json.loads(Path("scores.json").read_text())["images"]
    assert list(scores) == ["a", "b", "day/a"]
    assert scores["day/a"]["dice"] == scores["day/a"]["auc"] == 1
    told = capsys.readouterr().err
    assert "c.psd" in told and str(Path("other/a.png")) in told


def test_only_earlier_scores_are_replaced_unasked():
    Path("notes.json").write_text("[1]")
    assert main(["evaluate", "out", "truth", "--json", "notes.json"]) == 1
    assert Path("notes.json").read_text() == "[1]"
    assert main(["evaluate", "out", "truth", "--json", "notes.json", "--overwrite"]) == 0
    assert main(["evaluate", "out", "truth", "--json", "notes.json"]) == 0


def test_evaluating_and_measuring_never_import_torch():
    code = (
        "import sys; from curvtool.cli.main import main;"
        "assert main(['evaluate', 'out', 'truth']) == main(['measure', 'out', '-o', 'a.csv']) == 0;"
        "assert not {'torch', 'mmengine'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


DRIVE = Path(os.environ.get("CURVTOOL_DATA", "")).absolute() / "DRIVE" / "test"


@pytest.mark.skipif(not os.environ.get("CURVTOOL_DATA"), reason="needs DRIVE in $CURVTOOL_DATA")
def test_the_second_observer_of_drive_has_the_known_scores():
    mean = evaluate(DRIVE / "2nd_manual", DRIVE / "1st_manual")["mean"]
    known = {"dice": 0.7879, "cldice": 0.7633, "sensitivity": 0.7757, "specificity": 0.9819}
    assert {key: round(mean[key], 4) for key in known} == known
    assert round(mean["assd"], 3) == 1.118
