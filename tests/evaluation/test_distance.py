import numpy as np
import pytest
from scipy import linalg

from curvtool.errors import InputError
from curvtool.evaluation.analysis.distance import frechet_distance


def test_the_distance_equals_the_matrix_square_root_form():
    rng = np.random.default_rng(0)
    first, second = (rng.normal(n / 50, 1, (n, 8)) @ rng.normal(size=(8, 8)) for n in (50, 80))
    a, b = np.cov(first.T), np.cov(second.T)
    shift = np.square(first.mean(0) - second.mean(0)).sum()
    expected = shift + np.trace(a + b - 2 * linalg.sqrtm(a @ b).real)
    assert frechet_distance(first, second) == pytest.approx(expected)


def test_twenty_samples_of_2048_features_are_enough():
    features = np.random.default_rng(0).random((20, 2048))
    assert frechet_distance(features, features) == pytest.approx(0, abs=1e-9)
    assert frechet_distance(features, features + 0.5) == pytest.approx(2048 / 4)


def test_one_sample_is_refused():
    with pytest.raises(InputError, match="not 1 and 20"):
        frechet_distance(np.ones((1, 4)), np.ones((20, 4)))
