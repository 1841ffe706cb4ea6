"""Shapes of known geometry, drawn by testing each pixel's centre against the exact outline."""

import numpy as np
import pytest

from curvtool.imaging.calibration import PixelSize
from curvtool.morphometry.measure import Morphology, measure_mask

WIDTHS = (1, 2, 3, 5, 8, 13)
ANGLES = (*range(0, 180, 13), 45, 90, 135)


def frame(degrees, size=220):
    """Each pixel as a complex number, turned about a point that is off the pixel grid."""
    rows, columns = np.mgrid[:size, :size] - size / 2
    return (columns + 0.13 + 1j * (rows + 0.41)) * np.exp(-1j * np.radians(degrees))


def star(z, *arms, length=100):
    """The distance to the nearest of some arms that start at the origin."""
    turned = [z * np.exp(-1j * np.radians(arm)) for arm in arms]
    return np.min([abs(t - t.real.clip(0, length)) for t in turned], axis=0)


def arc(z, radius=60):
    return np.where(z.imag > 0, abs(abs(z) - radius), np.hypot(abs(z.real) - radius, z.imag))


# The distance to the centre line; its length; its branches, branch points and end points.
SHAPES = {
    "line": (lambda z: star(z, 0, 180), 200, (1, 0, 2)),
    "bar": (lambda z: np.where(abs(z.real) < 100, abs(z.imag), 99), 200, (1, 0, 2)),
    "arc": (arc, 60 * np.pi, (1, 0, 2)),
    "ring": (lambda z: abs(abs(z - 3) - 25), 50 * np.pi, (1, 0, 0)),
    "fork": (lambda z: star(z, 0, 145, 215), 300, (3, 1, 3)),
    "tee": (lambda z: star(z, 0, 90, 180), 300, (3, 1, 3)),
    "cross": (lambda z: star(z, 0, 70, 180, 250), 400, (4, 1, 4)),
}


def counts(row):
    return row["branches"], row["branch_points"], row["end_points"]


@pytest.mark.parametrize("name", SHAPES)
def test_length_width_and_counts_are_right_at_every_angle(name):
    distance_to, length, expected = SHAPES[name]
    for angle in ANGLES:
        distance = distance_to(frame(angle))
        for width in WIDTHS:
            mask = distance < width / 2
            row, case = measure_mask(mask), f"{width} px at {angle} degrees"
            # An exact diagonal can only be drawn in steps of 0.71 px, which may miss the width.
            is_diagonal = name in ("line", "bar") and angle % 90 == 45
            drawn = mask[110].sum() / np.sqrt(2) if is_diagonal else width
            assert row["length_px"] == pytest.approx(length, rel=0.02), case
            assert row["mean_width_px"] == pytest.approx(drawn, abs=0.5), case
            assert counts(row) == expected, case


@pytest.mark.parametrize("angle", [0, 20, 40])
def test_a_line_that_leaves_the_image_is_measured_to_the_border(angle):
    row = measure_mask(abs(frame(angle).imag) < 4)
    assert row["length_px"] == pytest.approx(220 / np.cos(np.radians(angle)), rel=0.02)


def test_bumps_and_pinholes_make_no_branches_but_a_twig_does():
    mask = np.zeros((60, 200), bool)
    mask[26:35, 10:190] = True
    mask[23:26, 40:43] = mask[35:38, 90:92] = True
    mask[30, 120] = False
    assert counts(measure_mask(mask)) == (1, 0, 2)
    mask[14:26, 150:152] = True
    assert counts(measure_mask(mask)) == (3, 1, 3)


def test_a_branch_that_starts_in_a_pinhole_keeps_its_width():
    mask = np.zeros((120, 200), bool)
    mask[10:15, 10:190] = mask[10:110, 98:103] = True
    mask[12, 100] = mask[13, 100] = False
    row = measure_mask(mask)
    assert [row["p5_width_px"], row["p95_width_px"]] == pytest.approx([5, 5], abs=0.5)


def test_a_grid_has_a_junction_at_each_crossing():
    on = np.arange(160) % 40 // 4 == 5
    assert counts(measure_mask(on | on[:, None])) == (40, 16, 16)


def test_width_statistics_are_weighted_by_length():
    mask = np.zeros((40, 220), bool)
    mask[10:12, 10:190] = mask[13:22, 10:70] = True
    row = measure_mask(mask)
    widths = [row[f"{name}_width_px"] for name in ("p5", "median", "p95", "mean")]
    assert widths == pytest.approx([2, 2, 9, (2 * 180 + 9 * 60) / 240], abs=0.2)
    assert row["components"] == 2


def test_tortuosity_is_length_over_chord():
    assert measure_mask(star(frame(25), 0, 180) < 2)["tortuosity"] == pytest.approx(1, abs=0.005)
    assert measure_mask(arc(frame(25)) < 2)["tortuosity"] == pytest.approx(np.pi / 2, rel=0.02)


def test_fractal_dimension_is_1_for_a_line_and_2_for_a_fine_mesh():
    on = np.arange(140) % 7 == 3
    line, mesh = measure_mask(star(frame(25), 0, 180) < 2), measure_mask(on | on[:, None])
    assert line["fractal_dimension"] == pytest.approx(1, abs=0.05)
    assert mesh["fractal_dimension"] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("pixels", [0, 1])
def test_a_mask_without_a_curve_has_no_length_and_no_width(pixels):
    row = measure_mask(np.arange(25).reshape(5, 5) < pixels)
    assert (row["length_px"], row["mean_width_px"], row["components"]) == (0, None, pixels)
    assert list(row) == list(measure_mask(np.eye(30, dtype=bool)))


@pytest.mark.filterwarnings("error")
def test_any_speckle_gives_finite_numbers():
    rng = np.random.default_rng(0)
    for density in np.linspace(0.05, 1, 60):
        row = measure_mask(rng.random(rng.integers(1, 24, 2)) < density)
        assert all(value is None or 0 <= value < np.inf for value in row.values())


def oblong_frame(degrees, width, height):
    rows, columns = np.mgrid[: round(220 / height), : round(220 / width)]
    z = (columns + 0.13) * width + 1j * (rows + 0.41) * height - (110 + 110j)
    return z * np.exp(-1j * np.radians(degrees))


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize(("width", "height"), [(0.5, 1.5), (1, 0.7)])
def test_oblong_pixels_give_the_true_length_width_area_and_counts(name, width, height):
    distance_to, length, expected = SHAPES[name]
    for angle in (26, 78, 130):
        for true in (4, 13):
            mask = distance_to(oblong_frame(angle, width, height)) < true / 2
            row, case = measure_mask(mask, f"{width}x{height}um"), f"{true} um at {angle} degrees"
            assert row["length_um"] == pytest.approx(length, rel=0.02), case
            assert row["mean_width_um"] == pytest.approx(true, abs=0.4), case
            assert row["area_um2"] == pytest.approx(length * true, rel=0.07), case
            assert counts(row) == expected, case


def test_oblong_pixels_give_the_true_angle_tortuosity_and_dimension_and_ends_in_pixels():
    pixel, z = PixelSize(0.5, 1.5, "um"), oblong_frame(-30, 0.5, 1.5)
    [line] = Morphology.of(star(z, 0, 180) < 3, pixel).branch_rows()
    assert line["angle_deg"] == pytest.approx(30, abs=0.5)
    ends = [line[f"{end}_{axis}_px"] for end in ("start", "end") for axis in "xy"]
    assert ends == pytest.approx([196.6 / 0.5, 60 / 1.5, 23.4 / 0.5, 160 / 1.5], abs=3)
    row = Morphology.of(arc(z) < 3, pixel).row()
    assert row["tortuosity"] == pytest.approx(np.pi / 2, rel=0.02)
    assert row["fractal_dimension"] == pytest.approx(1, abs=0.1)


def test_densities_are_over_the_field_of_view_and_curves_outside_it_do_not_count():
    z = frame(25)
    row = measure_mask(abs(z.imag) < 2, fov=abs(z) < 80)
    assert row["field_of_view_px2"] == pytest.approx(np.pi * 80**2, rel=0.01)
    assert row["length_density_per_px"] == pytest.approx(160 / (np.pi * 80**2), rel=0.02)
    assert row["area_fraction"] == pytest.approx(4 * 160 / (np.pi * 80**2), rel=0.02)
