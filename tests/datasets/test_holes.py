import numpy as np
import pytest
from scipy import ndimage

from curvtool.datasets.holes import RandomHoles


@pytest.mark.parametrize("shape", [(64, 64), (48, 96), (256, 256)])
def test_holes_cover_a_like_share_of_any_crop(shape):
    rng = np.random.default_rng(0)
    shares = [RandomHoles().draw(shape, rng).mean() for _ in range(200)]
    assert min(shares) > 0 and max(shares) < 1 and 0.2 < np.mean(shares) < 0.4


def test_holes_are_rectangles_or_chains():
    rng = np.random.default_rng(0)
    holes = [RandomHoles().draw((64, 64), rng) for _ in range(100)]
    is_one_box = [hole[ndimage.find_objects(hole.astype(int))[0]].all() for hole in holes]
    assert 0.1 < np.mean(is_one_box) < 0.4


def test_the_transform_draws_from_the_samples_own_generator():
    first, again, other = (
        RandomHoles()({"image": np.zeros((20, 30, 3)), "rng": np.random.default_rng(seed)})["hole"]
        for seed in (1, 1, 2)
    )
    assert first.shape == (20, 30) and first.dtype == np.float32 and set(first.flat) == {0, 1}
    assert np.array_equal(first, again) and not np.array_equal(first, other)
