import numpy as np
import pytest
from skimage.morphology import skeletonize

import curvtool
from curvtool.imaging.geometry import blur, dilate
from curvtool.skeletons.read import is_full_mask
from curvtool.skeletons.simulate import random_strokes
from curvtool.strokes.bands import band_width
from curvtool.strokes.coverage import hold_out, traced_whole
from curvtool.strokes.doubt import most_doubtful
from curvtool.strokes.likeness import Candidates
from tests.toy import network_of_curves

RNG = np.random.default_rng
MASK = network_of_curves(3, (400, 400))[1]
LINES = skeletonize(MASK)


def test_a_whole_trace_is_told_from_strokes_and_from_the_untraced_half():
    assert traced_whole(MASK, LINES)[MASK].all()
    assert not traced_whole(MASK, random_strokes(LINES, 12, RNG(0))).any()
    half = traced_whole(MASK, LINES & (np.arange(400) < 200))
    assert half[:, :160][MASK[:, :160]].all() and not half[:, 240:].any()


def test_about_a_quarter_is_held_out_and_nothing_of_one_stroke():
    strokes = random_strokes(LINES, 12, RNG(0))
    for lines in (LINES, strokes):
        held = hold_out(lines, RNG(0))
        assert not (held & ~lines).any() and 0.08 < held.sum() / lines.sum() < 0.45
    assert not hold_out(random_strokes(LINES, 1, RNG(0)), RNG(0)).any()


@pytest.mark.parametrize(("traced", "faint_kept"), [("clear", False), ("both", True)])
def test_faint_curves_stay_out_unless_some_are_traced(traced, faint_kept):
    clear, faint = (network_of_curves(seed, (300, 300))[1] for seed in (0, 1))
    scene = blur(np.maximum(clear, 0.25 * faint).astype(np.float32), 1)
    image = 0.2 + 0.6 * scene + RNG(0).normal(0, 0.02, scene.shape)
    lines = skeletonize(clear if traced == "clear" else clear | faint)
    mask = curvtool.first_mask(image, random_strokes(lines, 12, RNG(0))).mask
    assert mask[skeletonize(clear)].mean() > 0.9
    share = mask[skeletonize(faint) & ~dilate(clear, 4)].mean()
    assert share > 0.7 if faint_kept else share < 0.3


def test_a_band_that_differs_only_in_texture_is_measured_and_noise_is_no_band():
    image = blur(RNG(0).random((300, 300, 3), np.float32), 2)
    stroke = np.zeros((300, 300), bool)
    stroke[150, 20:280] = True
    assert band_width(image, stroke) is None
    image[138:163] = image.mean()
    assert band_width(image, stroke) == pytest.approx(25, abs=4)


def test_a_mask_is_told_from_strokes_of_a_wide_pen_by_its_changing_width():
    tapering = dilate(LINES, 1) | dilate(LINES & (np.arange(400) < 200), 4)
    assert is_full_mask(tapering, skeletonize(tapering))
    for pen in (LINES, dilate(LINES, 1), dilate(LINES, 2.5), dilate(LINES, 4)):
        assert not is_full_mask(pen, skeletonize(pen))


def test_the_doubtful_place_is_the_unsure_curve_that_is_not_marked():
    probability, marked = np.zeros((200, 200), np.float32), np.zeros((200, 200), bool)
    probability[20:23], probability[100:103], probability[170:173, 40:90] = 0.99, 0.5, 0.5
    marked[101] = True
    row, column, doubt = most_doubtful(Candidates(probability, probability), marked)
    assert abs(row - 171) <= 1 and 40 < column < 90 and doubt > 20


def test_strokes_that_are_not_selective_keep_more_of_the_faint_curves():
    clear, faint = (network_of_curves(seed, (300, 300))[1] for seed in (0, 1))
    scene = blur(np.maximum(clear, 0.25 * faint).astype(np.float32), 1)
    image = 0.2 + 0.6 * scene + RNG(0).normal(0, 0.02, scene.shape)
    strokes, lines = random_strokes(skeletonize(clear), 12, RNG(0)), skeletonize(faint & ~clear)
    strict, lenient = (curvtool.first_mask(image, strokes, selective=s).mask for s in (True, False))
    assert lenient[lines].mean() > strict[lines].mean() + 0.2
