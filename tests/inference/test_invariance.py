"""Values that mean nothing change nothing, and a curve's mask depends on its neighbourhood only."""

import json
import shutil

import numpy as np
import pytest
import tifffile

import curvtool
from curvtool.imaging.geometry import blur
from curvtool.inference.tiling import predict_probability
from tests.toy import dice, network_of_curves
from tests.variants import VARIANTS, Variant, agreement, padded, seamed

PIXELS, TRUTH = network_of_curves(100, (300, 340))


@pytest.fixture(scope="module")
def clean(predictor):
    mask = predictor.predict(PIXELS)
    assert dice(mask, TRUTH) > 0.85
    return mask


def assert_agrees(clean, mask, variant):
    score, changes = agreement(clean, mask, variant)
    assert score >= 98 and np.abs(changes).max() <= 2, (score, changes)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_of_a_file_gives_the_clean_files_mask(predictor, clean, name, tmp_path):
    variant = VARIANTS[name](PIXELS)
    tifffile.imwrite(tmp_path / "a.tif", variant.pixels[..., 0])
    found = predictor.segment(tmp_path / "a.tif")
    assert_agrees(clean, found.mask, variant)
    assert found.mask.sum() == found.mask[variant.box].sum()
    assert 0.97 * clean.size < found.view.sum() == found.view[variant.box].sum()
    if variant.covered is not None:
        assert not found.mask[variant.covered].any()
        assert found.view[variant.covered].mean() < 0.02


def random_variant(rng):
    kind = np.dtype(rng.choice(["u2", "i2", "i4", "u4", "f4", "f8"]))
    if kind.kind == "f":
        gain = 10 ** rng.uniform(-8, 8)
        offset = gain * rng.uniform(-1, 1) * 10 ** rng.uniform(0, 5)
        extremes = offset + gain * np.array([-1e6, -2000, 1000, 1e9, np.nan, np.inf])
    else:
        limits, gain = np.iinfo(kind), rng.uniform(2, 40)
        offset = rng.uniform(limits.min, limits.max - 256 * gain)
        extremes = np.array([limits.min, limits.max])
    pixels = (PIXELS * gain + offset).astype(kind)
    pad = rng.choice([*extremes, offset, offset + 255 * gain, offset + 60 * gain])
    variant = padded(pixels, kind.type(pad), rng.integers(0, 70, (2, 2)) * rng.integers(0, 2))
    count = rng.integers(0, 60)
    where = tuple(rng.integers(0, side, count) for side in variant.pixels.shape)
    variant.pixels[where] = rng.choice(extremes, count)
    return variant


@pytest.mark.parametrize("seed", range(25))
def test_no_gain_offset_type_hot_pixel_or_padding_changes_the_mask(predictor, clean, seed):
    variant = random_variant(np.random.default_rng(seed))
    before = variant.pixels.copy()
    mask = predictor.predict(variant.pixels)
    assert_agrees(clean, mask, variant)
    assert mask.sum() == mask[variant.box].sum()
    assert np.array_equal(before, variant.pixels, equal_nan=True)


def test_seams_are_neither_curves_nor_gaps(predictor, clean):
    found, seams = predictor.segment(seamed(PIXELS)), seamed(np.ones_like(clean)) == 0
    assert dice(found.mask[seams], clean[seams]) > 0.9
    assert found.view.all()


def test_a_half_bright_copy_changes_neither_half(predictor, clean):
    pair = np.vstack([PIXELS, PIXELS[-4:], PIXELS // 2])  # The copy lies on the same grid.
    mask = predictor.predict(pair)
    # The step between them is a real edge, within the neighbourhood of the rows beside it.
    assert_agrees(clean[:-64], mask, Variant(pair, np.s_[:236]))
    assert_agrees(clean[64:], mask, Variant(pair, np.s_[368:]))


def test_a_brighter_curve_far_away_leaves_a_curve_its_width(predictor):
    def width_beside(contrast):
        bars = np.zeros((96, 400), np.float32)
        bars[:, 40:46], bars[:, 340:346] = 50, contrast
        noise = np.random.default_rng(0).normal(40, 3, bars.shape)
        return predictor.predict((blur(bars, 1) + noise).astype(np.uint8))[:, :100].sum() / 96

    assert 4 < width_beside(50) == pytest.approx(width_beside(200), rel=0.02)


def test_a_light_ramp_over_a_long_strip_shows_no_seam(predictor):
    strip = np.tile(PIXELS[:160, :240], (1, 10, 1)) * np.linspace(0.3, 1, 2400)[:, None]
    areas = predictor.predict(strip).reshape(160, 10, 240).sum((0, 2))[1:-1]
    assert np.ptp(areas) < 0.02 * areas.mean()
    whole, tiled = (
        predict_probability(predictor.model, strip, tile=tile, float32=True) for tile in (2400, 800)
    )
    assert np.abs(whole - tiled).max() < 1e-3


@pytest.mark.parametrize("zoom", [1, 0.8])
def test_glare_far_above_the_scene_changes_nothing_away_from_it(predictor, zoom):
    rows, columns = np.ogrid[:300, :340]
    glare = 60000 * np.exp(-((np.hypot(rows - 20, columns - 20) / 15) ** 4))[..., None]
    plain, lit = (predictor.probability(4.0 * PIXELS + g, zoom=zoom) > 0.5 for g in (0, glare))
    assert dice(plain[130:], lit[130:]) > 0.98


def test_an_image_without_data_is_empty(predictor):
    found = predictor.segment(np.full((40, 50), np.nan))
    assert not found.probability.any() and not found.view.any()


def test_a_channel_and_a_projection_can_be_chosen(predictor, clean, tmp_path):
    stack = np.zeros((2, 2, *TRUTH.shape), np.uint8)
    stack[1, 1] = PIXELS[..., 0]
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, metadata=dict(axes="ZCYX"))
    assert np.array_equal(predictor.predict(tmp_path / "a.tif", channel=2, stack="max"), clean)


def test_a_stored_model_that_levelled_its_edges_opens_without(model_folder, clean, tmp_path):
    shutil.copytree(model_folder, tmp_path / "old")
    description = json.loads((tmp_path / "old/model.json").read_text())
    description["model"]["level_edges"] = 5.0
    (tmp_path / "old/model.json").write_text(json.dumps(description))
    assert np.array_equal(curvtool.load(tmp_path / "old", "cpu").predict(PIXELS), clean)


def test_a_scrap_in_a_black_frame_is_no_curve(predictor):
    disc = np.hypot(*(np.indices(TRUTH.shape) - np.c_[[150, 170]][..., None])) < 145
    pixels = np.where(disc[..., None], PIXELS, np.uint8(0))
    pixels[15:18, 10:50] = 6
    assert predictor.predict(PIXELS // 16)[TRUTH].any()  # It does see curves that are this dim.
    mask = predictor.predict(pixels)
    assert mask[disc].any() and not mask[:40, :60].any()
