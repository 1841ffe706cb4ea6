import json

import numpy as np
import pytest
import tifffile

import curvtool
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.geometry import resize, smooth_noise, zoomed_shape
from curvtool.imaging.planes import Plane
from curvtool.inference.profile import FOREIGN, HIGHER, LOWER, OPPOSITE, Profile, make_profile
from curvtool.inference.store import copy_model
from tests.toy import dice, network_of_curves
from tests.variants import VARIANTS

PIXELS, TRUTH = network_of_curves(100)
SIZE = PixelSize(2, 2, "um")


@pytest.fixture(scope="module", params=[1, 8], ids=["one image", "eight images"])
def fitted(request, model_folder, tmp_path_factory):
    planes = (Plane(network_of_curves(seed)[0], pixel_size=SIZE) for seed in range(request.param))
    folder = tmp_path_factory.mktemp("fitted")
    copy_model(model_folder, folder, profile=make_profile(planes))
    return curvtool.load(folder, "cpu")


def zoomed(pixels, zoom):
    return resize(pixels, zoomed_shape(pixels.shape, zoom))


def test_images_of_the_same_kind_are_not_flagged(fitted):
    assert not any(fitted.segment(network_of_curves(seed)[0]).flags for seed in range(50, 56))


@pytest.mark.parametrize("name", ["z-scores", "-9999 in a corner", "white padding", "black seams"])
def test_values_that_mean_nothing_raise_no_flag(fitted, name):
    assert fitted.segment(VARIANTS[name](PIXELS).pixels).flags == ()


def test_a_flag_names_what_differs(fitted):
    clouds = smooth_noise((200, 200), 3, np.random.default_rng(0))
    unlike = {HIGHER: zoomed(PIXELS, 2), LOWER: zoomed(PIXELS, 0.5), OPPOSITE: 255 - PIXELS}
    for flag, pixels in (unlike | {FOREIGN: clouds}).items():
        assert fitted.segment(pixels).flags == (flag,)


@pytest.mark.parametrize(("fitted", "scale"), [(1, 0.5), (8, 0.5), (8, 2)], indirect=["fitted"])
def test_another_lens_on_the_same_camera_is_flagged(fitted, scale):
    assert fitted.segment(network_of_curves(100, scale=scale)[0]).flags


@pytest.mark.parametrize("zoom", [(2, 2), (0.5, 0.5), (0.5, 2), (1, 3)])
def test_a_calibrated_file_is_rescaled_and_not_flagged(fitted, zoom, tmp_path):
    pixels, path = zoomed(PIXELS, zoom), tmp_path / "a.tif"
    resolution, unit = (zoom[1] / 2000, zoom[0] / 2000), dict(unit="nm")
    tifffile.imwrite(path, pixels[..., 0], imagej=True, resolution=resolution, metadata=unit)
    found = fitted.segment(path)
    assert found.flags == () and found.notes[0].startswith("rescaled from")
    assert np.array_equal(found.mask, fitted.predict(path)) and found.mask.shape == pixels.shape[:2]
    by_hand = fitted.probability(resize(pixels.astype(np.float32), TRUTH.shape))
    assert dice(found.mask, resize(by_hand, pixels.shape) > 0.5) > 0.98
    assert dice(resize(found.probability, TRUTH.shape) > 0.5, TRUTH) > 0.8


def test_a_rescaled_image_can_still_be_inverted(fitted):
    assert fitted.segment(255 - zoomed(PIXELS, 2), PixelSize(1, 1, "um")).flags == (OPPOSITE,)


def test_a_pixel_size_out_of_all_proportion_is_flagged_and_not_followed(fitted):
    found = fitted.segment(PIXELS, PixelSize(2, 2, "mm"))
    assert found.flags == (LOWER,) and np.array_equal(found.mask, fitted.predict(PIXELS))


def test_a_model_without_a_profile_flags_and_rescales_nothing():
    assert Profile().flags(255 - PIXELS, np.ones_like(TRUTH), SIZE) == ()
    assert Profile().rescaling(SIZE) == (1, 1)


@pytest.mark.parametrize("pixels", [PIXELS[:9, :9], np.zeros((99, 99))], ids=["tiny", "plain"])
def test_an_image_that_tells_nothing_is_passed_over(fitted, pixels):
    assert fitted.segment(pixels).flags == ()
    assert Profile.of(make_profile([Plane(pixels, pixel_size=SIZE)])).pixel_size == SIZE


def test_a_profile_brings_its_images_to_the_first_ones_pixel_size():
    finer = Plane(zoomed(PIXELS, 2), pixel_size=PixelSize(1, 1, "um"))
    first = Plane(PIXELS, pixel_size=SIZE)
    alone, both = make_profile([first]), make_profile([first, finer])
    assert both["images"] == 2 and len(json.dumps(both)) < 10_000
    assert np.abs(np.subtract(alone["texture"], both["texture"])).max() < 0.3


@pytest.mark.parametrize(
    "damage", [dict(texture=[1]), dict(spread=0), dict(images="x"), dict(pixel_size="6")]
)
def test_a_damaged_profile_is_named(model_folder, tmp_path, damage):
    copy_model(model_folder, tmp_path, profile=make_profile([Plane(PIXELS)]) | damage)
    with pytest.raises(curvtool.InputError, match=r"model\.json: its profile is damaged"):
        curvtool.load(tmp_path)
