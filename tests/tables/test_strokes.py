from dataclasses import replace

import numpy as np
import pytest
import torch

from curvtool.datasets.sources import LabelledImages
from curvtool.imaging.geometry import dilate
from curvtool.skeletons.simulate import background_strokes, left_half, stretch_around
from curvtool.tables import convpaint
from curvtool.tables.corrections import Corrector
from curvtool.tables.markdown import markdown
from curvtool.tables.perform import RESULT, perform
from curvtool.tables.records import cell_record
from curvtool.tables.runs import Cell, Planner
from curvtool.tables.spec import Protocol, load_table
from curvtool.utils.files import read_json
from tests.toy import dice, drawn


def performed(label, folder, **changes):
    table = load_table("strokes").selected(["drive"], [label])
    protocol = dict(drive=Protocol(traced=["25"], dev=["27"]))
    rows = [replace(row, options={"scale": 0.02}, **changes) for row in table.rows]
    [cell] = Planner(replace(table, rows=rows, protocol=protocol), {}).cells()
    perform(cell.runs[0], folder)
    return read_json(folder / RESULT)


def test_a_stroke_is_measured_along_its_line():
    hairpin = np.zeros((40, 60), bool)
    hairpin[[1, 4], :50] = hairpin[1:5, 50] = True
    stroke = stretch_around(hairpin, np.array([1, 3]), 10)
    assert np.argwhere(stroke).tolist() == [[1, column] for column in range(14)]


def test_a_trace_on_one_side_has_a_left_half():
    line = np.zeros((5, 100), bool)
    line[2, 60:80] = True
    assert np.flatnonzero(left_half(line)[2]).tolist() == list(range(60, 70))


def test_background_strokes_keep_off_the_curves():
    mask = drawn()[1]
    strokes = background_strokes(mask, 24, np.random.default_rng(0))
    assert strokes.sum() > 100
    assert not (strokes & dilate(mask, 2)).any()


def test_corrections_go_to_the_longest_mistakes_once(drive):
    images = LabelledImages(dict(type="DRIVE"), names=["25"])
    path, mask = images.cases[0].image, images[0]["label"].copy()
    mask[:, :24], mask[30:60, 59] = False, True
    corrector = Corrector(images, {}, 0)
    assert corrector.correct(lambda image: images[0]["label"], 12) == 0
    assert corrector.correct(lambda image: mask, 1) == 1
    assert not corrector.not_curves
    first = corrector.curves[path]
    assert first[:, :24].sum() == first.sum() > 5
    assert corrector.correct(lambda image: mask, 12) == 3
    assert (corrector.curves[path] >= first).all()
    assert corrector.curves[path].sum() > 2 * first.sum()
    assert corrector.not_curves[path][30:60, 54:65].sum() == corrector.not_curves[path].sum() > 5


def test_a_corrected_row_refits_with_all_its_strokes(drive, tmp_path, monkeypatch):
    def correct(self, predict, count):
        extra = np.zeros((96, 88), bool)
        extra[30:60, 59] = True
        self.not_curves[self.images.cases[-1].image] = extra
        return count

    monkeypatch.setattr(Corrector, "correct", correct)
    performed("*corrections", tmp_path, corrections=2)
    config = read_json(tmp_path / "corrected_2/fit/config.json")
    assert config["start_from"] == str(tmp_path.resolve() / "model")
    traced, corrected = config["traces"]["images"]
    assert [bool(path) for path in (*traced, *corrected)] == [1, 1, 0, 1, 0, 1]
    assert corrected[0].endswith("26_training.tif")


def test_the_ceiling_fits_every_mask(drive, tmp_path):
    performed("full supervision", tmp_path)
    traces = read_json(tmp_path / "model/fit/config.json")["traces"]
    assert (traces["masks"], len(traces["images"])) == (True, 3)


@pytest.mark.parametrize("channels", [1, 3])
def test_convpaint_learns_from_strokes_whatever_its_strips(channels, monkeypatch):
    weight = torch.randn(4, 3, 3, 3, generator=torch.Generator().manual_seed(0))
    state = {"features.0.weight": weight, "features.0.bias": torch.zeros(4)}
    monkeypatch.setattr(convpaint, "read_published", lambda *_: (state, None))
    (image, mask), (other, truth) = (drawn(n, (97, 86), channels=channels) for n in (1, 2))
    peer = convpaint.Convpaint.from_strokes([image], [mask], [mask], np.random.default_rng(0))
    whole = peer.predict(other)
    assert dice(whole, truth) > 0.6
    monkeypatch.setattr(convpaint, "STRIP", 1000)
    assert (peer.predict(other) == whole).all()


def test_the_summary_gives_each_headline_and_the_worst_run():
    table = load_table("strokes").selected(["vessmap", "alizarine"], ["whole trace"])
    run = dict.fromkeys([*table.scores, "seconds", "threads"], 1)
    run |= dict(state="finished", reused=False, device="cpu")
    runs = [run | dict(dice=dice, line_f1=dice + 20) for dice in (60, 70)]
    cells = [cell_record(table, Cell(name, table.rows[0]), runs) for name in table.datasets]
    text = " ".join(markdown(table, cells, "").split())
    assert "| Row | VessMAP | Alizarine |" in text
    assert "| whole trace | 65.0 (60.0) | L 85.0 (80.0) |" in text
