"""Width and contrast that are read from the image, on phantoms."""

import cv2
import numpy as np
import pytest
from scipy.special import erf

from curvtool.imaging.calibration import PixelSize
from curvtool.morphometry.measure import Morphology, measure_mask
from tests.morphometry.phantoms import drawn_mask, phantom

WIDTHS = np.array([3, 4, 6, 10, 20])
#: A filled tube's width at half its height, for each unit of its diameter.
TUBE = np.sqrt(3) / 2


def branches(image, mask, pixel=None):
    rows = Morphology.of(mask, pixel or PixelSize(), pixels=image[..., None]).branch_rows()
    return sorted(rows, key=lambda row: row["start_y_px"] + row["end_y_px"])


def column(rows, name="mean_image_width_px"):
    return [row[name] for row in rows]


def nearly(widths):
    return pytest.approx(widths, rel=0.1, abs=0.5)


@pytest.mark.parametrize("zoom", [1, 2])
@pytest.mark.parametrize("round_", [False, True])
def test_each_width_is_right_however_wide_the_mask_is_drawn(zoom, round_):
    image, distances = phantom(WIDTHS, noise=0.08, round_=round_, zoom=zoom)
    true = zoom * WIDTHS
    for sign, drawn in ((1, 0 * true), (-1, 0.6 * true), (1, 1.5 * true), (-1, 0 * true + 9)):
        rows = branches(sign * image, drawn_mask(distances, drawn))
        assert column(rows) == nearly(true * (TUBE if round_ else 1))
        assert column(rows, "mean_image_outer_width_px") == nearly(true)
        assert min(column(rows, "image_read_fraction")) > 0.6


@pytest.mark.parametrize("round_", [False, True])
@pytest.mark.parametrize("width", [3, 5, 9, 20])
def test_an_image_of_one_width_shows_its_own_blur(width, round_):
    image, distances = phantom([width], blur=0.8, noise=0.04, round_=round_, length=300)
    row = measure_mask(drawn_mask(distances, [5]), image=image)
    assert row["mean_image_width_px"] == nearly(width * (TUBE if round_ else 1))
    assert row["image_blur_px"] == pytest.approx(0.8, abs=0.2)


def test_curves_that_are_all_lost_in_the_blur_are_in_doubt():
    def doubt(widths):
        image, distances = phantom(widths, blur=2, noise=0.1)
        return measure_mask(drawn_mask(distances, widths), image=image)["image_width_doubt"]

    assert doubt([3]) > 0.05 > doubt([6, 12])


def test_gain_offset_and_type_change_the_contrast_and_no_width():
    image, distances = phantom([4, 10])
    mask = drawn_mask(distances, [4, 10])
    plain = branches(image, mask)
    # The blur of 1 px, with that of the pixels, lowers a narrow curve.
    heights = erf(np.array([2, 5]) / np.sqrt(2 * (1 + 1 / 12)))
    assert column(plain, "image_contrast") == pytest.approx(heights, rel=0.03)
    for gain, offset, kind in ((1e-6, 0, "f4"), (-700, 40_000, "u2"), (50, 1e9, "f8")):
        rows = branches((gain * image + offset).astype(kind), mask)
        assert column(rows) == pytest.approx(column(plain), rel=0.005)
        assert column(rows, "image_contrast") == pytest.approx(gain * heights, rel=0.03)


def test_relative_contrast_is_over_the_ground():
    image, distances = phantom([10])
    row = measure_mask(drawn_mask(distances, [10]), image=10 - 3 * image)
    assert row["image_relative_contrast"] == pytest.approx(-3 / (10 - 3 * 0.25), rel=0.03)


def test_hot_pixels_missing_pixels_and_a_mask_that_is_off_centre_change_no_width():
    image, distances = phantom([4, 10])
    spoilt = image.copy()
    spoilt.flat[::997], spoilt[:, 60:70] = 500, np.nan
    mask = drawn_mask(distances, [4, 10])
    rows = branches(spoilt, np.roll(mask, 2, axis=0))
    assert column(rows) == pytest.approx([4, 10], abs=0.3)


def test_close_neighbours_and_crossings_do_not_widen_each_other():
    rows, columns = np.mgrid[:90, :200]
    distances = [abs(rows - 0.1 * columns - at) for at in (25, 41)] + [abs(columns - 100.3)]
    widths = [4, 8, 4]
    sharp = np.max(
        [np.clip(w / 2 + 0.5 - d, 0, 1) for d, w in zip(distances, widths, strict=True)], 0
    )
    image = cv2.GaussianBlur(sharp, (0, 0), 1) + np.random.default_rng(0).normal(
        0, 0.03, rows.shape
    )
    long = [row for row in branches(image, drawn_mask(distances, widths)) if row["length_px"] > 80]
    assert column(long) == pytest.approx([4, 4, 8, 8], abs=0.3)


def test_oblong_pixels_give_the_true_width_in_each_direction():
    for turned in (False, True):
        image, distances = phantom([12, 20], blur=2, length=240, turn=0.5)
        image, mask = image[: len(image) // 3 * 3], drawn_mask(distances, [12, 20])
        image, mask = (array[: len(image)] for array in (image, mask))
        image, mask = (image.T, mask.T) if turned else (image, mask)
        coarse = image.reshape(-1, 3, image.shape[1]).mean(axis=1)
        rows = branches(coarse, mask[1::3], PixelSize(2, 6, "um"))
        assert sorted(column(rows, "mean_image_width_um")) == pytest.approx([24, 40], rel=0.06)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("noise", [0, 1])
def test_a_mask_over_no_curve_reads_next_to_nothing(noise):
    image, distances = phantom([4, 10])
    blank = np.random.default_rng(0).normal(7, noise, image.shape)
    row = measure_mask(drawn_mask(distances, [4, 10]), image=blank)
    assert row["image_read_fraction"] <= 0.05 * noise
    assert list(row) == list(measure_mask(np.zeros((9, 9), bool), image=blank[:9, :9]))


@pytest.mark.filterwarnings("error")
def test_any_speckle_over_any_image_gives_finite_numbers():
    rng = np.random.default_rng(0)
    for density in np.linspace(0.05, 1, 25):
        mask = rng.random(rng.integers(1, 30, 2)) < density
        row = measure_mask(mask, "2x5um", image=rng.random(mask.shape) + mask)
        assert all(value is None or np.isfinite(value) for value in row.values())
