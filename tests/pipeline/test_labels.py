import numpy as np
import pytest

from curvtool.datasets.sources import Bank
from curvtool.pipeline.stages.labels import ConnectedLabels


def labels(folder, traced_length, probability):
    skeleton = np.zeros((20, 200), bool)
    skeleton[5, :traced_length] = skeleton[15, ::40] = True  # The specks change nothing.
    Bank.write(folder, 0, dict(skeleton=skeleton))
    return ConnectedLabels("model", {}, str(folder)).label(probability)


@pytest.fixture
def probability():
    plane = np.full((40, 120), 0.05, np.float32)
    plane[5, :50], plane[5, 50:100] = 0.95, 0.4  # A curve that fades.
    plane[15, 10:30] = 0.95  # A sure scrap.
    plane[25, :100] = 0.6  # A long line that is nowhere sure.
    return plane


def test_a_long_sure_curve_keeps_sharpened_probabilities_and_all_else_is_background(
    tmp_path, probability
):
    label = labels(tmp_path, 150, probability)
    assert 0.95 < label[5, 0] < 1
    assert 0.3 < label[5, 99] < 0.4
    assert np.count_nonzero(label) == 100


def test_short_pieces_stay_where_the_traced_curves_are_short_too(tmp_path, probability):
    assert labels(tmp_path, 24, probability)[15, 10:30].all()


def test_a_model_that_is_sure_of_nothing_keeps_its_best_curve(tmp_path, probability):
    assert labels(tmp_path, 150, 0.7 * probability)[5, :50].all()


def test_an_image_whose_curves_are_all_short_keeps_them(tmp_path, probability):
    assert labels(tmp_path, 190, probability[10:20])[5, 10:30].all()


def test_a_short_piece_that_leaves_the_image_stays(tmp_path, probability):
    probability[35, -10:] = 0.95
    assert labels(tmp_path, 150, probability)[35, -10:].all()
