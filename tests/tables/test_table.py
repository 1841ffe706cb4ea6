import csv
import shutil
import statistics
from pathlib import Path

import numpy as np
import pytest

from curvtool.cli.main import main
from curvtool.imaging.images import read_image, read_mask
from curvtool.tables.perform import perform
from curvtool.tables.plot import dice_against_time
from curvtool.tables.runs import Planner
from curvtool.tables.sato import SatoFilter
from curvtool.tables.spec import load_table
from curvtool.utils.files import read_json
from tests.toy import dice, drawn

LABEL = '=1+1, "é" | <b>$^$'
SHORT = {"scale": 0.02}
TINY = {"train_cfg.max_iters": 2, "model.network.widths": [4], "train_dataloader.dataset.size": 32}


def write_table(folder, rows, **entries):
    protocol = dict(drive=dict(traced=["25", "26"], dev=["27", "99"]))
    entries = dict(datasets=["drive"], rows=rows, protocol=protocol) | entries
    text = "".join(f"{key} = {value!a}\n" for key, value in entries.items())
    (folder / "mine.py").write_text(text)
    return str(folder / "mine.py")


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_table_is_run_summed_up_and_resumed(drive, tmp_path, capsys):
    rows = [
        dict(label=LABEL, method="sato", masks=1, published=dict(drive=74.5)),
        dict(label="unet", method="unet_supervised", options=TINY),
        dict(label="rival", published=dict(drive=50)),
    ]
    path, out = write_table(tmp_path, rows, datasets=["drive", "corn"], traces=2), tmp_path / "out"
    command = ["table", path, "-o", str(out), "--jobs", "2"]

    assert main([*command, "--dry-run"]) == 0
    assert capsys.readouterr().out.count("missing") == 3
    assert not out.exists()

    assert main([*command, "--rows", "unet"]) == main([*command, "--no-run"]) == 0
    assert "0 of 2" in (out / "table.md").read_text(encoding="utf-8")
    capsys.readouterr()
    assert main(command) == 0
    said = capsys.readouterr()
    assert "Running 2 of 3" in said.out
    assert "corn is left out" in said.err

    runs, (floor, unet, rival, *absent) = read_csv(out / "runs.csv"), read_csv(out / "table.csv")
    scored = [read_json(out / "runs" / run["folder"] / "test_results/scores.json") for run in runs]
    singles = [100 * scores["mean"]["dice"] for scores in scored]
    assert float(floor["dice"]) == pytest.approx(statistics.mean(singles[:2]), rel=1e-5)
    assert float(floor["dice_std"]) == pytest.approx(statistics.stdev(singles[:2]), rel=1e-5)
    assert float(unet["dice"]) == pytest.approx(singles[2], rel=1e-5)
    assert (floor["dice_published"], floor["annotation_minutes"]) == ("74.5", "62")
    assert (rival["dice"], rival["dice_published"]) == ("", "50")
    assert [cell["note"] for cell in absent] == ["no data", "no data", "published only"]
    assert floor["row"] == runs[0]["row"] == f"'{LABEL}"
    assert r'=1+1, "é" \| \<b>\$^\$' in (out / "table.md").read_text(encoding="utf-8")
    assert (out / "dice_time.png").exists()

    # With its folder gone the run is made again, from the cache, and its time is marked.
    shutil.rmtree(out / "runs" / runs[2]["folder"])
    assert main([*command, "--datasets", "drive", "--rows", "unet"]) == 0
    assert (unet["reused"], read_csv(out / "table.csv")[0]["reused"]) == ("False", "True")


def test_failures_are_named_and_the_rest_go_on(drive, tmp_path, monkeypatch, capsys):
    for name, line in dict(dies="os._exit(9)", raises="1 / 0").items():
        code = f"import multiprocessing, os\nif multiprocessing.parent_process():\n    {line}\n"
        (tmp_path / f"table_{name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    rows = [
        dict(
            label=name, method="sato", options=dict(custom_imports=dict(imports=[f"table_{name}"]))
        )
        for name in ("dies", "raises")
    ] + [dict(label="misspelt", method="unet_supervized"), dict(label="fine", method="sato")]
    assert main(["table", write_table(tmp_path, rows), "-o", str(tmp_path / "out")]) == 1
    dies, raises, fine = read_csv(tmp_path / "out/runs.csv")
    assert dies["error"] == "its process ended with status 9"
    assert "ZeroDivisionError" in raises["error"]
    assert fine["state"] == "finished"
    notes = [cell["note"] for cell in read_csv(tmp_path / "out/table.csv")]
    assert notes == ["1 failed", "1 failed", "failed", ""]
    said = capsys.readouterr().err
    assert "did you mean unet_supervised" in said
    assert "3 failed" in said


def test_the_users_files_are_not_overwritten(drive, tmp_path, capsys):
    (tmp_path / "table.csv").write_text("mine")
    path = write_table(tmp_path, [dict(label="floor", method="sato")])
    assert main(["table", path, "-o", str(tmp_path)]) == 1
    assert "would be overwritten" in capsys.readouterr().err
    assert (tmp_path / "table.csv").read_text() == "mine"


def test_fit_gets_altered_images_and_no_development_image(drive, tmp_path):
    row = dict(label="fit", method="fit", rescale=1.5, invert=True, erase=0.3)
    [cell] = Planner(load_table(write_table(tmp_path, [row])), SHORT, dev=True).cells()
    perform(cell.runs[0], out := tmp_path / "run")

    config = read_json(out / "model/fit/config.json")
    [(image_path, trace_path, _)] = config["traces"]["images"]
    image = read_image(image_path)
    assert image.shape[:2] == (144, 132)
    assert image.mean() == pytest.approx(1 - drawn(25)[0].mean(), abs=0.01)
    # Three whole lines from top to bottom would be over 400 pixels.
    assert 240 < read_mask(trace_path).sum() < 340
    assert {Path(path).name[:2] for path in config["unlabelled"]["images"]} | {"25"} == {"25", "26"}
    assert list(read_json(out / "test_results/scores.json")["images"]) == ["27"]
    assert read_mask(out / "test_results/masks/27.png").shape == (96, 88)


@pytest.mark.parametrize("bright", [False, True])
def test_the_sato_filter_carries_over_to_an_image_of_less_contrast(bright):
    (image, mask), (other, truth) = drawn(1, bright=bright), drawn(2, bright=bright)
    chosen = SatoFilter.chosen_on([image], [mask], dark=not bright)
    assert dice(chosen.predict(other * np.float32(0.5)), truth) > 0.85


def test_the_plot_sets_our_dice_and_the_papers_against_the_minutes():
    cell = dict(dataset="drive", row="a", annotation_minutes=3.5, dice_std=None)
    figure = dice_against_time(load_table("traces"), [cell | dict(dice=70, dice_published=78)])
    points = {
        tuple(line.get_xydata()[0]): line.get_markerfacecolor() == "none"
        for line in figure.axes[0].lines
    }
    assert points == {(3.5, 78): True, (3.5, 70): False}
