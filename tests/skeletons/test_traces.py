import numpy as np
import pytest
from scipy import ndimage
from skimage.morphology import skeletonize

from curvtool.curves.shapes import Curves
from curvtool.imaging.geometry import blur, field_of_view, smooth_noise
from curvtool.skeletons.pooling import measure
from curvtool.skeletons.simulate import erase_branches, noisy_skeleton, rescale
from curvtool.skeletons.snap import snap_trace
from tests.toy import dice, drawn


def pieces(skeleton):
    return ndimage.label(skeleton, np.ones((3, 3)))[1]


def test_a_simulated_trace_is_connected_and_about_a_pixel_off():
    _, mask = drawn(shape=(900, 200))
    trace = noisy_skeleton(mask, np.random.default_rng(0))
    assert pieces(trace) == pieces(mask)
    assert ndimage.distance_transform_edt(~skeletonize(mask))[trace].mean() == pytest.approx(
        0.97, abs=0.2
    )


@pytest.mark.parametrize("shape", [(48, 44), (200, 181)])
def test_a_rescaled_trace_stays_connected(shape):
    trace = rescale(skeletonize(drawn()[1]), shape)
    assert trace.shape == shape
    assert pieces(trace) == 3


def test_erasing_removes_the_share_asked_for():
    trace = skeletonize(drawn()[1])
    left = erase_branches(trace, 0.12, np.random.default_rng(0))
    assert not (left & ~trace).any()
    assert left.sum() == trace.sum() - round(0.12 * trace.sum())


@pytest.mark.parametrize("bright", [False, True])
@pytest.mark.parametrize("radius", [1.5, 3.0])
def test_snapping_finds_polarity_width_and_the_true_line(bright, radius):
    line = Curves(np.array([[10.0, 20]]), np.array([[190.0, 150]]), np.array([radius]), (200, 180))
    image = 0.5 + (0.2 if bright else -0.2) * blur(line.coverage(), 0.7)[..., None]
    snapped = snap_trace(image, noisy_skeleton(line.mask(), np.random.default_rng(0)))
    assert snapped.bright == bright
    assert np.median(snapped.curves.radii) == pytest.approx(radius, rel=0.25)
    assert dice(snapped.curves.mask(), line.mask()) > 0.85


def snapped_line(radius, edge, ragged=0.0, bright=False):
    rng = np.random.default_rng(0)
    line = Curves(np.array([[10.0, 20]]), np.array([[290.0, 250]]), np.array([radius]), (300, 280))
    signal = blur(line.coverage(), edge) * np.exp(ragged * smooth_noise(line.shape, 2, rng))
    image = 0.5 + (0.2 if bright else -0.2) * signal + rng.normal(0, 0.005, line.shape)
    return snap_trace(image.clip(0, 1).astype(np.float32)[..., None], skeletonize(line.mask()))


def test_snapping_tells_blurred_curves_from_sharp_ones_and_ragged_from_smooth():
    assert snapped_line(3.0, 2.0).edge > 1.7 * snapped_line(3.0, 0.5).edge
    assert snapped_line(1.0, 0.5).grain < 0.1 < snapped_line(1.0, 0.5, ragged=0.5).grain


def test_a_brush_sets_the_width_of_thin_curves_and_hardly_changes_wide_ones():
    measured = measure([snapped_line(1.0, 0.5)], 300 * 280, brush=1.5)
    ends = np.array([[-20.0, 20]]), np.array([[60.0, 20]])
    thin, wide = (
        measured.label(Curves(*ends, np.array([radius]), (40, 40))).sum() / 40
        for radius in (0.4, 8)
    )
    assert thin == pytest.approx(3, abs=0.2) and wide == pytest.approx(16, abs=0.6)


def test_the_field_of_view_is_a_disc_in_a_frame_and_otherwise_everything():
    disc = np.hypot(*(np.indices((100, 100)) - 49.5)) < 45
    red = disc[..., None] * np.float32([1, 0, 0])
    assert dice(field_of_view(red), disc) > 0.93
    assert field_of_view(np.full((50, 50, 1), 0.3, np.float32)).all()
    assert field_of_view(drawn()[0]).all()
    assert field_of_view(drawn()[1][..., None].astype(np.float32)).all()
