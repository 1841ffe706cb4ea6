"""Following curves, picking branches, and the pictures."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

from curvtool.annotate.branches import branch_at
from curvtool.annotate.ridge import Follower
from curvtool.annotate.views import Photograph, Region, ink_picture
from curvtool.imaging.geometry import blur, resize
from curvtool.imaging.images import read_pixels, to_uint8


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGBA")).astype(int)


def view(pixels, contrast=0, brightness=0, step=1, local=False):
    region = Region(0, 0, 999, 999, step)
    return decoded(Photograph(pixels).picture(region, contrast, brightness, local))[..., 0]


@pytest.mark.parametrize("enlarged", [1, 7])
@pytest.mark.parametrize("bright", [False, True])
def test_two_rough_clicks_follow_the_curve_between_them(image, waves, bright, enlarged):
    pixels = resize(read_pixels(image), (120 * enlarged, 160 * enlarged))
    ends = (waves[1][[5, 150]] + (1, 0) + 0.5) * enlarged
    path = Follower(255 - pixels if bright else pixels).follow(ends, snap=3 * enlarged)
    distances = np.linalg.norm((path[:, None] + 0.5) / enlarged - 0.5 - waves[1], axis=2)
    assert distances.min(axis=1).max() < 1.6
    assert distances.min(axis=0)[5:150].max() < 2


@pytest.mark.parametrize("width", [14, 24, 40, 60])
@pytest.mark.parametrize("aside", [0, 0.2])
def test_a_wide_vessel_is_followed_along_its_middle(width, aside):
    def middle(column):
        return 150 + 25 * np.sin(column / 70)

    rows, columns = np.mgrid[:300, :400]
    vessel = blur((abs(rows - middle(columns)) < width / 2).astype(np.float32), 1)
    pixels = to_uint8(0.6 - 0.3 * vessel + np.random.default_rng(0).normal(0, 0.03, vessel.shape))
    ends = np.array([[middle(column) + aside * width, column] for column in (90, 300)])
    path = Follower(pixels[..., None]).follow(ends)
    assert abs(path[:, 0] - middle(path[:, 1])).max() < 0.15 * width
    assert np.ptp(path[:, 1]) > 190


def test_following_on_a_flat_image_or_off_its_edge_gives_a_straight_line():
    path = Follower(np.zeros((9, 40, 1), np.uint8)).follow(np.array([[4, -9], [4, 99]]))
    assert path.tolist() == [[4, column] for column in range(40)]


def test_a_branch_runs_straight_through_a_crossing_and_ends_where_it_joins_another():
    mask = np.zeros((100, 100), np.uint8)
    for start, end in [((5, 50), (95, 50)), ((35, 5), (35, 95)), ((70, 50), (70, 95))]:
        cv2.line(mask, start, end, 1, 2)
    across, side = (branch_at(mask > 0, np.array(point), 3) for point in [(53, 50), (80, 70)])
    assert abs(across[:, 0] - 50).max() <= 1 and np.ptp(across[:, 1]) > 85
    assert abs(side[:, 1] - 70).max() <= 1 and side[:, 0].min() in range(53, 58)
    assert [len(branch_at(mask > 0, np.array(at), 3)) for at in [(20, 70), (-500, 9)]] == [0, 0]


def test_contrast_brings_out_faint_curves_on_a_dark_image():
    pixels = np.full((50, 50, 1), 20, np.uint8)
    pixels[10], pixels[30] = 26, 14
    bright, ground, dark = view(pixels, contrast=1)[[10, 20, 30], 0]
    assert bright - ground == ground - dark == 48
    assert view(pixels, brightness=0.5)[20, 0] > 80


def test_glare_leaves_a_sixteen_bit_image_visible():
    pixels = np.random.default_rng(0).normal(3000, 10, (200, 200, 1)).astype(np.uint16)
    pixels[100:102] += 100
    pixels[:20, :20] = 65_535
    shown = view(pixels)
    assert shown[100].mean() - shown[90].mean() > 30


def test_seen_from_afar_the_layers_line_up_and_a_thin_line_stays_solid(image):
    ink = dict(curves=10 * 160 + np.arange(20, 100), not_curves=np.zeros(0, int))
    opacity = decoded(ink_picture(ink, (120, 160), Region(0, 0, 99, 99, 16)))[..., 3]
    assert opacity.shape == view(read_pixels(image), step=16, local=True).shape == (8, 10)
    assert np.argwhere(opacity == 255).tolist() == [[0, column] for column in range(1, 7)]
