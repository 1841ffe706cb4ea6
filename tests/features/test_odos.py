import math
import statistics
from itertools import product

import numpy as np
import pytest
import torch
from PIL import Image

import curvtool
from curvtool.apis import odos as api
from curvtool.features.odos import ODoS

ROWS, COLS = np.mgrid[-32:33, -32:33]
INSIDE = np.s_[16:-16, 16:-16]


def end_points(radius):
    """Half of a square's edge, anticlockwise from the right. Rows count downwards."""
    right = [(-up, radius) for up in range(radius)]
    top = [(-radius, col) for col in range(radius, -radius, -1)]
    return right + top + [(-up, -radius) for up in range(radius, 0, -1)]


def literal_measures(image, length, step, kappa, combine):
    """Equations 6 to 10, a pixel at a time: height x width x directions."""
    height, width = image.shape
    radius = length // 2
    ends = end_points(radius)
    assert len(ends) == 2 * (length - 1)

    def stick(row, col, end):
        points = [
            (row + round(j * end[0] / radius), col + round(j * end[1] / radius))
            for j in range(-radius, radius + 1)
        ]
        return [image[min(max(y, 0), height - 1), min(max(x, 0), width - 1)] for y, x in points]

    measures = np.empty((height, width, len(ends)))
    for row, col, (index, end) in product(range(height), range(width), enumerate(ends)):
        y, x = (step, 0) if abs(end[1]) == radius else (0, step)
        middle = stick(row, col, end)
        u_m = statistics.fmean(middle)
        u_l = statistics.fmean(stick(row - y, col - x, end))
        u_r = statistics.fmean(stick(row + y, col + x, end))
        across = combine(u_m - u_l, u_m - u_r)
        along = math.sqrt(max(statistics.fmean(value**2 for value in middle) - u_m**2, 0))
        measures[row, col, index] = across - kappa * along
    return measures


def strength(image):
    """The strongest response at each step, away from the edges."""
    features = curvtool.odos(image.astype(np.float32), polarity="bright", parts=["steps"], gain=1)
    return features[INSIDE].max(axis=(0, 1))


def line(degrees):
    turn = math.radians(degrees)
    return np.exp(-((ROWS * math.cos(turn) + COLS * math.sin(turn)) ** 2) / 2).astype(np.float32)


@pytest.mark.parametrize(
    ("length", "steps", "kappa", "cascade"),
    [
        (9, (2, 5, 10), 0.7, "min-max"),
        (5, (1, 3), 0.7, "max-min"),
        (7, (3,), 0.2, "min-max"),
        (3, (2,), 0.7, "max-min"),
    ],
)
def test_it_equals_a_literal_transcription_of_the_equations(length, steps, kappa, cascade):
    random = np.random.default_rng(length)
    # Random stripes under the noise, or kappa would leave little but zeros to compare.
    image = (random.random((13, 16)) + random.random((13, 1)) + random.random(16)) / 3
    options = dict(length=length, steps=steps, kappa=kappa, cascade=cascade)
    features = curvtool.odos(image, polarity="bright", gain=1, **options)
    for index, step in enumerate(steps):
        expected = image
        for combine in (min, max) if cascade == "min-max" else (max, min):
            expected = np.maximum(
                literal_measures(expected, length, step, kappa, combine).max(2), 0
            )
        assert (expected > 1e-3).sum() > 10
        np.testing.assert_allclose(features[..., 1 + index], expected, atol=2e-4)

    measures = literal_measures(image, length, steps[len(steps) // 2], kappa, max)
    choices = np.dstack([np.zeros(image.shape), measures])  # symbol 0 is "no orientation"
    symbols = np.rint(features[..., -1:] * 2 * (length - 1)).astype(int)
    chosen = np.take_along_axis(choices, symbols, axis=2)[..., 0]
    np.testing.assert_allclose(chosen, choices.max(2), atol=1e-5)


@pytest.mark.parametrize("value", [0, 77, 255])
def test_a_constant_image_has_no_strength_and_no_orientation(value):
    assert not curvtool.odos(np.full((20, 30), value, np.uint8))[..., 1:].any()


@pytest.mark.parametrize("degrees", [0, 20, 45, 90, 125])
def test_a_step_edge_is_far_weaker_than_a_line(degrees):
    turn = math.radians(degrees)
    edge = ROWS * math.cos(turn) + COLS * math.sin(turn) > 0.25
    assert (strength(edge) < 0.05 * strength(line(degrees))).all()


@pytest.mark.parametrize("sigma", [1, 2])
def test_a_round_blob_is_far_weaker_than_a_line_of_its_width(sigma):
    blob, ridge = (np.exp(-d / (2 * sigma**2)) for d in (ROWS**2 + COLS**2, ROWS**2))
    assert (strength(blob) < 0.2 * strength(ridge)).all()


def test_the_max_pass_first_turns_a_step_edge_into_a_line():
    edge = (ROWS > 0).astype(np.float32)
    assert curvtool.odos(edge, cascade="max-min", parts=["steps"], gain=1).max() > 0.9


def test_it_finds_the_direction_of_a_line_at_every_angle():
    degrees = np.arange(180)
    images = torch.from_numpy(np.stack([line(turn)[INSIDE] for turn in degrees]))[:, None]
    module = ODoS(1, steps=[5], polarity="bright", parts=["vector", "steps"], gain=1)
    cosine, sine, found = module(images)[..., 16, 16].numpy().T
    error = (np.degrees(np.arctan2(sine, cosine)) / 2 - degrees + 90) % 180 - 90
    assert np.abs(error).max() < 10  # sticks are up to 14 degrees apart
    assert found.min() > 0.6


def test_dark_curves_are_the_default_and_colour_is_read_in_green():
    bright = curvtool.odos(line(30), polarity="bright", parts=["steps"])
    colour = np.dstack([line(100), 1 - line(30), 1 - line(70)])
    np.testing.assert_allclose(curvtool.odos(colour, parts=["steps"]), bright, atol=0.02)
    assert curvtool.odos(line(30), parts=["steps"])[32, 32].max() == 0


def test_each_ablation_is_a_prefix_of_the_full_channels():
    image = np.random.default_rng(0).random((20, 30, 3))
    full = curvtool.odos(image)
    assert (full.shape, full.dtype) == ((20, 30, 7), np.float32)
    np.testing.assert_array_equal(curvtool.odos(image, parts=["image"]), full[..., :3])
    np.testing.assert_array_equal(curvtool.odos(image, parts=["image", "steps"]), full[..., :6])


def test_tiles_leave_no_seams(monkeypatch):
    image = np.random.default_rng(0).random((90, 70))
    whole = curvtool.odos(image)
    monkeypatch.setattr(api, "ROWS", 40)
    monkeypatch.setattr(api, "COLUMNS", 36)
    np.testing.assert_allclose(curvtool.odos(image), whole, atol=1e-4)


@pytest.mark.parametrize("cascade", ["min-max", "max-min"])
def test_the_form_for_export_gives_the_same_channels(monkeypatch, cascade):
    images = torch.rand(2, 1, 30, 37, generator=torch.Generator().manual_seed(0)).double()
    module = ODoS(1, cascade=cascade, kappa=0.1)
    expected = module(images)
    monkeypatch.setattr(torch.compiler, "is_exporting", lambda: True)
    monkeypatch.delattr("curvtool.features.odos._best_sticks")
    exported = module(images)
    assert expected[:, 1:4].max() > 1
    torch.testing.assert_close(exported[:, :4], expected[:, :4], atol=1e-5, rtol=0)
    assert (exported[:, 4] != expected[:, 4]).float().mean() < 0.01  # Ties, at the border.


def test_an_image_of_one_pixel_works():
    assert curvtool.odos(np.zeros((1, 1), np.uint8)).shape == (1, 1, 5)


def test_the_picture_has_a_panel_for_each_channel_and_replaces_no_file(tmp_path):
    path = tmp_path / "channels.png"
    curvtool.odos(1 - line(0), picture=path, parts=["image", "steps"])
    panels = np.split(np.asarray(Image.open(path).convert("L")), 4, axis=1)
    assert [panel[32, 32] for panel in panels] == [0, 255, 255, 255]
    with pytest.raises(curvtool.InputError, match=r"channels\.png: exists"):
        curvtool.odos(line(0), picture=path)
    with pytest.raises(curvtool.InputError, match=r"channels\.txt"):
        curvtool.odos(line(0), picture=tmp_path / "channels.txt")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("length", 8),
        ("steps", []),
        ("steps", 3),
        ("steps", [0]),
        ("polarity", "light"),
        ("cascade", "max"),
        ("parts", "image"),
        ("parts", ["angle"]),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(curvtool.InputError, match=f"{name} must be"):
        ODoS(1, **{name: value})
