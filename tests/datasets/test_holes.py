import numpy as np
import pytest
from scipy import ndimage

from curvtool.datasets.holes import RandomHoles


@pytest.mark.parametrize("shape", [(64, 64), (48, 96), (256, 256)])
def test_holes_cover_a_like_share_of_any_crop(shape):
    rng = np.random.default_rng(0)
    shares = [RandomHoles().draw(shape, rng).mean() for _ in range(200)]
    assert min(shares) > 0 and max(shares) < 1 and 0.2 < np.mean(shares) < 0.4


@pytest.mark.parametrize("box_probability", [0, 1])
def test_holes_are_rectangles_or_chains(box_probability):
    hole = RandomHoles(box_probability, 1, 1).draw((64, 64), np.random.default_rng(0))
    (bounds,) = ndimage.find_objects(hole.astype(int))
    assert hole[bounds].all() == box_probability


def test_the_transform_draws_from_the_samples_own_generator():
    first, again, other = (
        RandomHoles()({"image": np.zeros((20, 30, 3)), "rng": np.random.default_rng(seed)})["hole"]
        for seed in (1, 1, 2)
    )
    assert first.shape == (20, 30) and first.dtype == np.float32 and set(first.flat) == {0, 1}
    assert np.array_equal(first, again) and not np.array_equal(first, other)
